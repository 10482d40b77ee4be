// `rankledger repair` as an operator runs it, on either database.
import { join } from "node:path";
import { expect } from "vitest";
import { event, scratch, type TestServer, until } from "../support/server.ts";

const TOP = "/v1/seasons/arena/leaderboard/top";

/** `start` starts a server on the store, `location` names the store to the command, and `sql` reaches into it. */
export async function expectRepairs(
  start: () => Promise<TestServer>,
  location: string[],
  sql: (text: string) => unknown,
) {
  const backup = join(scratch(), "backup");
  const first = await start();
  await first.board("arena", { operator: "sum" });
  for (const player of ["ana", "bo", "cy"]) await first.apply("arena", [event(player, 5)]);
  expect((await first.cli("backup", backup)).status).toBe(0);
  for (const player of ["ana", "di"]) await first.apply("arena", [event(player, 7)]);
  const standings = await first.entries("arena");
  await first.stop("SIGTERM");
  const repair = (...flags: string[]) => first.cli("repair", backup, ...location, ...flags);

  await sql("UPDATE rankledger_ledger SET facts = digest WHERE first_record = 0");
  expect(await repair()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^mended arena.1, .* 0 was damaged\n$/),
  });

  await sql("DELETE FROM rankledger_ledger WHERE first_record = 1");
  const server = await start();
  const refused = await server.call("GET", TOP);
  expect([refused.status, refused.body.detail]).toEqual([503, expect.stringContaining("rankledger repair")]);
  expect(await repair("--dry-run")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^would mend .* 1 was missing/),
  });
  expect(await repair()).toMatchObject({ status: 0, stdout: expect.stringMatching(/^mended .* 1 was missing\n$/) });
  await until("the board", async () => (await server.call("GET", TOP)).status === 200, 10);
  expect(await server.entries("arena")).toEqual(standings);
  expect(await server.apply("arena", [event("bo", 1)])).toMatchObject([{ score: 6 }]);

  await sql("UPDATE rankledger_ledger SET facts = digest WHERE first_record = 3");
  expect(await repair()).toMatchObject({ status: 1, stdout: expect.stringContaining("newer than the backup") });
  await server.stop();
}
