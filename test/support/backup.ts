import { join } from "node:path";
import { expect } from "vitest";
import { admin } from "./seasons.ts";
import { event, scratch, type TestServer, until } from "./server.ts";

/** Fills a server with a frozen season, an open one, a merge, a profile and a key, and backs it up while writes go on. */
export async function fillAndBackUp(server: TestServer) {
  await server.board("arena", { partitions: 2, grace_seconds: 0 });
  await server.board("busy");
  const events = Array.from({ length: 3000 }, (_, i) => event(`p${i}`, i % 70));
  await server.apply("arena", events);
  await server.ok("POST", admin("arena.1", "/close"), {});
  await until("the freeze", async () => (await server.ok("GET", admin("arena.1"))).status === "FROZEN");
  await server.apply("arena", [event("ana", 5), event("guest", 6)]);
  await server.ok("POST", "/admin/v1/players/guest:merge", { into: "ana", merge_id: "m", reason: "linked" });
  await server.ok("PUT", "/internal/v1/players/ana/profile", { display_name: "Ana" });
  const { key } = await server.ok("POST", "/admin/v1/keys", { name: "game", roles: ["read"] });

  const file = join(scratch(), "rankledger.backup");
  const backup = server.cli("backup", file);
  await until("the backup", () => Promise.race([backup, server.apply("busy", [event("bo", 1)]).then(() => false)]));
  expect(await backup).toMatchObject({ status: 0 });

  const stateOf = async (node: TestServer) => ({
    season: await node.ok("GET", admin("arena.1")),
    standings: (await node.call("GET", admin("arena.1", "/snapshots/1/standings"))).text,
    open: (await node.ok("GET", "/v1/seasons/arena/leaderboard/top", undefined, key)).entries,
    forGuest: await node.ok("POST", "/internal/v1/seasons/arena/scores:apply?dry_run=true", event("guest", 1)),
    retry: await node.apply("arena", [events[7]]),
  });
  const expected = await stateOf(server);
  async function expectSame(restored: TestServer) {
    expect(await stateOf(restored)).toEqual(expected);
  }
  return { file, expectSame };
}
