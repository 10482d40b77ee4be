import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { playerOperations } from "../../src/contract/api/players.ts";
import { LIMITS } from "../../src/contract/limits.ts";
import { HISTORY_LIMIT } from "../../src/engine/decide/ledger-reads.ts";
import { MOST_BOARDS } from "../../src/engine/seasons/boards.ts";
import { QUEUE_LIMIT } from "../../src/engine/write/write-queue.ts";
import { OPENINGS_PER_REQUEST } from "../../src/engine/write/write-router.ts";
import { MOST_PLAYERS } from "../../src/features/moderation/bulk/bulk-preview.ts";
import { DEFAULT_RATE_LIMITS as RATES } from "../../src/http/auth/authenticator.ts";
import { Pool } from "../../src/memory/pool.ts";
import { FUTURE_MS } from "../../src/rules/seasons/board.ts";

const UNITS = { "": 1, bytes: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, minutes: 60, hours: 3600, days: 86_400 };

/** Each row of the page, with its figure: the name of a limit of the contract, or a value from elsewhere. */
const ROWS: Record<string, keyof typeof LIMITS | number> = {
  "body of events, adjustments or profiles": "batchBodyBytes",
  "any other body": "bodyBytes",
  "objects and arrays in a body": "bodyContainers",
  "nesting depth of a body": "bodyDepth",
  "events in a batch": "batchEvents",
  "adjustments in a batch": "batchAdjustments",
  "profiles in a batch": playerOperations.putProfiles.batch.limit,
  "players in an erasure": "playersPerErasure",
  "boards on an event": "boardsPerEvent",
  "seasons that one request opens on a board": OPENINGS_PER_REQUEST,
  "records of history that one request needs": HISTORY_LIMIT,
  "players in a bulk dry run": MOST_PLAYERS,
  "players that a bulk dry run lists": "dryRunMoves",
  "id or segment value": "idBytes",
  "name of a board, segment or column": "nameBytes",
  "score as text": "scoreTextBytes",
  "score times 10^decimals, of either sign": Number.MAX_SAFE_INTEGER,
  "`completed_at` ahead of the server": FUTURE_MS / 1000,
  "`metadata`": "metadataBytes",
  "`evidence`": "evidenceBytes",
  "nesting depth of `metadata` or `evidence`": "nesting",
  "`reason`": "reasonBytes",
  "display name": "displayNameBytes",
  URL: "urlBytes",
  cursor: "cursorBytes",
  "`limit`": "pageSize",
  "`limit` of a live list": "liveEntries",
  "`radius`": "radius",
  "`player_ids`": "playersPerLookup",
  "`friend_ids`": "friends",
  "`boards` of a player's ranks": "boardsPerLookup",
  "histogram buckets": "histogramBuckets",
  columns: "columns",
  decimals: "decimals",
  partitions: "partitions",
  "segment names": "segmentNames",
  "values of a segment, per partition of a season": "segmentValues",
  "`best` of a team": "teamBest",
  "divisions of a league": "divisions",
  "`size` of a cohort": "cohortSize",
  "tiers or brackets": "bands",
  "places with prizes, or ranks with points": "places",
  "sources of a series": "seriesSources",
  "players in a read of series points": "seriesPlayers",
  "records of each that it reads": "seriesRecords",
  "`max_attempts`": "attempts",
  "`best_of`": "bestOf",
  "`window_days`": "windowDays",
  rulesets: "rulesets",
  windows: "windows",
  "grace period": "graceSeconds",
  retention: "retentionDays",
  boards: MOST_BOARDS,
  templates: "templates",
  keys: "keys",
  "old ids merged into one player": "mergedIds",
  webhooks: "webhooks",
  "boards named by a key or webhook": "boardsPerKey",
  "lifetime of a token": "tokenSeconds",
  "boards in a token": "boardsPerToken",
  "players in a match token": "playersPerMatch",
  "events and adjustments queued per node": QUEUE_LIMIT,
  "large bodies in flight per thread": "waitingBodyBytes",
  "live streams per thread": "watchers",
  "requests per second per thread, for a key": RATES.key,
  "requests per second per thread, for a player": RATES.player,
  "requests per second per thread, for an address with no credential": RATES.address,
  "index per node, over all loaded seasons": new Pool().spareBytes,
};

function amount(text) {
  const [digits, unit = ""] = text.split(" ");
  return Number(digits.replaceAll(",", "")) * UNITS[unit];
}

test("the page gives the limits that the code has", () => {
  const page = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8");
  const stated = [...page.matchAll(/^\| (.+) \| (\d.*) \| .+ \|$/gm)].map((row) => [row[1], amount(row[2])]);
  const limits = { ...LIMITS, retentionDays: LIMITS.retentionDays * UNITS.days };
  expect(stated).toEqual(Object.entries(ROWS).map(([what, limit]) => [what, limits[limit] ?? limit]));
});

test("the page leaves out no limit of the contract", () => {
  expect(Object.values(ROWS)).toEqual(expect.arrayContaining(Object.keys(LIMITS)));
});
