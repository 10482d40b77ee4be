import { onTestFinished, test } from "vitest";
import { startNode } from "../support/cluster.ts";
import { Postgres, sql } from "../support/postgres.ts";
import { expectRepairs } from "./repair-command.ts";

test("the command mends PostgreSQL, with the node stopped or running", async () => {
  const postgres = await Postgres.start();
  onTestFinished(() => postgres.remove());
  const { url } = postgres;
  await expectRepairs(
    () => startNode(url),
    ["--database-url", url],
    (text) => sql(url, text),
  );
});
