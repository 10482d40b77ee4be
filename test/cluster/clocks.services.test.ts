// Two real nodes whose clocks the test sets.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { applyPath, insist, untilBalanced } from "../support/cluster.ts";
import { seriesIn } from "../support/metrics.ts";
import { Postgres, sql } from "../support/postgres.ts";
import { event, scratch, startServer, until } from "../support/server.ts";

const DAY_MS = 86_400_000;

async function startSkewedNode(url: string, skewMs: number) {
  const file = join(scratch(), "skew");
  const setSkew = (milliseconds: number) => {
    writeFileSync(`${file}.new`, `${milliseconds}`);
    renameSync(`${file}.new`, file);
  };
  setSkew(skewMs);
  const env = { SKEW_FILE: file, NODE_OPTIONS: `--import ${new URL("../support/skewed-clock.mjs", import.meta.url)}` };
  const server = await startServer({ args: ["--database-url", url], env });
  onTestFinished(() => void server.stop());
  const [, id] = await until("the node's id", () => /"node":"(\w+)".*joined the cluster/.exec(server.output()));
  return { ...server, id, setSkew };
}

test("a node whose clock is outvoted does nothing by it, and comes back by itself", { timeout: 120_000 }, async () => {
  const postgres = await Postgres.start();
  onTestFinished(() => postgres.remove());
  const { url } = postgres;
  const right = await startSkewedNode(url, 0);
  const [starts_at, ends_at] = [-DAY_MS, DAY_MS].map((offset) => new Date(Date.now() + offset).toISOString());
  const boards = Array.from({ length: 12 }, (_, i) => `cup${i}`);
  for (const board of boards) await right.board(board, { schedule: { windows: [{ label: "1", starts_at, ends_at }] } });
  await right.board("yearly", { schedule: { cron: `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *` } });
  for (const board of [...boards, "yearly"]) await right.apply(board, [event("ana", 1)]);
  const stored = async () => [
    await sql(
      url,
      "SELECT key, body::json#>>'{life,status}' FROM rankledger_documents WHERE kind = 'season' ORDER BY 1",
    ),
    await sql(url, "SELECT DISTINCT serving_since FROM rankledger_nodes WHERE expires_at > clock_timestamp()"),
  ];
  const before = await stored();

  const wrong = await startSkewedNode(url, 400 * DAY_MS);
  expect(wrong.output()).toMatch(/clock is 34560000 s ahead of the database's, and another writer's is in step/);
  expect((await wrong.call("GET", "/v1/seasons/yearly/leaderboard/top")).body.detail).toMatch(/clock is wrong/);
  await untilBalanced(url, [right]);
  const series = seriesIn((await wrong.call("GET", "/metrics")).text);
  expect(series.rankledger_lease_ratio).toBe(0);
  expect(series.rankledger_clock_skew_seconds).toBeCloseTo((400 * DAY_MS) / 1000, -1);

  for (const skewMs of [400 * DAY_MS, -120_000]) {
    wrong.setSkew(0);
    await untilBalanced(url, [right, wrong]);
    wrong.setSkew(skewMs);
    await untilBalanced(url, [right]);
    for (const board of boards)
      expect(await insist(wrong, "POST", applyPath(`${board}.1`), event(`p${skewMs}`, 1))).toMatchObject({
        status: "applied",
      });
  }
  expect(await stored()).toEqual(before);

  // With both off alike, it is the database's clock that is in doubt.
  right.setSkew(-120_000);
  await untilBalanced(url, [right, wrong]);
  right.setSkew(0);
  await untilBalanced(url, [right]);
  await right.stop("SIGTERM");
  await untilBalanced(url, [wrong]);
  expect(wrong.output()).toContain("no writer's is in step");
});
