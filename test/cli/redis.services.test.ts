import { afterAll, beforeAll, expect, test } from "vitest";
import { useCli } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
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

test("a mirror copies again when its set is deleted or flushed, on an idle board or a busy one", async () => {
  await ok("boards create lost");
  for (const row of ["ana 1", "bo 2"]) await ok(`submit lost ${row}`);
  const isEqual = async () =>
    expect.poll(() => members("lost"), { timeout: 20_000 }).toEqual(new Map(await standings("lost")));
  const mirror = start(`mirror lost ${on("lost")}`);
  for (const drop of [() => redis.client.del("lost"), () => redis.client.flushall()]) {
    await isEqual();
    await drop();
  }
  await isEqual();
  mirror.child.kill("SIGTERM");
  expect((await mirror.ended).status).toBe(0);

  await redis.client.del("lost");
  await client().submit("lost", { player_id: "cy", score: 3 });
  await ok(`mirror lost ${on("lost")} --once`);
  expect(await members("lost")).toEqual(new Map(await standings("lost")));
});

test("out of memory, a replica and a missing permission each have their own message", async () => {
  await ok("boards create refused");
  await ok(`mirror refused ${on("refused")} --once`);
  await client().submit("refused", { player_id: "ana", score: 1 });
  const failure = async (url = redis.url) => {
    const { status, stderr } = await cli(`mirror refused --redis ${url} --key refused --once`);
    return `${status} ${stderr}`;
  };
  await redis.client.config("SET", "maxmemory", "1");
  expect(await failure()).toMatch(/^1 error: Redis is out of memory/);
  await redis.client.config("SET", "maxmemory", "0");
  await redis.client.replicaof("127.0.0.1", await freePort());
  expect(await failure()).toMatch(/^1 error: Redis is a read-only replica/);
  await redis.client.replicaof("NO", "ONE");
  await redis.client.acl("SETUSER", "limited", "on", ">word", "~*", "+@all", "-zadd");
  expect(await failure(redis.url.replace("//", "//limited:word@"))).toMatch(/^1 error: .* lacks a permission .*zadd/);
  const needed = ["~refused", "~{refused}:rankledger-*", "+@read", "+@write", "+@transaction"];
  await redis.client.acl("SETUSER", "mirror", "on", ">word", ...needed);
  await ok(`mirror refused ${on("refused").replace("//", "//mirror:word@")} --once --replace`);
  expect(await members("refused")).toEqual(new Map([["ana", 1]]));
});

test.each(["now", "2024-01-01"])("a user who may only read can import as of %s, and compare", async (baseline) => {
  const board = `read-${baseline}`;
  await ok(`boards create ${board} --operator sum`);
  await fill(board, 4000);
  await redis.client.acl("SETUSER", "reader", "on", ">word", "~*", "+@read");
  const asReader = on(board).replace("//", "//reader:word@");
  expect(await json(`import ${board} ${asReader} --baseline ${baseline}`)).toMatchObject({ rows: 4000 });
  expect(await json(`mirror ${board} ${asReader} --compare`)).toMatchObject({ players: 4000, differences: 0 });
});

test("a frozen Redis ends a running mirror, and an import that is connecting", async () => {
  await ok("boards create frozen");
  const mirror = start(`mirror frozen ${on("frozen")}`);
  await expect.poll(() => mirror.output.stderr, { timeout: 20_000 }).toContain("copied");
  redis.child.kill("SIGSTOP");
  const ends = await Promise.all([mirror.ended, cli(`import frozen ${on("frozen")} --baseline now`)]);
  redis.child.kill("SIGCONT");
  for (const end of ends) expect(end).toMatchObject({ status: 1, stderr: expect.stringContaining("did not answer") });
});
