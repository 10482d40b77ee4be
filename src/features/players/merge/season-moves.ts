/** Moves the old id's history in each season that knows it and is not frozen, or shows what that would do. */

import type { Engine } from "../../../engine/index.ts";
import { fetching } from "../../../engine/index.ts";
import { countAboveNewcomer, rankOfScore } from "../../../index/query/bands.ts";
import { splitByPartition } from "../../../index/query/merged-view.ts";
import { ranks } from "../../../index/query/queries.ts";
import type { Entry, View } from "../../../index/query/view.ts";
import type { Merge } from "../../../rules/links.ts";
import { isRejection, Refusal } from "../../../rules/refusal.ts";
import type { Adjustment, Receipt } from "../../../rules/scores/commands.ts";
import { compareScores, type Score } from "../../../rules/scores/score.ts";
import { FUTURE_MS } from "../../../rules/seasons/board.ts";
import { isFrozen, type SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import type { Column } from "../../../rules/settings.ts";
import { revise } from "../../closing/snapshots.ts";
import { type LiveSeason, liveSeason, withBans } from "../../holders/live-season.ts";
import { findMembers } from "../lookup/members.ts";
import { type KnownSeason, playerSeasons } from "../lookup/player-seasons.ts";

/** Seasons are moved this many at a time, so that their commits share transactions. */
const SEASONS_AT_ONCE = 256;

export type Place = Pick<Entry, "rank" | "score">;

export interface SeasonChange {
  readonly seasonId: string;
  readonly columns: readonly Column[];
  readonly before: readonly [from: Place | undefined, into: Place | undefined];
  readonly after: Place | undefined;
}

export class SeasonMoves {
  readonly #engine: Engine;
  readonly #merge: Merge;
  readonly #stopping: AbortSignal;

  constructor(engine: Engine, merge: Merge, stopping: AbortSignal) {
    this.#engine = engine;
    this.#merge = merge;
    this.#stopping = stopping;
  }

  preview(): Promise<SeasonChange[]> {
    return this.#moveAll(true, ({ life }) => !isFrozen(life));
  }

  /** A merge that has been filed cannot be refused, so totals that it would overflow are looked for first. */
  async refuseIfTooLarge(): Promise<void> {
    await this.#moveAll(true, ({ life, rules }) => !isFrozen(life) && rules.operator === "sum");
  }

  /** A partitioned season that froze since the merge began may have been left between the two steps. */
  carryOut(): Promise<SeasonChange[]> {
    const mayBeHalfDone = ({ rules, life }: SeasonEntry): boolean =>
      rules.partitions > 1 && life.snapshots.some(({ createdAt }) => createdAt > this.#merge.at - FUTURE_MS);
    return this.#moveAll(false, (entry) => !isFrozen(entry.life) || mayBeHalfDone(entry));
  }

  /** If a season fails, the others are still done before it throws. */
  async #moveAll(dryRun: boolean, isWanted: (entry: SeasonEntry) => boolean): Promise<SeasonChange[]> {
    const known = await playerSeasons(this.#engine).find([this.#merge.from]);
    const left = known.filter(({ entry }) => !entry.life.discarded && !entry.life.expired && isWanted(entry));
    const results: PromiseSettledResult<SeasonChange | undefined>[] = [];
    while (left.length > 0) {
      if (this.#stopping.aborted) throw new Refusal("unavailable", "the server is stopping");
      const moves = left.splice(0, SEASONS_AT_ONCE).map((season) => this.#move(season, dryRun));
      results.push(...(await Promise.allSettled(moves)));
    }
    return results.flatMap((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value ?? [];
    });
  }

  /** Undefined if the season turns out to be frozen. */
  async #move({ board, entry }: KnownSeason, dryRun: boolean): Promise<SeasonChange | undefined> {
    const { from, into } = this.#merge;
    const { seasonId, rules } = entry;
    const season = await withBans(this.#engine, board, entry);
    const before = (await fetching(() => ranks(season.view(), [from, into]))) as [Entry | undefined, Entry | undefined];
    const isApart = splitByPartition([from, into], season.seed, rules.partitions).some(({ length }) => length === 1);
    if (isApart && !dryRun && !(await this.#step(season, { playerId: from }, dryRun))) return undefined;
    const source = isApart ? await this.#sourceIn(await liveSeason(board, entry)) : undefined;
    const receipt = await this.#step(season, { playerId: into, source }, dryRun);
    if (!receipt) return undefined;
    const now = await liveSeason(board, entry);
    const [after] = await fetching(() => (dryRun ? [placeOf(now.view(), receipt, before)] : ranks(now.view(), [into])));
    // A revision that was made between the two steps lacks the old id's results.
    const missed = now.entry.life.snapshots.at(-1)?.version ?? Infinity;
    if (isApart && !dryRun && isFrozen(now.entry.life) && missed < receipt.version)
      await revise(this.#engine, board, now, this.#stopping);
    return { seasonId, columns: rules.columns, before, after };
  }

  async #sourceIn(season: LiveSeason): Promise<{ partition: number; last: number }> {
    const found = (await findMembers(season, [this.#merge.from])).at(0);
    if (!found) throw new Refusal("unavailable", `this node has yet to see the player in ${season.seasonId}`);
    return { partition: found.partition, last: found.last };
  }

  async #step(
    { seasonId }: LiveSeason,
    step: { playerId: string; source?: { partition: number; last: number } },
    dryRun: boolean,
  ): Promise<Receipt | undefined> {
    const { from, into, mergeId, reason, author } = this.#merge;
    const { context, writer } = this.#engine;
    const adjustmentId = `merge:${context.players.keyOf(from)}${step.playerId === from ? ":left" : ""}`;
    const adjustment: Adjustment = { kind: "merge", ...step, from, into, mergeId, adjustmentId, reason };
    const [outcome] = await writer.adjust(seasonId, [adjustment], { writer: author, dryRun });
    if (!isRejection(outcome)) return outcome;
    if (outcome.code === "wrong_season") return undefined;
    throw new Refusal(outcome.code, `in ${seasonId}, ${outcome.detail}`);
  }
}

/** Where a score would stand without the two entries that it replaces. If ties go by time, it is last of its equals. */
function placeOf(view: View, { score, banned }: Receipt, replaced: readonly (Entry | undefined)[]): Place | undefined {
  if (!score || banned) return undefined;
  const { columns, ties } = view.rules;
  const order = (a: Score, b: Score): number => compareScores(columns, a, b);
  const above = replaced.flatMap((entry) =>
    entry && order(entry.score, score) < (ties === "earliest" ? 1 : 0) ? [entry.score] : [],
  );
  if (ties !== "dense") return { score, rank: countAboveNewcomer(view, score) - above.length + 1 };
  // A dense rank improves only if a better score loses all its players.
  const emptied = above.filter((gone, i) => {
    const equals = above.filter((other) => order(other, gone) === 0);
    return above.indexOf(equals[0]) === i && view.countAtLeast(gone) - view.countBetter(gone) === equals.length;
  });
  return { score, rank: rankOfScore(view, score) - emptied.length };
}
