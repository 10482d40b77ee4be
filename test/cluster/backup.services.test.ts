import { expect, onTestFinished, test } from "vitest";
import { fillAndBackUp } from "../support/backup.ts";
import { startNode } from "../support/cluster.ts";
import { Postgres } from "../support/postgres.ts";
import { scratch, startServer } from "../support/server.ts";

test("a backup moves an installation from SQLite to PostgreSQL and back, with the same hashes", async () => {
  const postgres = await Postgres.start();
  onTestFinished(() => postgres.remove());
  const server = await startServer();
  const { file, expectSame } = await fillAndBackUp(server);
  expect(await server.cli("restore", file, "--database-url", postgres.url)).toMatchObject({ status: 0 });
  await expectSame(await startNode(postgres.url));

  const reader = await startNode(postgres.url, "--role", "reader");
  expect(await reader.cli("backup", file)).toMatchObject({ status: 0 });
  const data = scratch();
  expect(await server.cli("restore", file, "--data", data)).toMatchObject({ status: 0 });
  await expectSame(await startServer({ data }));
});
