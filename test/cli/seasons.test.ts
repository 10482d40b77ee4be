import { expect, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { admin, ban, parseLines, places, sha256 } from "../support/seasons.ts";
import { event, startServer, until } from "../support/server.ts";

async function json(server, ...words) {
  const { status, stdout, stderr } = await server.cli(...words, "--json");
  expect([status, stderr]).toEqual([0, ""]);
  return JSON.parse(stdout);
}

test("a season is closed through a kill, approved, revised, exported and verified from the command line", async () => {
  const first = await startServer();
  await first.board("arena");
  const [{ leaderboard_version }] = await first.apply("arena", [event("x", 900), event("a", 800)]);
  await first.apply("arena", [event("b", 700)]);
  expect((await json(first, "seasons", "close", "arena", "--grace-seconds", "1")).season_id).toBe("arena.1");
  await first.stop();

  const server = await startServer({ data: first.data });
  await until("the freeze", async () => (await server.ok("GET", admin("arena.1"))).status === "FROZEN");
  const { status, snapshots } = await json(server, "seasons", "approve", "arena.1", "1");
  expect(status).toBe("FINAL");
  await server.ok("POST", "/internal/v1/seasons/arena.1/adjustments", ban("x"));
  expect(await json(server, "seasons", "snapshot", "arena.1")).toMatchObject({ revision: 2, total_players: 2 });
  expect((await server.cli("seasons", "show", "arena.1")).stdout).toContain(snapshots[0].sha256);
  expect((await json(server, "seasons", "pointer", "arena", "arena.1")).current_season).toBe("arena.1");

  const exported = async (...flags) => (await server.cli("export", "arena.1", "--format", "jsonl", ...flags)).stdout;
  expect(sha256(await exported("--revision", "1"))).toBe(snapshots[0].sha256);
  expect(places(parseLines(await exported("--version", `${leaderboard_version}`)))).toEqual(["1 x 900", "2 a 800"]);
  expect(sha256(await exported("--at", snapshots[0].created_at))).toBe(snapshots[0].sha256);
  for (const command of ["verify", "rebuild"]) {
    expect((await json(server, command, "arena.1")).result).toMatchObject({ ok: true, differences: [] });
  }
  expect(places(await server.entries("arena"))).toEqual(["1 a 800", "2 b 700"]);
});

test("verify exits 1 on a damaged ledger, and says where", async () => {
  const first = await startServer();
  await first.board("arena");
  await first.apply("arena", [event("a", 1)]);
  await first.stop("SIGTERM");
  const store: any = await openStore({ folder: first.data }, () => {});
  await store.database.write(() => query("UPDATE rankledger_ledger SET hash = digest"));
  await store.close();
  const { status, stderr } = await (await startServer({ data: first.data })).cli("verify", "arena.1");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/record 0 of stream \d+ breaks the hash chain/)]);
});
