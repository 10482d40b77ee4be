import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Client } from "../../src/client/index.ts";
import { startNginx } from "../support/nginx.ts";
import { ADMIN_KEY, scratch, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
let nginx: Awaited<ReturnType<typeof startNginx>>;
beforeAll(async () => {
  server = await startServer();
  nginx = await startNginx(server.url);
});

test.each([
  ["events", "x", []],
  ["a baseline", "x", ["--baseline", "2024-01-01"]],
  ["letters of three bytes", "語", []],
])("imports %s, with names, through a default nginx", async (kind, letter, flags) => {
  const board = kind.replaceAll(" ", "-");
  await server.board(board);
  const rows = Array.from({ length: 6000 }, (_, i) => `${letter.repeat(40)}${i},${letter.repeat(80)},${i}\n`);
  const path = join(scratch(), "a.csv");
  writeFileSync(path, `player_id,name,score\n${rows.join("")}`);
  const run = await server.cli("import", board, path, "--url", nginx.url, "--json", ...flags);
  expect(JSON.parse(run.stdout || "null"), run.stderr).toMatchObject({ applied: 6000 });
  const entries = await server.entries(board);
  expect(entries.filter((entry) => entry.profile.display_name === letter.repeat(80))).toHaveLength(6000);
});

test("the SDK's own batches stay under the limit", async () => {
  await server.board("sdk");
  const client = new Client({ url: nginx.url, key: ADMIN_KEY });
  const before = nginx.errors();
  const metadata = { replay: "x".repeat(1900) };
  await Promise.all(Array.from({ length: 2000 }, (_, i) => client.submit("sdk", { player_id: i, score: i, metadata })));
  expect((await client.top("sdk")).total_players).toBe(2000);
  expect(nginx.errors().slice(before.length)).not.toContain("too large");
});
