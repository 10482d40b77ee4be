import { isDeepStrictEqual } from "node:util";
import { isRejection, type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment, Outcome } from "../../rules/scores/commands.ts";
import { asSent, splitEventId } from "../../rules/scores/merging.ts";
import type { Past } from "../../rules/scores/past.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { awaitsReview, mayBeAboutBans } from "../../rules/scores/refold.ts";
import { type Score, scaleScore } from "../../rules/scores/score.ts";
import { FUTURE_MS } from "../../rules/seasons/board.ts";
import { isStillDue } from "../../rules/seasons/window.ts";
import { revertTarget } from "../ledger/ledger-index.ts";
import { datedAhead, idTaken, PLAYER_ERASED, SEASON_REPLACED, UNDECIDED } from "../write/work.ts";
import { fileWideBan, inheritBans, recordAdjustment } from "./decide-bans.ts";
import { decideMerge, mergedAway } from "./decide-merge.ts";
import type { Draft } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";

const NOTHING_TO_EXPIRE = reject("not_found", "the player has nothing to expire up to that time");
const EXPIRY_STANDS = reject("invalid_adjustment", "an expiry follows from window_days, and cannot be reverted");
const MERGE_STANDS = reject("invalid_adjustment", "a merge of players cannot be reverted");

export function decideAdjustments(
  draft: Draft,
  reads: LedgerReads,
  adjustments: readonly Adjustment[],
  author: string,
): Outcome[] {
  return adjustments.map((adjustment) => decide(draft, reads, adjustment, author));
}

function decide(draft: Draft, reads: LedgerReads, sent: Adjustment, author: string): Outcome {
  const { season, context } = draft;
  if (season.entry.life.discarded) return SEASON_REPLACED;
  const namesakes = reads.adjustments(season, sent.adjustmentId);
  const targets = sent.kind === "revert" ? reads.adjustments(season, sent.targetId) : [];
  // Asking now, and not once the ids are known, saves the request a second wait.
  if (sent.playerId !== undefined && !namesakes) {
    if (mayBeAboutBans(sent)) draft.adjustmentsOf(draft.player(sent.playerId), reads);
    else if (sent.kind === "expire") draft.recentOf(draft.player(sent.playerId), reads, sent.upTo);
    else draft.pastOf(draft.player(sent.playerId), reads);
  }
  if (!namesakes || !targets) return UNDECIDED;

  const isFirst = ({ record }: { record: LedgerRecord }): boolean =>
    record.id === sent.adjustmentId && !record.adjustment?.inheritedFrom && !record.adjustment?.copiedThrough;
  const drafted = draft.draftedAdjustments(sent.adjustmentId).find(isFirst);
  if (drafted) return conflict(sent, drafted.record) ?? draft.receipt(drafted.record, "duplicate");
  const stored = namesakes.find(isFirst);
  if (stored) return conflict(sent, stored.record) ?? reads.repeat(season.entry, stored.partition, stored);
  // An erased namesake may be the copy of another board's ban, so it stops only what could be its own retry.
  const mayBeErased = (): boolean => sent.playerId === undefined || context.players.isErased(sent.playerId, 0);
  if (namesakes.some(({ record }) => record.erased) && mayBeErased()) return PLAYER_ERASED;

  const mode = sent.ruleVersion === undefined ? undefined : context.ruleSwitches.get(sent.ruleVersion)?.mode;
  if (mode === "off") return reject("rule_disabled", `rule ${JSON.stringify(sent.ruleVersion)} is switched off`);

  if (sent.kind === "merge") return decideMerge(draft, reads, sent, author);
  const merged = sent.playerId !== undefined && mergedAway(draft, draft.player(sent.playerId), reads);
  if (merged) return merged;

  const adjustment = sent.kind === "revert" ? aimed(draft, sent, targets) : withEventMeant(draft, reads, sent);
  if (isRejection(adjustment)) return adjustment;
  const { playerId } = adjustment;
  if (playerId === undefined) return noTarget(season.seasonId, sent);
  const player = draft.player(playerId);
  // The window may have moved on, or another expiry come first, since this one was asked for.
  if (adjustment.kind === "expire" && !isStillDue(season.entry, player.standing, draft.now, adjustment.upTo))
    return NOTHING_TO_EXPIRE;
  if (sent.kind === "revert" && targets.some(({ record }) => record.adjustment?.kind === "expire"))
    return EXPIRY_STANDS;
  if (targets.some(({ record }) => record.adjustment?.kind === "merge")) return MERGE_STANDS;
  const terms = termsOf(draft, adjustment, () => draft.pastOf(player, reads));
  if (isRejection(terms)) return terms;
  if (context.players.isErased(playerId, terms.time)) return PLAYER_ERASED;

  if (player.number < 0) inheritBans(draft, player, reads);
  const record = recordAdjustment(draft, player, reads, { ...terms, adjustment, author, shadow: mode === "shadow" });
  if (isRejection(record)) return record;
  if (mode !== "shadow") fileWideBan(draft, player, reads, record);
  return draft.receipt(record);
}

/**
 * A revert with its target's player and season, which are undefined if there is no such target. One in another
 * partition came after the revert was routed, and does not count: its player must not be recorded here too.
 */
function aimed(
  draft: Draft,
  revert: Adjustment & { kind: "revert" },
  stored: readonly { record: LedgerRecord; partition: number }[],
): Adjustment {
  const here = stored.filter(({ partition }) => partition === draft.partition.number);
  const target = revertTarget([...here, ...draft.draftedAdjustments(revert.targetId)], revert)?.record.adjustment;
  return { ...revert, playerId: target?.playerId, targetFrom: target?.inheritedFrom };
}

/** A void or an admission may name, under the player's new id, an event that came for an old one. */
function withEventMeant(draft: Draft, reads: LedgerReads, sent: Adjustment): Adjustment | Rejection {
  if (!("eventId" in sent)) return sent;
  const meant = draft.pastOf(draft.player(sent.playerId), reads)?.eventIdsMeant(sent.eventId);
  if (!meant) return UNDECIDED;
  if (meant.length === 1) return { ...sent, eventId: meant[0] };
  const detail = `several of the player's old ids have an event ${JSON.stringify(sent.eventId)}; name the old id`;
  return reject("invalid_adjustment", detail);
}

function noTarget(seasonId: string, revert: Adjustment): Rejection {
  const targetId = revert.kind === "revert" ? revert.targetId : "";
  return reject("not_found", `${seasonId} has no adjustment ${JSON.stringify(targetId)} to revert`);
}

/** When the adjustment takes effect, and the score that it sets. */
function termsOf(
  draft: Draft,
  adjustment: Adjustment,
  pastOf: () => Past | undefined,
): { time: number; score: Score | undefined } | Rejection {
  if (mayBeAboutBans(adjustment) || adjustment.kind === "expire") return { time: draft.now, score: undefined };
  const past = pastOf();
  if (!past) return UNDECIDED;
  const newest = Math.max(past.newest, draft.now);
  const refusal =
    "segments" in adjustment && adjustment.segments && draft.admitSegments(adjustment.segments, "invalid_adjustment");
  if (refusal) return refusal;
  if (adjustment.kind === "admit") {
    const event = past.event(adjustment.eventId);
    const name = JSON.stringify(splitEventId(adjustment.eventId)[0]);
    if (!event) return reject("not_found", `the player has no event ${name} in ${draft.season.seasonId}`);
    if (!awaitsReview(event))
      return reject("invalid_adjustment", `event ${name} is neither late nor held, so it needs no admitting`);
  }
  if (adjustment.kind !== "set") return { time: adjustment.kind === "move" ? newest : draft.now, score: undefined };

  const score = scaleScore(draft.season.columns, adjustment.score);
  if (isRejection(score)) return score.code === "invalid_event" ? reject("invalid_adjustment", score.detail) : score;
  const time = adjustment.effectiveAt ?? newest;
  if (time > Math.max(newest, draft.now + FUTURE_MS)) return datedAhead("invalid_adjustment", "effective_at", time);
  if ((adjustment.reachedAt ?? time) > time)
    return reject("invalid_adjustment", "reached_at is after the time that the set takes effect");
  return { time, score };
}

/** A retry may word its reason or evidence differently, but must ask for the same thing. */
function conflict(sent: Adjustment, first: LedgerRecord): Rejection | undefined {
  const gist = ({ reason, evidence, ruleVersion, ...rest }: Adjustment): unknown =>
    JSON.parse(JSON.stringify(rest.kind === "revert" ? { ...rest, playerId: undefined, targetFrom: undefined } : rest));
  if (isDeepStrictEqual(gist(asSent(sent)), gist(asSent(first.adjustment as Adjustment)))) return undefined;
  return idTaken(sent);
}
