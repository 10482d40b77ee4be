/** Ledger records in the form that the API shows. */
import type { AdjustmentRecord, EventRecord } from "../../contract/api/history.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import { splitEventId } from "../../rules/scores/merging.ts";
import { type Score, scoreValue } from "../../rules/scores/score.ts";
import { listedScore } from "../../rules/scores/standing.ts";
import { timeText } from "../../rules/time.ts";
import type { ReadableSeason } from "../standings/stored-seasons.ts";
import type { JudgedRecord } from "./record-pages.ts";

/** What showing a record needs of its season. */
type Naming = Pick<ReadableSeason, "columns" | "playerId">;
type Shared = Pick<
  EventRecord,
  "player_id" | "status" | "leaderboard_version" | "committed_at" | "author" | "standing"
>;

export function shownRecord(season: Naming, judged: JudgedRecord): EventRecord | AdjustmentRecord {
  return judged.record.adjustment ? shownAdjustment(season, judged) : shownEvent(season, judged);
}

export function shownEvent(season: Naming, judged: JudgedRecord): EventRecord {
  const { id, score, time, extras } = judged.record;
  const { voidedBy, admittedBy, supersededBy } = judged.verdicts.of(judged.record);
  const [eventId, mergedFrom] = splitEventId(id);
  return {
    kind: "event",
    event_id: eventId,
    merged_from: mergedFrom,
    ...shared(season, judged),
    score: scoreValue(season.columns, score as Score),
    completed_at: timeText(time),
    match_id: extras?.matchId,
    ruleset: extras?.ruleset,
    score_version: extras?.scoreVersion,
    segments: extras?.segments,
    metadata: parsed(extras?.metadata),
    voided_by: voidedBy,
    admitted_by: admittedBy,
    superseded_by: supersededBy,
  };
}

export function shownAdjustment(season: Naming, judged: JudgedRecord): AdjustmentRecord {
  const { id, score, time } = judged.record;
  const adjustment = judged.record.adjustment as Adjustment;
  const { revertedBy, supersededBy } = judged.verdicts.of(judged.record);
  return {
    kind: adjustment.kind,
    adjustment_id: id,
    ...shared(season, judged),
    score: score && scoreValue(season.columns, score),
    merged_from: adjustment.mergedFrom,
    ...particulars(adjustment, time),
    reason: adjustment.reason,
    evidence: parsed(adjustment.evidence),
    rule_version: adjustment.ruleVersion,
    inherited_from: adjustment.inheritedFrom,
    reverted_by: revertedBy,
    superseded_by: supersededBy,
  };
}

function particulars(adjustment: Adjustment, time: number): Partial<AdjustmentRecord> {
  switch (adjustment.kind) {
    case "set": {
      const { reachedAt = time, scoreVersion, segments } = adjustment;
      return { effective_at: timeText(time), reached_at: timeText(reachedAt), score_version: scoreVersion, segments };
    }
    case "void":
    case "admit": {
      const [event_id, merged_from] = splitEventId(adjustment.eventId);
      return { event_id, merged_from };
    }
    case "merge":
      return { merge_id: adjustment.mergeId, merged_from: adjustment.from, merged_into: adjustment.into };
    case "ban":
      return { scope: adjustment.scope };
    case "unban":
      return { scope: adjustment.scope ?? "board" };
    case "move":
      return { segments: adjustment.segments };
    case "expire":
      return { up_to: timeText(adjustment.upTo) };
    case "revert":
      return { target_id: adjustment.targetId };
  }
}

function shared(season: Naming, { partition, record, version, committedAt }: JudgedRecord): Shared {
  const standing = listedScore(record.after ?? record.before);
  return {
    player_id: season.playerId(partition, record.player),
    status: record.status,
    leaderboard_version: version,
    committed_at: timeText(committedAt),
    author: record.writer,
    standing: standing ? scoreValue(season.columns, standing) : null,
  };
}

function parsed(json: string | undefined): unknown {
  return json === undefined ? undefined : JSON.parse(json);
}
