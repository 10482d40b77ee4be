import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fillAndBackUp } from "../support/backup.ts";
import { scratch, startServer } from "../support/server.ts";

test("a backup restores to the same state, but not when damaged, and not over other data", async () => {
  const server = await startServer();
  const { file, expectSame } = await fillAndBackUp(server);
  const data = scratch();
  const text = readFileSync(file, "utf8");
  const middle = text.indexOf("\n", text.length / 2) + 1;
  const refusals: [string, RegExp][] = [
    [text.slice(0, middle), /cut short/],
    [text.slice(0, middle - 40) + text.slice(middle - 36), /damaged/],
    ["player,score\n".repeat(9), /not a rankledger backup/],
  ];
  for (const [content, cause] of refusals) {
    writeFileSync(`${file}.bad`, content);
    const refused = await server.cli("restore", `${file}.bad`, "--data", data);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(cause) });
  }
  expect(await server.cli("backups", "check", file)).toMatchObject({ status: 0 });
  expect(await server.cli("restore", file, "--data", data)).toMatchObject({ status: 0 });
  expect((await server.cli("restore", file, "--data", data)).stderr).toMatch(/already holds data/);
  await expectSame(await startServer({ data }));

  const [folder, fromFolder] = [`${scratch()}/new/`, scratch()];
  expect((await server.cli("backup", folder)).stdout).toMatch(/added point 1: full/);
  expect((await server.cli("backup", folder)).stdout).toMatch(/added point 2: incremental/);
  expect((await server.cli("backups", "list", folder)).stdout).toMatch(/2 .* incremental .*000002.point/);
  expect(await server.cli("restore", folder, "--point", "2", "--data", fromFolder)).toMatchObject({ status: 0 });
  await expectSame(await startServer({ data: fromFolder }));
});
