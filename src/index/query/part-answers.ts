/**
 * What a node asks of the partitions that another holds, and how that one answers from its index. Everything here goes
 * through JSON. A handle means nothing on another node, so a player is named by their id and their number.
 */
import { Arena } from "../../memory/arena.ts";
import type { Pool } from "../../memory/pool.ts";
import type { Address } from "../../memory/slabs.ts";
import type { Segments } from "../../rules/scores/commands.ts";
import type { Score } from "../../rules/scores/score.ts";
import { TeamView, type ValueCount, valuePage } from "../groups/group-views.ts";
import type { IndexShape } from "../index-shape.ts";
import { IdBatch } from "../players/id-batch.ts";
import { countAboveIn } from "./merged-view.ts";
import { LoadedRankings } from "./rankings.ts";
import { SeasonView, type Seat, type Segment } from "./season-view.ts";
import type { Entry, Place } from "./view.ts";

/** A spot in the order. `id` settles ties, and is a stand-in for an erased player. `player` is their number in their partition. */
export type Key = readonly [score: Score, reachedAt: number, id: string, player: number];

export type SentEntry = readonly [
  ...Key,
  isErased: 0 | 1,
  segments?: Segments | null,
  metadata?: string | null,
  scoreVersion?: number | null,
  teamMembers?: number,
];

/** Each kind of question, with what it takes and what one partition answers. */
export interface Calls {
  total(): [total: number, tag: number, committedAt: number];
  find(playerIds: readonly string[]): (SentEntry | null)[];
  /** `runs` has a run for every partition of the season. */
  slice(runs: readonly (readonly [from: number, count: number])[]): SentEntry[];
  positionOf(key: Key): number;
  /** The first partition that a node answers for has the sum over all of them, and the others have no counts. */
  countAbove(keys: readonly Key[]): number[];
  /** The last is 0 unless ties are dense. */
  counts(score: Score): [better: number, atLeast: number, betterScores: number];
  scoreOfDenseRank(rank: number): Score | null;
  spot(place: Place): [key: Key, isListedThere: boolean] | null;
  placeOf(player: number): Place | null;
  seatOf(playerId: string): Seat | null;
  values(name: string, after: string, limit: number): ValueCount[];
}

/** The players, one segment of them, or the teams. */
export type RankingName = Segment | "players" | "teams";

export type Question = {
  [Name in keyof Calls]: readonly [ranking: RankingName, call: Name, ...Parameters<Calls[Name]>];
}[keyof Calls];

/** Some of the partitions of one version. */
export interface Parts {
  readonly pool: Pool;
  readonly tag: number;
  readonly committedAt: number;
  readonly parts: readonly { readonly partition: number; readonly shape: IndexShape; readonly address: Address }[];
}

const probedIds = new IdBatch();

/** Gives each part's answer. For the writing thread only. */
export function answerQuestion(question: Question, { pool, tag, committedAt, parts }: Parts): unknown[] {
  const [ranking] = question;
  const views = parts.map(({ shape, address }) =>
    ranking === "teams"
      ? new TeamView(shape, address)
      : new SeasonView(shape, address, ranking === "players" ? undefined : ranking),
  );
  const shape = (ranking === "teams" && parts[0].shape.teamShape) || parts[0].shape;
  const send = (view: SeasonView, entry: Entry): SentEntry => sentEntry(shape, view, entry);
  switch (question[1]) {
    case "total":
      return views.map((view) => [view.total, tag, committedAt]);
    case "find":
      return views.map((view) => view.find(question[2]).map((entry) => (entry ? send(view, entry) : null)));
    case "slice":
      return views.map((view, i) => view.slice(...question[2][parts[i].partition]).map((entry) => send(view, entry)));
    case "positionOf":
      return withProbes(pool, shape, [question[2]], ([probe]) => views.map((view) => view.positionOf(probe)));
    case "countAbove":
      return withProbes(pool, shape, question[2], (probes) =>
        views.map((_, i) => (i > 0 ? [] : countAboveIn(views, probes))),
      );
    case "counts":
      return views.map((view) => [
        view.countBetter(question[2]),
        view.countAtLeast(question[2]),
        view.rules.ties === "dense" && question[2].length === view.rules.columns.length
          ? view.countBetterScores(question[2])
          : 0,
      ]);
    case "scoreOfDenseRank":
      return views.map((view) => view.scoreOfDenseRank(question[2]) ?? null);
    case "spot":
      return views.map((view) => spotIn(shape, view, question[2]));
    case "placeOf":
      return parts.map((part) => new LoadedRankings([part.shape], [part.address]).placeOf(question[2]) ?? null);
    case "seatOf":
      return views.map((view) => view.seatOf(question[2]) ?? null);
    case "values":
      return parts.map((part) => valuePage([part.shape], [part.address], question[2], question[3], question[4]));
  }
}

function sentEntry({ layout }: IndexShape, view: SeasonView, entry: Entry): SentEntry {
  const { score, reachedAt, playerId, player, segments, metadata, scoreVersion } = entry;
  const [id, isErased] = playerId === null ? [layout.id(entry.handle), 1 as const] : [playerId, 0 as const];
  if (view instanceof TeamView)
    return [score, reachedAt, id, player, isErased, null, null, null, view.membersOf(entry)];
  if (!segments && metadata === undefined && scoreVersion === undefined)
    return [score, reachedAt, id, player, isErased];
  return [score, reachedAt, id, player, isErased, segments ?? null, metadata ?? null, scoreVersion ?? null];
}

function spotIn({ layout }: IndexShape, view: SeasonView, place: Place): ReturnType<Calls["spot"]> {
  const around = view.around(place);
  if (!around) return null;
  const id = layout.id(view.handleOf(place.player));
  return [[place.score, place.reachedAt, id, place.player], around.through > around.before];
}

/** The index compares ids through their players' blocks, so each key that has an id gets a block for the time of the search. */
export function withProbes<T>(
  pool: Pool,
  { layout }: IndexShape,
  keys: readonly Key[],
  search: (probes: Entry[]) => T,
): T {
  const arena = new Arena(pool, 0, 0);
  probedIds.encode(keys.map((key) => key[2]));
  const probes = keys.map(([score, reachedAt, id, player], i) => ({
    score,
    reachedAt,
    player,
    playerId: null,
    segments: undefined,
    metadata: undefined,
    handle: id === "" ? 0 : layout.create(arena, player, probedIds, i),
    rank: 0,
  }));
  try {
    return search(probes);
  } finally {
    for (const { handle } of probes) if (handle !== 0) arena.free(handle);
  }
}
