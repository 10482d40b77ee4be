import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startReceiver } from "../support/receiver.ts";
import { adjustment } from "../support/revisions.ts";
import { admin, parseLines } from "../support/seasons.ts";
import { event, scratch, startServer, until } from "../support/server.ts";

const args = ["--allow-private-webhooks"];

async function run(server, words) {
  const { status, stdout, stderr } = await server.cli(...words.split(" "));
  expect(status, stderr).toBe(0);
  return stdout;
}

test("a season is paid, corrected, told of and erased from", async () => {
  let server = await startServer({ args });
  const receiver = await startReceiver();
  const { id, secret } = JSON.parse(await run(server, `webhooks create ${receiver.url} --json`));
  const brackets = [
    { name: "gold", max_rank: 1 },
    { name: "silver", top_percent: 50 },
  ];
  await server.board("arena", { brackets });
  await server.apply("arena", [event("cheat", 99), event("ana-forgotten", 9), event("bob", 7), event("cy", 4)]);
  await until("the leader", () => receiver.posts.length === 1);
  await run(server, "seasons close arena.1 --grace-seconds 0");
  await until("the freeze", () => receiver.posts.length === 2);
  expect(await server.cli("rewards", "list", "arena.1", "1")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("has not been approved"),
  });
  await run(server, "seasons approve arena.1 1");
  const payouts = join(scratch(), "payouts.csv");
  await run(server, `rewards list arena.1 1 --output ${payouts}`);
  expect(readFileSync(payouts, "utf8")).toMatch(/cheat.*gold\s+.*ana-forgotten.*silver\s*$/);
  expect(await run(server, "rewards show arena.1 1 ana-forgotten")).toContain("silver");

  await server.ok("POST", "/internal/v1/seasons/arena.1/adjustments", adjustment("ban", "cheat"));
  await run(server, "seasons snapshot arena.1");
  expect(parseLines(await run(server, "rewards diff arena.1 1 2 --json"))).toEqual([
    { player_id: "ana-forgotten", old_bracket: "silver", new_bracket: "gold", old_rank: 2, new_rank: 1 },
    { player_id: "bob", old_bracket: null, new_bracket: "silver", old_rank: 3, new_rank: 2 },
    { player_id: "cheat", old_bracket: "gold", new_bracket: null, old_rank: 1, new_rank: null },
  ]);
  await until("every notice", () => receiver.posts.length === 5);
  expect(
    receiver
      .verified(secret)
      .map(({ type }) => type)
      .sort(),
  ).toEqual(["leader.changed", "leader.changed", "season.final", "season.frozen", "season.revised"]);
  expect(await run(server, `webhooks deliveries ${id}`)).toContain("delivered");

  expect(JSON.parse(await run(server, "players erase ana-forgotten --yes --json"))).toEqual({
    erased: true,
    seasons: 1,
  });
  const { snapshots } = await server.ok("GET", admin("arena.1"));
  await server.stop();
  const files = readdirSync(server.data, { recursive: true }).map((name) => join(server.data, `${name}`));
  const stored = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, "latin1"));
  expect(stored.join()).toContain("cheat");
  expect([...stored, server.output()].some((text) => text.includes("forgotten"))).toBe(false);

  server = await startServer({ data: server.data, args });
  expect((await server.ok("GET", admin("arena.1"))).snapshots).toEqual(snapshots);
  await run(server, "verify arena.1");
  const rewards = parseLines(await run(server, "rewards list arena.1 1 --json"));
  expect(rewards.map(({ player_id }) => player_id)).toEqual(["cheat", null]);
  await run(server, `webhooks delete ${id}`);
  expect(JSON.parse(await run(server, "webhooks list --json"))).toEqual({ webhooks: [] });
}, 90_000);

test("by default a receiver on loopback is refused", async () => {
  const [server, receiver] = [await startServer(), await startReceiver()];
  expect(await server.cli("webhooks", "create", receiver.url)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--allow-private-webhooks"),
  });
});
