import { IdBatch } from "../../index/players/id-batch.ts";
import type { Handle } from "../../index/players/player-layout.ts";
import { isOwnSegment } from "../../rules/leagues/seats.ts";
import { isRejection, type Rejection, reject } from "../../rules/refusal.ts";
import type { Outcome, RecordedStatus, ScoreEvent } from "../../rules/scores/commands.ts";
import { type FoldEvent, foldEvent, isStale, looksTheSame } from "../../rules/scores/fold.ts";
import { splitEventId } from "../../rules/scores/merging.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { eventIdsOf, standingAdjustments } from "../../rules/scores/refold.ts";
import { compareScores, leadingValue, type Score, scaleScore, scoreJson } from "../../rules/scores/score.ts";
import { NEVER, type Standing } from "../../rules/scores/standing.ts";
import { endOf, graceEndOf, holds, isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { type Column, needsReview } from "../../rules/settings.ts";
import { timeText } from "../../rules/time.ts";
import type { Coverage, Duplicates } from "../duplicates/duplicates.ts";
import { TRACED_EVENTS } from "../duplicates/last-events.ts";
import { partitionStream } from "../ledger/season-log.ts";
import type { Partition } from "../seasons/partition.ts";
import { PLAYER_ERASED, SEASON_REPLACED, UNDECIDED, type Work } from "../write/work.ts";
import type { WrittenBoard } from "../write/written-board.ts";
import { inheritBans } from "./decide-bans.ts";
import { expireBefore } from "./decide-expiry.ts";
import { mergedAway } from "./decide-merge.ts";
import { type Decision, type Draft, type DraftPlayer, playerIds } from "./draft.ts";
import type { LedgerReads } from "./ledger-reads.ts";

/** What a partition's writer knows of the board's recent events. */
export interface DuplicateCheck {
  readonly duplicates: Duplicates;
  readonly coverage: Coverage;
  readonly board: Pick<WrittenBoard, "seasonOfStream">;
}

/** Events are looked up and decided this many at a time, so that what was fetched for them is still at hand. */
const CHUNK = 128;
const fingerprints = new Float64Array(CHUNK);
const eventIds = new IdBatch();
/** An event that is older than this when it arrives is not live traffic. */
const BACKFILL_MS = 60_000;
const NONE: readonly LedgerRecord[] = [];
const OVERFLOW = reject("score_out_of_range", "the player's total would pass ±(2^53 − 1), the largest that is exact");

type EventWork = Work & { readonly kind: "events" };

export function decideEvents(draft: Draft, check: DuplicateCheck, reads: LedgerReads, work: EventWork): Outcome[] {
  const judge = new EventJudge(draft, check, reads, work);
  const { items } = work;
  const outcomes = Array<Outcome>(items.length);
  for (let start = 0; start < items.length; start += CHUNK) {
    const chunk = Array<ScoreEvent>(Math.min(CHUNK, items.length - start));
    for (let i = 0; i < chunk.length; i++) chunk[i] = items.at(start + i);
    const handles = draft.handlesOf(chunk.map((event) => event.playerId));
    eventIds.encode(chunk.map((event) => event.eventId));
    for (let i = 0; i < chunk.length; i++) {
      eventIds.hash(i, playerIds.hashes[i * 2], playerIds.hashes[i * 2 + 1]);
      fingerprints[i] = eventIds.fingerprint(i);
    }
    check.duplicates.prefetch(fingerprints, chunk.length);
    if (chunk.length > 1) fetchLastEvents(draft.partition, handles);
    for (let i = 0; i < chunk.length; i++) {
      outcomes[start + i] = judge.decide(chunk[i], draft.player(chunk[i].playerId, handles[i]), fingerprints[i]);
    }
  }
  return outcomes;
}

function fetchLastEvents({ index, lastEvents }: Partition, handles: readonly Handle[]): void {
  const { layout } = index.shape;
  for (const handle of handles) if (handle !== 0) lastEvents.want(layout.number(handle));
  layout.slabs.fetch();
}

class EventJudge {
  readonly #draft: Draft;
  readonly #check: DuplicateCheck;
  readonly #reads: LedgerReads;
  readonly #options: EventWork;
  readonly #late: boolean;

  constructor(draft: Draft, check: DuplicateCheck, reads: LedgerReads, options: EventWork) {
    this.#draft = draft;
    this.#check = check;
    this.#reads = reads;
    this.#options = options;
    const { entry } = draft.season;
    const graceEnd = graceEndOf(entry, draft.settings.grace_seconds, draft.context.servingSince);
    this.#late = isFrozen(entry.life) || draft.now >= (graceEnd ?? Infinity);
  }

  decide(sent: ScoreEvent, player: DraftPlayer, fingerprint: number): Outcome {
    const event = this.#options.sharedSegments ? this.#withOwnSegments(sent, this.#options.sharedSegments) : sent;
    const draft = this.#draft;
    if (draft.context.players.isErased(event.playerId, event.completedAt)) return PLAYER_ERASED;
    const repeat = this.#findRepeat(event, player, fingerprint);
    if (repeat) return repeat;
    const merged = mergedAway(draft, player, this.#reads);
    if (merged) return merged;
    const score = scaleScore(draft.season.columns, event.score);
    if (isRejection(score)) return score;
    const refusal = this.#refuse(event, score);
    if (refusal) return refusal;
    if (player.number < 0) inheritBans(draft, player, this.#reads);

    const { eventId: id, completedAt: time, extras, extrasJson } = event;
    const { writer } = this.#options;
    const status = this.#withheld(score) ?? "applied";
    const unexpired =
      draft.season.rules.counting && status === "applied" && expireBefore(draft, player, this.#reads, time);
    if (unexpired) return unexpired;
    const decision = {
      kind: "event" as const,
      status,
      id,
      fingerprint,
      writer,
      time,
      score,
      extras,
      extrasJson,
      adjustment: undefined,
    };
    const after = this.#fold(player, decision);
    if (!after) return UNDECIDED;
    if (after === "overflow") return OVERFLOW;
    if (status === "applied") decision.status = this.#effect(player, after, decision);
    return draft.receipt(draft.add(player, decision, after));
  }

  /** The event without the segments that only the request's other boards declare. */
  #withOwnSegments(event: ScoreEvent, shared: readonly string[]): ScoreEvent {
    const named = event.extras?.segments;
    const { rules } = this.#draft.season;
    const isForeign = (name: string): boolean => !isOwnSegment(rules, name) && shared.includes(name);
    if (!named || !shared.some((name) => isForeign(name) && Object.hasOwn(named, name))) return event;
    const kept = Object.entries(named).filter(([name]) => !isForeign(name));
    const segments = kept.length > 0 ? Object.fromEntries(kept) : undefined;
    return { ...event, extras: { ...event.extras, segments }, extrasJson: undefined };
  }

  /** Returns undefined while the player's history is still being read. */
  #fold(player: DraftPlayer, event: Decision & FoldEvent): Standing | "overflow" | undefined {
    const draft = this.#draft;
    const { standing } = player;
    const adjustments = standing.awaitsVoid ? draft.adjustmentsOf(player, this.#reads) : NONE;
    if (!adjustments) return undefined;
    if (adjustments === NONE || !eventIdsOf(standingAdjustments(adjustments), "void").has(event.id)) {
      const after = event.status === "applied" ? foldEvent(draft.season.rules, standing, event) : standing;
      if (after !== "needs history") return after;
    }
    return draft.pastOf(player, this.#reads)?.standingAfter(event, standing);
  }

  #effect({ standing: before, past }: DraftPlayer, after: Standing, event: Decision & FoldEvent): RecordedStatus {
    const { rules } = this.#draft.season;
    if (isStale(rules, before, event) || past?.isOutOfAttempts(event, before)) return "stale";
    return looksTheSame(rules, before, after) ? "unchanged" : "applied";
  }

  #withheld(score: Score): RecordedStatus | undefined {
    if (this.#late) return "late";
    const { settings, season } = this.#draft;
    if (settings.review_above === undefined && settings.review_below === undefined) return undefined;
    return needsReview(settings, leadingValue(season.columns, score)) ? "held" : undefined;
  }

  #refuse({ completedAt, extras }: ScoreEvent, score: Score): Rejection | undefined {
    const { season, settings } = this.#draft;
    if (season.entry.life.expired) return reject("wrong_season", `${season.seasonId} is past its retention`);
    if (season.entry.life.discarded) return SEASON_REPLACED;
    if (!holds(season.entry, completedAt)) return outside(season.entry, completedAt);
    const { min_score, max_score, rulesets } = settings;
    if (min_score !== undefined || max_score !== undefined) {
      const value = leadingValue(season.columns, score);
      if (value < (min_score ?? value))
        return reject("score_out_of_range", `score ${value} is below the board's min_score, ${min_score}`);
      if (value > (max_score ?? value))
        return reject("score_out_of_range", `score ${value} is above the board's max_score, ${max_score}`);
    }
    if (rulesets && (extras?.ruleset === undefined || !rulesets.includes(extras.ruleset))) {
      const named = extras?.ruleset === undefined ? "no ruleset" : `ruleset ${JSON.stringify(extras.ruleset)}`;
      return reject("ruleset_not_allowed", `the event names ${named}; the board allows ${rulesets.join(", ")}`);
    }
    return extras?.segments && this.#draft.admitSegments(extras.segments, "invalid_event");
  }

  /** The answer, if the player has this event id already: in this draft, in the table, or in their history. */
  #findRepeat(event: ScoreEvent, player: DraftPlayer, fingerprint: number): Outcome | undefined {
    const draft = this.#draft;
    const { entry } = draft.season;
    const drafted = draft.draftedEvent(player, event.eventId);
    if (drafted) return conflict(entry.rules.columns, event, drafted) ?? draft.receipt(drafted, "duplicate");

    const candidates = this.#check.duplicates.find(fingerprint);
    const known = candidates && this.#confirm(event, player, fingerprint, candidates);
    if (known || player.handle === 0) return known;

    const { forgottenUpTo } = this.#check.coverage;
    const { replay } = this.#options;
    const { index, lastEvents } = draft.partition;
    const { completedAt } = event;
    const isOld = completedAt < draft.now - BACKFILL_MS;
    const isOutOfOrder =
      (isOld || completedAt <= forgottenUpTo) && completedAt <= index.shape.layout.newestTime(player.handle);
    if (replay || (isOld && isOutOfOrder)) this.#check.duplicates.countBackfilled();
    if (forgottenUpTo === NEVER) return undefined;
    const mayBeForgotten = replay || (isOutOfOrder && completedAt <= forgottenUpTo);
    const isTraced = lastEvents.mayHave(player.number, fingerprint);
    if (!mayBeForgotten && !isTraced) return undefined;
    const stored = this.#reads.forgotten({
      player: player.number,
      eventId: event.eventId,
      fingerprint,
      notBefore: replay || isTraced ? NEVER : event.completedAt,
      // Twice as many, since an event whose trace equals a later one's takes no place of its own.
      depth: mayBeForgotten ? Infinity : 2 * TRACED_EVENTS,
      last: player.lastStored,
    });
    if (!stored) return stored === null ? undefined : UNDECIDED;
    return (
      conflict(entry.rules.columns, event, stored.record) ?? this.#reads.repeat(entry, draft.partition.number, stored)
    );
  }

  #confirm(
    event: ScoreEvent,
    player: DraftPlayer,
    fingerprint: number,
    candidates: readonly { stream: number; record: number }[],
  ): Outcome | undefined {
    const reads = this.#reads;
    const { partition } = this.#draft;
    for (const { stream, record } of candidates) {
      const season = this.#check.board.seasonOfStream(stream);
      if (!season) continue;
      const here = stream === partition.stream;
      const [stored, owner] = [reads.record(stream, record), here ? "" : reads.owner(stream, record)];
      if (!stored || owner === undefined) return UNDECIDED;
      if (stored.record.kind !== "event" || stored.record.fingerprint !== fingerprint) continue;
      if (stored.record.erased) return PLAYER_ERASED;
      if (stored.record.id !== event.eventId || (here ? stored.record.player !== player.number : owner !== player.id))
        continue;
      const home = stream - partitionStream(season, 0);
      return conflict(season.rules.columns, event, stored.record) ?? this.#reads.repeat(season, home, stored);
    }
    return undefined;
  }
}

function conflict(columns: readonly Column[], event: ScoreEvent, first: LedgerRecord): Rejection | undefined {
  const score = scaleScore(columns, event.score);
  if (isRejection(score)) return score;
  const recorded = first.score as Score;
  if (compareScores(columns, score, recorded) === 0) return undefined;
  const [was, is] = [recorded, score].map((value) => scoreJson(columns, value));
  return reject(
    "event_conflict",
    `event ${JSON.stringify(splitEventId(event.eventId)[0])} was recorded with score ${was}, not ${is}`,
  );
}

function outside(season: SeasonEntry, time: number): Rejection {
  const [start, end] = [season.startsAt, endOf(season)];
  const span = [start === null ? "" : ` from ${timeText(start)}`, end === null ? "" : ` until ${timeText(end)}`].join(
    "",
  );
  return reject("wrong_season", `completed_at ${timeText(time)} is outside ${season.seasonId}, which runs${span}`);
}
