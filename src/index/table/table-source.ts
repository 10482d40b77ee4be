/** What a table is written from: a version in this process, or one whose partitions answer from other nodes. */
import { divisionIndex } from "../../rules/leagues/seats.ts";
import type { Rules } from "../../rules/settings.ts";
import { TeamView, type ValueCount } from "../groups/group-views.ts";
import type { IndexShape } from "../index-shape.ts";
import type { LoadedRankings } from "../query/rankings.ts";
import { SeasonView, type Segment } from "../query/season-view.ts";
import type { Entry, View } from "../query/view.ts";
import { IdOrder } from "./id-order.ts";

/** A source in this process answers at once. */
export type Answer<T> = T | Promise<T>;

/** A player or a team, with all that their row holds. */
export interface TableEntry
  extends Pick<Entry, "score" | "reachedAt" | "player" | "segments" | "metadata" | "scoreVersion"> {
  /** The stand-in, if they are erased. */
  readonly id: string;
  readonly erased: boolean;
  /** Their last record. */
  readonly last: number;
  readonly seatedAt: number;
  readonly members: number;
}

export type NumberedId = readonly [player: number, id: string];

export interface RankingSource {
  readonly rules: Rules;
  /** How many players each partition has, listed or not. */
  readonly counts: readonly number[];
  /** The next entries in order, or none at the end. Each call goes on where the last ended. */
  listed(from: number, count: number): Answer<TableEntry[]>;
  /** Players who exist and are not listed. They keep only their ids and their segments. */
  unlisted(players: readonly number[]): Answer<TableEntry[]>;
  /** Everyone in the byte order of their ids. A page may be empty. */
  ids(count: number): Iterable<Answer<NumberedId[]>>;
}

export interface TableSource {
  readonly players: RankingSource;
  readonly teams?: RankingSource;
  values(name: string, after: string, limit: number): Answer<ValueCount[]>;
  members(segment: Segment, from: number, count: number): Answer<Entry[]>;
}

/** `playerCounts` leaves out those who joined each partition after so many. None of them may be listed. */
export function loadedSource(rankings: LoadedRankings, playerCounts?: readonly number[]): TableSource {
  const { shapes, addresses } = rankings;
  const [{ teamShape }] = shapes;
  const parts = shapes.map((shape, i) => new SeasonView(shape, addresses[i]));
  const teams = teamShape && new TeamView(shapes[0], addresses[0]);
  return {
    players: new LoadedRanking(shapes, addresses, parts, rankings.view(), playerCounts),
    teams: teamShape && teams && new LoadedRanking([teamShape], [], [teams], teams),
    values: (name, after, limit) => rankings.values(name, after, limit),
    members: (segment, from, count) => rankings.view(segment).slice(from, count),
  };
}

class LoadedRanking implements RankingSource {
  readonly rules: Rules;
  readonly counts: readonly number[];
  readonly #shapes: readonly IndexShape[];
  readonly #addresses: readonly number[];
  readonly #parts: readonly SeasonView[];
  readonly #whole: View;

  constructor(
    shapes: readonly IndexShape[],
    addresses: readonly number[],
    parts: readonly SeasonView[],
    whole: View,
    counts: readonly number[] = parts.map((part) => part.playerCount),
  ) {
    this.rules = shapes[0].rules;
    this.counts = counts;
    this.#shapes = shapes;
    this.#addresses = addresses;
    this.#parts = parts;
    this.#whole = whole;
  }

  listed(from: number, count: number): TableEntry[] {
    return this.#whole.slice(from, count).map((entry) => this.#described(entry));
  }

  unlisted(players: readonly number[]): TableEntry[] {
    const { rules } = this;
    const { length } = this.#parts;
    return players.map((player) => {
      const [shape, part] = [this.#shapes[player % length], this.#parts[player % length]];
      const { layout } = shape;
      const handle = part.handleOf(Math.floor(player / length));
      const values = shape.valuesAt(this.#addresses[player % length]);
      const { memberships } = layout.standing(layout.cellAt(handle, part.records), values);
      return this.#described({
        score: rules.columns.map(() => 0),
        reachedAt: 0,
        player,
        playerId: layout.isErased(handle) ? null : layout.id(handle),
        segments: Object.fromEntries(rules.segments.map((name, i) => [name, memberships[i]?.value ?? ""])),
        metadata: undefined,
        handle,
        rank: 0,
      });
    });
  }

  *ids(count: number): Generator<NumberedId[]> {
    const [{ layout }] = this.#shapes;
    const order = new IdOrder(layout);
    for (const _ of order.sort(this.#parts, this.counts)) yield [];
    for (let hasMore = true; hasMore; ) {
      const page: NumberedId[] = [];
      hasMore = order.take(count, (partition, handle) =>
        page.push([layout.number(handle) * this.#parts.length + partition, layout.id(handle)]),
      );
      yield page;
    }
  }

  #described(entry: Entry): TableEntry {
    const { score, reachedAt, player, playerId, handle, segments, metadata, scoreVersion } = entry;
    const [{ layout, rules }] = this.#shapes;
    const teams = this.#whole instanceof TeamView ? this.#whole : undefined;
    const cell = layout.cellAt(handle, this.#parts[player % this.#parts.length].records);
    return {
      score,
      reachedAt,
      player,
      segments,
      metadata,
      scoreVersion,
      id: playerId ?? layout.id(handle),
      erased: playerId === null,
      last: teams ? 0 : layout.stamp(cell) - 1,
      seatedAt: rules.league && !teams ? layout.shortNamedAt(cell, divisionIndex(rules)) : 0,
      members: teams?.membersOf(entry) ?? 0,
    };
  }
}
