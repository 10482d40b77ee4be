import { afterAll, beforeAll, expect, test } from "vitest";
import { useCli } from "../support/cli.ts";
import { startRedis } from "../support/redis.ts";

const { cli, ok, json, start, standings, client } = useCli();
let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(() => redis.stop());

const on = (key: string) => `--redis ${redis.url} --key ${key}`;
const fill = (key: string, count: number) =>
  redis.client.zadd(key, ...Array.from({ length: count }, (_, i) => [i, `p${i}`]).flat());
async function members(key: string) {
  const flat = await redis.client.zrange(key, "0", "-1", "WITHSCORES");
  return new Map(flat.flatMap((member, i) => (i % 2 ? [] : [[member, Number(flat[i + 1])] as const])));
}

test("imports a sorted set, names what it cannot take, and changes nothing the second time", async () => {
  await ok("boards create still --decimals 2");
  await redis.client.zadd("still", 1.1, "007", 0.1 + 0.2, " Zoë", "inf", "cheat", 1, Buffer.from([0xff]));
  const first = await cli(`import still ${on("still")} --baseline 2024-01-01`);
  expect(first).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/not UTF-8[\s\S]*"cheat" has the score inf/),
  });
  await redis.client.zremrangebyscore("still", 1, 1);
  await redis.client.multi().zrem("still", "cheat").zadd("still", 5, "007").exec();
  expect(await json(`import still ${on("still")} --baseline 2024-01-01`)).toMatchObject({ rows: 2, duplicate: 2 });
  expect(await standings("still")).toEqual([
    ["007", 1.1],
    [" Zoë", 0.3],
  ]);
  expect((await cli(`import still ${on("absent")} --baseline now`)).stderr).toContain('no key "absent"');
  expect((await cli(`import still --redis ${redis.url}/99 --key still --baseline now`)).stderr).toContain("DB index");
});

test("sums come out right under dual writes, and a fixed baseline on a moving set is refused", async () => {
  await ok("boards create moving --operator sum");
  await fill("moving", 20_000);
  let isPlaying = true;
  const playing = (async () => {
    for (let i = 0; isPlaying; i++) {
      const player_id = `p${(i * 7919) % 21_000}`;
      const [, [, time]] = (await redis.client.multi().zincrby("moving", 3, player_id).time().exec()) as any;
      const completed_at = new Date(time[0] * 1000 + Math.floor(time[1] / 1000));
      await client().submit("moving", { player_id, score: 3, completed_at });
    }
  })();
  const refused = await cli(`import moving ${on("moving")} --baseline 2024-01-01`);
  await ok(`import moving ${on("moving")} --baseline now`);
  isPlaying = false;
  await playing;
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("--baseline now") });
  const theirs = await members("moving");
  const ours = new Map(await standings("moving"));
  expect(ours.size).toBe(theirs.size);
  // A result in the very millisecond that its page was read cannot be placed before or after it.
  const differing = [...theirs].filter(([player, score]) => ours.get(player) !== score);
  for (const [player, score] of differing) expect(ours.get(player)).toBe(score - 3);
  expect(differing.length).toBeLessThan(3);
});

test("a mirror follows scores and bans, resumes after a kill, and moves on with the season", async () => {
  await ok("boards create live");
  const submit = (from: number, count: number) =>
    Promise.all(
      Array.from({ length: count }, (_, i) => client().submit("live", { player_id: `p${from + i}`, score: count + i })),
    );
  const isEqual = async () => {
    const expected = new Map(await standings("live"));
    await expect.poll(() => members("live"), { timeout: 20_000 }).toEqual(expected);
  };
  await submit(0, 50);
  const first = start(`mirror live ${on("live")}`);
  await isEqual();
  await submit(25, 3000);
  first.child.kill("SIGKILL");
  await first.ended;
  await ok("adjust ban live p30 --reason test");
  const second = start(`mirror live ${on("live")}`);
  await isEqual();
  expect(second.output.stderr).not.toContain("copied");
  await ok("seasons close live");
  await submit(0, 2);
  await isEqual();
  second.child.kill("SIGTERM");
  expect((await second.ended).status).toBe(0);
});

test("a mirror drops an erased player", async () => {
  await ok("boards create erased");
  await ok("submit erased stayer 1");
  await ok("submit erased leaver 2");
  await ok(`mirror erased ${on("erased")} --once`);
  await ok("players erase leaver --yes");
  await ok(`mirror erased ${on("erased")} --once`);
  expect(await members("erased")).toEqual(new Map([["stayer", 1]]));
});

test("compares both ways, and overwrites a stranger's key only when told", async () => {
  await ok("boards create diff");
  for (const row of ["p0 0", "p1 5", "ours 1"]) await ok(`submit diff ${row}`);
  await fill("diff", 3);
  const compared = await cli(`mirror diff ${on("diff")} --compare`);
  expect(compared.status).toBe(1);
  expect(compared.stderr.trim().split("\n")).toEqual([
    '"p1": 5 in rankledger, 1 in Redis',
    '"ours": 1 in rankledger, missing in Redis',
    '"p2": missing in rankledger, 2 in Redis',
  ]);
  expect((await cli(`mirror diff ${on("diff")} --once`)).stderr).toContain("--replace");
  expect((await members("diff")).has("p2")).toBe(true);
  await ok(`mirror diff ${on("diff")} --once --replace`);
  expect(await json(`mirror diff ${on("diff")} --compare`)).toMatchObject({ players: 3, members: 3, differences: 0 });
});
