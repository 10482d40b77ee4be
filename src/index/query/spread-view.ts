/**
 * A ranking whose partitions answer from other nodes. Counts add up and lists merge, as in merged-view.ts, but here each
 * step is a round trip, so a list starts from a cut that is already known where it can: the top, the end, or an entry
 * whose position was asked for.
 */
import { compareScores, type Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import { byBytes } from "../groups/group-views.ts";
import type { Seed } from "../players/id-batch.ts";
import { type Cut, narrowCut, sum } from "../set/cuts.ts";
import { splitByPartition } from "./merged-view.ts";
import { mapAll } from "./miss.ts";
import type { Calls, Key, RankingName, SentEntry } from "./part-answers.ts";
import type { Seat, Segment } from "./season-view.ts";
import type { Entry, Place, Teams, View } from "./view.ts";

/** What is kept of one ranking at one version, for every read of it. */
export interface KnownRanking {
  /** By partition. */
  readonly totals: Cut;
  readonly tag: number;
  readonly committedAt: number;
  /** Its first entries, once they have been read. */
  top: readonly SpreadEntry[];
}

/** Its `handle` is the player's number in the season. */
interface SpreadEntry extends Entry {
  readonly sortId: string;
  readonly teamMembers: number | undefined;
}

/** What a view needs of its version. */
interface Asker {
  readonly rules: Rules;
  readonly seed: Seed;
  view(segment?: Segment): View;
  answers<Name extends keyof Calls>(
    partition: number | undefined,
    ...question: [ranking: RankingName, call: Name, ...Parameters<Calls[Name]>]
  ): ReturnType<Calls[Name]>[];
}

/** A page that ends within this many entries of the start reads all of them, and they are kept. */
const LEAST_TOP = 100;
const MOST_TOP = 1000;
/** Reading this many entries more is quicker than another step of the search for a cut. */
const SLACK = 100;
const MOST_CUTS = 4;

export class SpreadView implements Teams {
  readonly rules: Rules;
  readonly total: number;
  readonly known: KnownRanking;
  readonly #asker: Asker;
  readonly #ranking: RankingName;
  readonly #cuts: Cut[] = [];
  /** The last players that were found. A query asks for them again each time that it is run. */
  #found: { readonly playerIds: readonly string[]; readonly entries: readonly (Entry | undefined)[] } | undefined;

  constructor(asker: Asker, ranking: RankingName, known: KnownRanking) {
    this.rules = ranking === "teams" ? { ...asker.rules, segments: [], teams: undefined } : asker.rules;
    this.total = sum(known.totals);
    this.known = known;
    this.#asker = asker;
    this.#ranking = ranking;
  }

  find(playerIds: readonly string[]): (Entry | undefined)[] {
    const last = this.#found;
    if (last?.playerIds.length === playerIds.length && last.playerIds.every((id, i) => id === playerIds[i]))
      return [...last.entries];
    const entries = playerIds.map((): Entry | undefined => undefined);
    mapAll(splitByPartition(playerIds, this.#asker.seed, this.rules.partitions), (indexes, partition) => {
      if (indexes.length === 0) return;
      const asked = indexes.map((index) => playerIds[index]);
      const [found] = this.#asker.answers(partition, this.#ranking, "find", asked);
      for (const [i, sent] of found.entries()) if (sent) entries[indexes[i]] = this.#entry(sent, partition);
    });
    this.#found = { playerIds: [...playerIds], entries };
    return [...entries];
  }

  slice(from: number, count: number): Entry[] {
    const { known } = this;
    const end = Math.min(this.total, from + count);
    if (from >= end) return [];
    if (end > known.top.length && from < LEAST_TOP && end <= MOST_TOP)
      known.top = this.#after(this.#start, Math.min(this.total, Math.max(end, LEAST_TOP)));
    if (end <= known.top.length) return known.top.slice(from, end).map((entry) => ({ ...entry }));
    if (known.totals.length === 1) return this.#after([from], end - from);

    const cut = this.#cutNear(from, end - from);
    const at = sum(cut);
    const sides = [() => this.#before(cut, Math.max(0, at - from)), () => this.#after(cut, Math.max(0, end - at))];
    const [before, after] = mapAll(sides, (read) => read());
    // A caller that reads page after page goes on from here.
    if (after.length > 0) {
      const next = [...cut];
      for (const { player } of after) next[player % next.length]++;
      this.#remember(next);
    }
    const first = at - before.length;
    return [...before, ...after].slice(from - first, end - first);
  }

  positionOf(entry: Entry): number {
    return this.#positionOf(this.#keyOf(entry));
  }

  around(place: Place): { before: number; through: number } | undefined {
    const { partitions } = this.rules;
    if (!Number.isInteger(place.player) || place.player < 0) return undefined;
    const own = { score: place.score, reachedAt: place.reachedAt, player: Math.floor(place.player / partitions) };
    const [spot] = this.#asker.answers(place.player % partitions, this.#ranking, "spot", own);
    if (!spot) return undefined;
    const before = this.#positionOf(spot[0]);
    return { before, through: spot[1] ? before + 1 : before };
  }

  countAbove(entries: readonly Entry[]): number[] {
    const byScore = this.rules.ties !== "earliest";
    const { top } = this.known;
    const placeInTop = (entry: Entry): number =>
      top.findIndex((other) =>
        byScore ? compareScores(this.rules.columns, other.score, entry.score) === 0 : other.handle === entry.handle,
      );
    if (entries.every((entry) => placeInTop(entry) >= 0)) return entries.map(placeInTop);
    const keys = entries.map((entry): Key => (byScore ? [entry.score, 0, "", 0] : this.#keyOf(entry)));
    const above = entries.map(() => 0);
    for (const counts of this.#all("countAbove", keys)) for (let i = 0; i < counts.length; i++) above[i] += counts[i];
    return above;
  }

  countBetter(score: Score): number {
    return sum(this.#all("counts", score).map(([better]) => better));
  }

  countAtLeast(score: Score): number {
    return sum(this.#all("counts", score).map(([, atLeast]) => atLeast));
  }

  /** A dense board has one partition. */
  countBetterScores(score: Score): number {
    const [best] = this.known.top;
    return best && compareScores(this.rules.columns, score, best.score) === 0 ? 0 : this.#all("counts", score)[0][2];
  }

  scoreOfDenseRank(rank: number): Score | undefined {
    return this.#all("scoreOfDenseRank", rank)[0] ?? undefined;
  }

  compare(a: Entry, b: Entry): number {
    return (
      compareScores(this.rules.columns, a.score, b.score) ||
      (this.rules.ties === "earliest" ? a.reachedAt - b.reachedAt : 0) ||
      byBytes((a as SpreadEntry).sortId, (b as SpreadEntry).sortId) ||
      a.player - b.player
    );
  }

  membersOf(team: Entry): number {
    return (team as SpreadEntry).teamMembers as number;
  }

  /** In a league, which has one partition: a player's division and cohort, ranked or not. */
  seatOf(playerId: string): Seat | undefined {
    return this.#all("seatOf", playerId)[0] ?? undefined;
  }

  /** A segment at the same version. */
  within(segment: Segment): View {
    return this.#asker.view(segment);
  }

  get #start(): Cut {
    return this.known.totals.map(() => 0);
  }

  #all<Name extends keyof Calls>(call: Name, ...given: Parameters<Calls[Name]>): ReturnType<Calls[Name]>[] {
    return this.#asker.answers(undefined, this.#ranking, call, ...given);
  }

  #positionOf(key: Key): number {
    const cut = this.#all("positionOf", key);
    this.#remember(cut);
    return sum(cut);
  }

  #remember(cut: Cut): void {
    if (this.#cuts.some((known) => sum(known) === sum(cut))) return;
    if (this.#cuts.push(cut) > MOST_CUTS) this.#cuts.shift();
  }

  #cutNear(position: number, count: number): Cut {
    const { totals } = this.known;
    const distance = (cut: Cut): number => Math.abs(sum(cut) - position);
    const nearest = [this.#start, totals, ...this.#cuts].reduce((a, b) => (distance(b) < distance(a) ? b : a));
    if (distance(nearest) <= count + SLACK) return nearest;
    return narrowCut([this.#start, totals], position, SLACK, (partition, index) => {
      const runs = totals.map((_, i) => [index, i === partition ? 1 : 0] as const);
      const [[[score, reachedAt, id, player]]] = this.#asker.answers(partition, this.#ranking, "slice", runs);
      return this.#all("positionOf", [score, reachedAt, id, player]);
    })[0];
  }

  #after(cut: Cut, count: number): SpreadEntry[] {
    return this.#walk(cut, count, 1);
  }

  #before(cut: Cut, count: number): SpreadEntry[] {
    return this.#walk(cut, count, -1).reverse();
  }

  /**
   * The next `count` entries from a cut, forwards or backwards, the nearest first. Players are spread evenly, so each
   * partition is first asked for a little over its share. If one of them has given all of that, all are asked for `count`.
   */
  #walk(cut: Cut, count: number, direction: 1 | -1): SpreadEntry[] {
    if (count === 0) return [];
    const left = cut.map((at, i) => (direction > 0 ? this.known.totals[i] - at : at));
    const share = count / cut.length;
    for (let most = Math.min(count, Math.ceil(share + 4 * Math.sqrt(share)) + 2); ; most = count) {
      const lengths = left.map((length) => Math.min(length, most));
      const runs = lengths.map((length, i) => [direction > 0 ? cut[i] : cut[i] - length, length] as const);
      const lists = this.#all("slice", runs).map((list, i) => list.map((sent) => this.#entry(sent, i)));
      const merged = lists.length === 1 ? lists[0] : lists.flat().sort((a, b) => this.compare(a, b));
      const entries = (direction > 0 ? merged : merged.toReversed()).slice(0, count);
      const last = entries[count - 1];
      const mayLack = (list: readonly Entry[], i: number): boolean =>
        lengths[i] < left[i] && direction * this.compare(list[direction > 0 ? list.length - 1 : 0], last) < 0;
      if (most === count || (last && !lists.some(mayLack))) return entries;
    }
  }

  #keyOf(entry: Entry): Key {
    const { score, reachedAt, sortId, player } = entry as SpreadEntry;
    return [score, reachedAt, sortId, Math.floor(player / this.rules.partitions)];
  }

  #entry(sent: SentEntry, partition: number): SpreadEntry {
    const player = sent[3] * this.rules.partitions + partition;
    return {
      score: sent[0],
      reachedAt: sent[1],
      player,
      playerId: sent[4] ? null : sent[2],
      segments: sent[5] ?? undefined,
      metadata: sent[6] ?? undefined,
      scoreVersion: sent[7] ?? undefined,
      handle: player,
      rank: 0,
      sortId: sent[2],
      teamMembers: sent[8],
    };
  }
}
