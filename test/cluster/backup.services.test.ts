import { expect, onTestFinished, test } from "vitest";
import { fillAndBackUp } from "../support/backup.ts";
import { startNode } from "../support/cluster.ts";
import { Postgres } from "../support/postgres.ts";
import { scratch, startServer } from "../support/server.ts";

test("an installation moves from SQLite to PostgreSQL in a folder of backups, and back in a file, with the same hashes", async () => {
  const postgres = await Postgres.start();
  onTestFinished(() => postgres.remove());
  const server = await startServer();
  const folder = scratch();
  expect(await server.cli("backup", folder)).toMatchObject({ status: 0 });
  const { file, expectSame } = await fillAndBackUp(server);
  expect(await server.cli("backup", folder)).toMatchObject({ status: 0 });
  expect(await server.cli("restore", folder, "--database-url", postgres.url)).toMatchObject({ status: 0 });
  await expectSame(await startNode(postgres.url));

  const reader = await startNode(postgres.url, "--role", "reader");
  expect(await reader.cli("backup", file)).toMatchObject({ status: 0 });
  const data = scratch();
  expect(await server.cli("restore", file, "--data", data)).toMatchObject({ status: 0 });
  await expectSame(await startServer({ data }));
});
