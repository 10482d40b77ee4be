import { expect, test } from "vitest";
import { insist, startNode, useTwoNodes } from "../support/cluster.ts";
import { erase, TRACE, VICTIM } from "../support/erasure.ts";
import { sql } from "../support/postgres.ts";
import { admin, ban } from "../support/seasons.ts";
import { event, until } from "../support/server.ts";

const { nodes, databaseUrl } = useTwoNodes();

test("a node reads a table that another wrote, and follows an erasure and a correction made elsewhere", async () => {
  const [writer] = nodes;
  await writer.board("cup", { partitions: 2 });
  const events = [event(VICTIM, 9000), ...Array.from({ length: 3000 }, (_, n) => event(`p${n}`, n))];
  await insist(writer, "POST", "/internal/v1/seasons/cup/scores:apply", { events });
  await insist(writer, "POST", admin("cup.1", "/close"), { grace_seconds: 0 });
  const rows = (where) => sql(databaseUrl(), `SELECT 1 FROM ${where}`);
  await until("the table", async () => (await rows("rankledger_tables WHERE header IS NOT NULL")).length > 0);

  const reader = await startNode(databaseUrl(), "--role", "reader");
  try {
    const top = async () =>
      (await reader.ok("GET", "/v1/seasons/cup.1/leaderboard/top?limit=2")).entries.map((entry) => entry.player_id);
    expect(await top()).toEqual([VICTIM, "p2999"]);
    expect((await reader.ok("GET", "/v1/seasons/cup.1/players/p7/rank")).rank).toBe(2994);
    expect((await reader.ok("GET", "/admin/v1/status")).loaded_seasons).toBe(0);
    await erase(writer);
    await until("the erasure", async () => (await top())[0] === null);
    expect(await rows(`rankledger_table_blocks WHERE position('${TRACE}'::bytea IN bytes) > 0`)).toEqual([]);
    await insist(writer, "POST", "/internal/v1/seasons/cup.1/adjustments", ban("p2999"));
    await until("the ban", async () => (await top())[1] === "p2998");
  } finally {
    await reader.stop();
  }
});
