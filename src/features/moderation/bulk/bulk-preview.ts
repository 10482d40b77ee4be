/** A bulk action's dry run: who would move, and where they would stand once everyone has. */

import type { PacedLedger } from "../../../engine/index.ts";
import { fetching, type Held } from "../../../engine/index.ts";
import { setRanks } from "../../../index/query/queries.ts";
import type { Entry, View } from "../../../index/query/view.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { type BulkAction, correctionFor } from "../../../rules/scores/bulk.ts";
import { looksTheSame } from "../../../rules/scores/fold.ts";
import { type HistoryItem, isAboutBans, isBanned, refold, standingAdjustments } from "../../../rules/scores/refold.ts";
import { compareScores } from "../../../rules/scores/score.ts";
import { listedScore, type Standing } from "../../../rules/scores/standing.ts";
import { GatheredSeason } from "../../holders/gathered-season.ts";
import type { LiveSeason } from "../../holders/live-season.ts";
import { endsOf } from "../record-pages.ts";
import type { BulkCounts } from "./bulk-job.ts";
import { type BulkScope, findPlayers, type PlayerGroup, readSubjects, type Subject } from "./bulk-scan.ts";

/** The limit on players in a dry run. Each is an object in memory until the ranks are known. */
export const MOST_PLAYERS = 1_000_000;

/** A player's entry before and after. A side is missing where the player is unranked. */
export interface Move {
  readonly playerId: string;
  readonly before: Entry | undefined;
  readonly after: Entry | undefined;
}

export interface Preview extends BulkCounts {
  readonly version: number;
  readonly moves: readonly Move[];
}

/** The number of players, or on a dense board of scores, that a spot in the order gains or loses. */
type Shift = readonly [spot: Entry, change: number];

/** Works out a player's standing before and after. */
type Outlook = (hold: Held) => [Standing | "overflow", Standing | "overflow"];

/** Counts what a bulk action would change, and lists the `limit` moves nearest the top. */
export async function previewBulk(
  ledger: PacedLedger,
  season: LiveSeason,
  action: BulkAction,
  limit: number,
): Promise<Preview> {
  const { version } = season;
  const hold = season.hold();
  try {
    const scope = { ledger, season, action, ends: endsOf(season) };
    const groups = await findPlayers(scope);
    if (groups.reduce((sum, group) => sum + group.players.length, 0) > MOST_PLAYERS)
      throw new Refusal("too_large", `a dry run covers up to ${MOST_PLAYERS} players; narrow its filters`);
    const pause = season.pacer.start();
    const moves: Move[] = [];
    let listed: Move[] = [];
    let [records, players] = [0, 0];
    for (const group of groups) {
      for (const [subject, outlook] of await outlooksOf(scope, group)) {
        records += subject.targets.length;
        players++;
        const move = moveOf(season, group.partition, subject, outlook(hold));
        if (move) for (const list of [moves, listed]) list.push(move);
        await pause();
      }
      listed = await fetching(() => highest(hold.view(), listed, limit));
    }
    await rankMoves(hold, listed, moves);
    return { version, records, players, moves: listed };
  } finally {
    hold.release();
  }
}

/** A ban leaves the score alone, so a player whose bans are all that is reverted needs none of their events read. */
async function outlooksOf(scope: BulkScope, group: PlayerGroup): Promise<[Subject, Outlook][]> {
  const { season, action, ends } = scope;
  const { partition } = group;
  const refolded = (subject: Subject): [Subject, Outlook] => [
    subject,
    () => [refold(season.rules, subject.history), refold(season.rules, plannedHistory(action, subject))],
  ];
  if (season instanceof GatheredSeason) return (await readSubjects(scope, group, "everything")).map(refolded);
  const rebanned = (subject: Subject): [Subject, Outlook] => [
    subject,
    (hold) => {
      // Throws if the held version could not be kept.
      hold.view();
      const index = season.indexOf(partition);
      const was = index.standingOf(index.shape.layout.cellAt(index.handleOf(subject.player), ends[partition]));
      return [was, { ...was, banned: isBanned(standingAdjustments(plannedHistory(action, subject))) }];
    },
  ];
  const subjects = await readSubjects(scope, group);
  if (action.kind !== "revert") return subjects.map(refolded);
  const onlyBans = ({ targets }: Subject): boolean =>
    targets.every(({ record }) => record.adjustment && isAboutBans(record.adjustment));
  const players = subjects.filter((subject) => !onlyBans(subject)).map((subject) => subject.player);
  const others = await readSubjects(scope, { partition, players }, "everything");
  return [...subjects.filter(onlyBans).map(rebanned), ...others.map(refolded)];
}

function plannedHistory(action: BulkAction, { playerId, history, targets }: Subject): HistoryItem[] {
  const planned = targets.map(({ record }): HistoryItem => {
    const adjustment = { ...correctionFor(action, playerId, record), adjustmentId: "", reason: "" };
    return { kind: "adjustment", status: "applied", id: "", time: 0, score: undefined, extras: undefined, adjustment };
  });
  return [...history, ...planned];
}

function moveOf(
  season: LiveSeason,
  partition: number,
  { player, playerId }: Subject,
  [was, is]: ReturnType<Outlook>,
): Move | undefined {
  if (was === "overflow" || is === "overflow" || looksTheSame(season.rules, was, is)) return undefined;
  const number = player * season.partitions.length + partition;
  // A view of other nodes' partitions settles ties by the id itself.
  const tie =
    season instanceof GatheredSeason
      ? { handle: number, sortId: playerId }
      : { handle: season.indexOf(partition).handleOf(player) };
  const spot = (standing: Standing): Entry | undefined => {
    const [score, { reachedAt }] = [listedScore(standing), standing];
    return (
      score && { score, reachedAt, player: number, playerId, ...tie, segments: undefined, metadata: undefined, rank: 0 }
    );
  };
  const [before, after] = [spot(was), spot(is)];
  return (before ?? after) && { playerId, before, after };
}

function highest(view: View, moves: Move[], limit: number): Move[] {
  const peak = ({ before, after }: Move): Entry =>
    (before && after && view.compare(after, before) < 0 ? after : (before ?? after)) as Entry;
  return moves.sort((a, b) => view.compare(peak(a), peak(b))).slice(0, limit);
}

/** A new rank is the rank of that spot today, plus all who arrive above it, less all who leave from above it. */
async function rankMoves(hold: Held, listed: readonly Move[], all: readonly Move[]): Promise<void> {
  const view = await fetching(() => hold.view());
  const { columns, ties } = view.rules;
  const isAbove = (a: Entry, b: Entry): boolean =>
    (ties === "earliest" ? view.compare(a, b) : compareScores(columns, a.score, b.score)) < 0;
  const spots = listed.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  await fetching(() => setRanks(hold.view(), spots));
  const arrivals = listed.flatMap(({ after }) => after ?? []).sort((a, b) => view.compare(a, b));
  const steps = new Float64Array(arrivals.length + 1);
  const pause = hold.season.pacer.start();
  for (const [spot, change] of ties === "dense" ? await scoreShifts(hold, all) : playerShifts(all)) {
    let low = 0;
    for (let high = arrivals.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (isAbove(spot, arrivals[middle])) high = middle;
      else low = middle + 1;
    }
    steps[low] += change;
    const paused = pause();
    if (paused) await paused.then(() => fetching(() => hold.view()));
  }
  let shift = 0;
  for (const [i, arrival] of arrivals.entries()) {
    shift += steps[i];
    arrival.rank += shift;
  }
}

function* playerShifts(moves: readonly Move[]): Generator<Shift> {
  for (const { before, after } of moves) {
    if (before) yield [before, -1];
    if (after) yield [after, 1];
  }
}

/** A dense rank changes only when a score gains its first player or loses its last. */
async function scoreShifts(hold: Held, moves: readonly Move[]): Promise<Shift[]> {
  const pause = hold.season.pacer.start();
  const byScore = new Map<string, Shift>();
  for (const [spot, change] of playerShifts(moves)) {
    byScore.set(`${spot.score}`, [spot, change + (byScore.get(`${spot.score}`)?.[1] ?? 0)]);
    await pause();
  }
  const shifts: Shift[] = [];
  for (const [spot, change] of byScore.values()) {
    const held = await fetching(() => hold.view().countAtLeast(spot.score) - hold.view().countBetter(spot.score));
    shifts.push([spot, Math.sign(held + change) - Math.sign(held)]);
    await pause();
  }
  return shifts;
}
