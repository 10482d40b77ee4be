import { z } from "zod";
import {
  id,
  jsonText,
  list,
  optionalId,
  playerId,
  score,
  seasonTarget,
  sentScore,
  sentSegments,
  time,
  version,
} from "../common.ts";
import { LIMITS } from "../limits.ts";
import { type Access, JSON_OK, type Operations } from "../operation.ts";
import { flag, seasonParams } from "../parameters.ts";
import { rejected } from "../problem.ts";

const event = z
  .strictObject({
    event_id: id.describe("Makes a retry safe: a player's event counts once."),
    player_id: playerId,
    score: sentScore,
    completed_at: time,
    match_id: optionalId,
    score_version: version.nullish().describe("Declares the score to be the player's whole standing at this number."),
    ruleset: optionalId,
    segments: sentSegments.nullish(),
    metadata: jsonText(LIMITS.metadataBytes),
  })
  .meta({ title: "ScoreEvent" });
export type SentEvent = z.input<typeof event>;
export type ParsedEvent = z.output<typeof event>;

const multiEvent = event
  .extend({ boards: list(seasonTarget, 1, LIMITS.boardsPerEvent) })
  .meta({ title: "MultiBoardEvent" });
export type ParsedMultiEvent = z.output<typeof multiEvent>;

export const recordedStatus = z.enum(["applied", "unchanged", "stale", "late", "held", "shadow"]);
export const receipt = z
  .object({
    status: z.enum([...recordedStatus.options, "duplicate"]),
    season_id: z.string(),
    leaderboard_version: version,
    score: score.nullable().describe("The player's standing, or null if they have none."),
    rank: z.int().nullish().describe("With `rank=true`."),
    banned: z.literal(true).optional().describe("The player is banned, so no board lists the score."),
    approved_seasons: z
      .array(z.string())
      .optional()
      .describe("Of a ban or unban: the newest seasons in its scope that it left alone, since they are approved."),
    more_approved_seasons: z.literal(true).optional().describe("There are older ones too."),
  })
  .meta({ title: "Receipt" });
export type Receipt = z.output<typeof receipt>;

const result = z.union([receipt, rejected]).meta({ title: "Result" });
export type Result = z.output<typeof result>;
const counts = z
  .record(z.string(), z.int())
  .optional()
  .describe(
    "With `brief`, if nothing was rejected: how many receipts there were of each status. `results` is then empty.",
  );
export const writeAnswer = z
  .union([receipt, z.object({ results: z.array(result), counts })])
  .meta({ title: "WriteAnswer" });

const onBoard = { board: z.string().describe("As the event named it.") };
const boardResults = z
  .object({ boards: z.array(z.union([receipt.extend(onBoard), rejected.extend(onBoard)])) })
  .meta({ title: "BoardResults" });
export type BoardResults = z.output<typeof boardResults>;

export const rankFlag = flag.describe("Adds the player's exact rank.");
const query = z.strictObject({
  rank: rankFlag,
  brief: flag.describe("Answers a batch with `counts` in place of receipts, unless anything is rejected."),
  replay: flag.describe("The times may differ from a first delivery, so look for duplicates in all of history."),
});
const access: Access = { roles: ["write"], matchToken: true };
const events = { field: "events", limit: LIMITS.batchEvents, code: "invalid_event" } as const;

export const writingOperations = {
  applyScores: {
    ...JSON_OK,
    summary: "Record one event, or a batch",
    access,
    params: seasonParams,
    query: query.extend({
      atomic: flag.describe("Records all of the events, or none if any is rejected."),
      dry_run: flag.describe("Answers as the write would, and records nothing."),
    }),
    body: z.union([event, z.strictObject({ events: z.array(event).max(events.limit) })]),
    batch: { ...events, item: event },
    response: writeAnswer,
  },
  applyScoresToBoards: {
    ...JSON_OK,
    summary: "Record one event, or a batch, on several boards each",
    access,
    query,
    body: z.union([multiEvent, z.strictObject({ events: z.array(multiEvent).max(events.limit) })]),
    batch: { ...events, item: multiEvent },
    response: z.union([boardResults, z.object({ results: z.array(z.union([boardResults, rejected])), counts })]),
  },
} satisfies Operations;
