import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { SEGMENT_VALUES_PER_NAME } from "../../src/engine/decide/draft.ts";
import { HISTORY_LIMIT } from "../../src/engine/decide/ledger-reads.ts";
import { MOST_BOARDS } from "../../src/engine/seasons/boards.ts";
import { OPENINGS_PER_REQUEST, QUEUE_LIMIT } from "../../src/engine/write/writer.ts";
import { MOST_PLAYERS } from "../../src/features/moderation/bulk/bulk-preview.ts";
import { DEFAULT_RATE_LIMITS as RATES } from "../../src/http/auth/authenticator.ts";
import { Pool } from "../../src/memory/pool.ts";
import { FUTURE_MS } from "../../src/rules/seasons/board.ts";

const UNITS = { "": 1, bytes: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, minutes: 60, hours: 3600, days: 86_400 };

/** Each row of the page, with its figures: the name of a limit of the contract, or a value from elsewhere. */
const ROWS: Record<string, (keyof typeof LIMITS | number)[]> = {
  "body of events or adjustments": ["batchBodyBytes"],
  "any other body": ["bodyBytes"],
  "objects and arrays in a body": ["bodyContainers"],
  "levels in a body": ["bodyDepth"],
  "events; adjustments in a batch": ["batchEvents", "batchAdjustments"],
  "boards on an event": ["boardsPerEvent"],
  "id, segment value": ["idBytes"],
  "name of a board, segment or column": ["nameBytes"],
  "score as text": ["scoreTextBytes"],
  "score once scaled, either sign": [Number.MAX_SAFE_INTEGER],
  "`completed_at` ahead of the server": [FUTURE_MS / 1000],
  "`metadata`; `evidence`": ["metadataBytes", "evidenceBytes"],
  "levels in `metadata` or `evidence`": ["nesting"],
  "`reason`; display name; URL; cursor": ["reasonBytes", "displayNameBytes", "urlBytes", "cursorBytes"],
  "`limit`; live `limit`; `radius`": ["pageSize", "liveEntries", "radius"],
  "`player_ids`; `friend_ids`; `boards` of a player's ranks": ["playersPerLookup", "friends", "boardsPerLookup"],
  "histogram buckets": ["histogramBuckets"],
  "a board's columns; decimals; partitions; segment names": ["columns", "decimals", "partitions", "segmentNames"],
  "a board's tiers or brackets; rulesets; windows": ["bands", "rulesets", "windows"],
  "grace period; retention": ["graceSeconds", "retentionDays"],
  "values of a segment, in each partition of a season": ["segmentValues"],
  "seasons that one request opens on a board": [OPENINGS_PER_REQUEST],
  "boards; templates; keys; webhooks": [MOST_BOARDS, "templates", "keys", "webhooks"],
  "boards named by a key or webhook": ["boardsPerKey"],
  "a token's life; boards; players": ["tokenSeconds", "boardsPerToken", "playersPerMatch"],
  "a token's length": ["tokenBytes"],
  "records of history that one request needs": [HISTORY_LIMIT],
  "players in a dry run": [MOST_PLAYERS],
  "players that a dry run lists": ["dryRunMoves"],
  "events and adjustments waiting on a node": [QUEUE_LIMIT],
  "large batches, or other large bodies, in flight on a thread": ["waitingBodyBytes"],
  "live streams on a thread": ["watchers"],
  "requests a second on a thread: a key; a player; an address with no credential": [
    RATES.key,
    RATES.player,
    RATES.address,
  ],
  "index on a node, over all loaded seasons": [new Pool().spareBytes],
};

function amount(text) {
  const [digits, unit = ""] = text.split(" ");
  return Number(digits.replaceAll(",", "")) * UNITS[unit];
}

test("the page gives the limits that the code has", () => {
  const page = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8");
  const stated = [...page.matchAll(/^\| (.+) \| (\d.*) \| .+ \|$/gm)].map((row) => [
    row[1],
    row[2].split("; ").map(amount),
  ]);
  const limits = { ...LIMITS, retentionDays: LIMITS.retentionDays * UNITS.days };
  expect(stated).toEqual(Object.entries(ROWS).map(([what, all]) => [what, all.map((one) => limits[one] ?? one)]));
});

test("the page leaves out no limit of the contract", () => {
  expect(Object.values(ROWS).flat()).toEqual(expect.arrayContaining(Object.keys(LIMITS)));
});

test("the engine, which cannot import the contract, allows as many segment values as it says", () => {
  expect(SEGMENT_VALUES_PER_NAME).toBe(LIMITS.segmentValues);
});
