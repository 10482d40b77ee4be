/**
 * A season whose partitions are on other nodes, as their holders described it at one moment. It loads nothing here, and
 * is read like a table: its views and `playerId` may miss.
 */

import { groupBy } from "../../contract/group-by.ts";
import {
  type Board,
  fetching,
  type Held,
  type Milestones,
  type Pacer,
  type Position,
  partitionStream,
  type TablePartition,
  type TablePlayer,
} from "../../engine/index.ts";
import { IdBatch, type Seed } from "../../index/players/id-batch.ts";
import type { Handle } from "../../index/players/player-layout.ts";
import { splitByPartition } from "../../index/query/merged-view.ts";
import { Miss, mapAll, type Source } from "../../index/query/miss.ts";
import type { Rankings } from "../../index/query/rankings.ts";
import { SpreadRankings } from "../../index/query/spread-rankings.ts";
import type { View } from "../../index/query/view.ts";
import type { Seating } from "../../rules/leagues/seats.ts";
import { Refusal } from "../../rules/refusal.ts";
import { NEVER } from "../../rules/scores/standing.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Column, Rules } from "../../rules/settings.ts";
import { everyPartition, type Holder, partitionTask } from "./tasks.ts";

/** What one query still needs is supplied again before each try. */
const MOST_KNOWN_PLAYERS = 10_000;
const ids = new IdBatch();

const describePartition = partitionTask("describe a partition", ({ season, partition }, _: null) => {
  const { head, newestEventAt, wideBans } = season.partitions[partition];
  return {
    life: season.entry.life,
    seating: season.seating,
    position: season.position,
    committedAt: season.versions.newestCommittedAt,
    milestones: { ...season.milestones },
    head,
    newestEventAt: newestEventAt as number | null,
    wideBans,
    playerCount: season.indexOf(partition).playerCount,
  };
});

const playersByNumber = partitionTask("players by number", (holder, players: readonly number[]) => {
  const index = holder.season.indexOf(holder.partition);
  return players.map((player) => playerAt(holder, player < index.playerCount ? index.handleOf(player) : 0));
});

const playersById = partitionTask("players by id", (holder, playerIds: readonly string[]) => {
  ids.encodeAndHash(playerIds, holder.season.seed);
  const handles = holder.season.indexOf(holder.partition).find(ids, playerIds.length);
  return Array.from(handles, (handle) => playerAt(holder, handle));
});

function playerAt({ season, partition }: Holder, handle: Handle): TablePlayer | null {
  if (handle === 0) return null;
  const { layout } = season.indexOf(partition).shape;
  const player = layout.number(handle);
  return {
    number: player * season.partitions.length + partition,
    partition,
    player,
    id: layout.id(handle),
    erased: layout.isErased(handle),
    last: layout.stamp(handle) - 1,
  };
}

type Description = Awaited<ReturnType<typeof describePartition>>;

export class GatheredSeason implements Source<number> {
  readonly board: Board;
  readonly entry: SeasonEntry;
  readonly seasonId: string;
  readonly rules: Rules;
  readonly columns: readonly Column[];
  readonly seed: Seed;
  readonly pacer: Pacer;
  /** The newest version that every holder had reached, and the season's state at it. */
  readonly version: number;
  readonly committedAt: number;
  readonly position: Position;
  readonly seating: Seating;
  /** These are the holders' own, and so may include later versions. So may a partition's `head`, unlike its `records`. */
  readonly milestones: Milestones;
  readonly partitions: readonly (TablePartition & { readonly playerCount: number })[];
  readonly playerCount: number;
  readonly newestEventAt: number;
  readonly #known = new Map<number, TablePlayer | null>();
  #rankings: Rankings | undefined;

  private constructor(board: Board, entry: SeasonEntry, described: readonly Description[]) {
    const oldest = described.reduce((a, b) => (b.position.version < a.position.version ? b : a));
    const latest = (name: keyof Milestones): number => Math.max(...described.map((one) => one.milestones[name]));
    this.board = board;
    this.entry = { ...entry, life: oldest.life };
    this.seasonId = entry.seasonId;
    this.rules = entry.rules;
    this.columns = entry.rules.columns;
    this.seed = board.entry.seed;
    this.pacer = board.context.pacer;
    this.version = oldest.position.version;
    this.committedAt = oldest.committedAt;
    this.position = oldest.position;
    this.seating = oldest.seating;
    this.milestones = {
      changed: latest("changed"),
      adjusted: latest("adjusted"),
      erased: latest("erased"),
      paused: latest("paused"),
    };
    this.partitions = described.map(({ head, newestEventAt, wideBans, playerCount }, number) => ({
      number,
      stream: partitionStream(entry, number),
      records: oldest.position.partitions[number].records,
      head,
      newestEventAt: newestEventAt ?? NEVER,
      wideBans,
      playerCount,
    }));
    this.playerCount = described.reduce((total, { playerCount }) => total + playerCount, 0);
    this.newestEventAt = Math.max(...this.partitions.map(({ newestEventAt }) => newestEventAt));
  }

  /** With everything that any node had committed before the call. It refuses unless every partition has a holder. */
  static async of(board: Board, entry: SeasonEntry): Promise<GatheredSeason> {
    const described = await everyPartition(entry, (partition) => describePartition({ board, entry }, partition, null));
    return new GatheredSeason(board, entry, described);
  }

  /** For a query that is run at once. The holders keep nothing for it, unless they must rebuild the version. */
  view(): View {
    const ask = (questions: readonly string[], keep: boolean): Promise<unknown[][]> =>
      this.board.context.spread.ask(this.board, this.entry, this.version, questions, keep);
    this.#rankings ??= new SpreadRankings(this.rules, this.seed, (questions) =>
      ask(questions, false).catch((error) => {
        if (error instanceof Refusal && error.code === "version_expired") return ask(questions, true);
        throw error;
      }),
    );
    return this.#rankings.view();
  }

  /** For long work, on any version that the season has had. */
  hold(version = this.version): Held {
    const rankings = this.board.context.spread.rankings(this.board, this.entry, version, true);
    return {
      season: this,
      view: (segment) => rankings.view(segment),
      teams: () => rankings.teams(),
      values: (name, after, limit) => rankings.values(name, after, limit),
      placeOf: (player) => rankings.placeOf(player),
      release: () => {},
    };
  }

  /** The id of the player that a record names; null if they were erased. It may miss. */
  playerId(partition: number, player: number): string | null {
    const number = player * this.partitions.length + partition;
    const found = this.#known.get(number);
    if (found === undefined) throw new Miss([{ source: this, key: number }]);
    return found && !found.erased ? found.id : null;
  }

  /** Listed or not, as they are now. An erased player is not found. */
  async players(playerIds: readonly string[]): Promise<(TablePlayer | undefined)[]> {
    const found = playerIds.map((): TablePlayer | undefined => undefined);
    const shares = splitByPartition(playerIds, this.seed, this.partitions.length);
    await everyPartition(this.entry, async (partition) => {
      const asked = shares[partition].map((i) => playerIds[i]);
      for (const [i, player] of asked.length > 0 ? (await playersById(this, partition, asked)).entries() : [])
        if (player && !player.erased) found[shares[partition][i]] = player;
    });
    return found;
  }

  /** As they are now, erased or not. */
  async numbered(numbers: readonly number[]): Promise<(TablePlayer | undefined)[]> {
    const { length } = this.partitions;
    const found = numbers.map((): TablePlayer | undefined => undefined);
    const ask = async ([partition, places]: [number, number[]]): Promise<void> => {
      const asked = places.map((i) => Math.floor(numbers[i] / length));
      for (const [i, player] of (await playersByNumber(this, partition, asked)).entries())
        found[places[i]] = player ?? undefined;
    };
    await Promise.all(
      Array.from(
        groupBy(numbers.keys(), (i) => numbers[i] % length),
        ask,
      ),
    );
    return found;
  }

  async fetch(numbers: number[]): Promise<() => void> {
    const found = await this.numbered(numbers);
    if (this.#known.size > MOST_KNOWN_PLAYERS) this.#known.clear();
    return () => {
      for (const [i, number] of numbers.entries()) this.#known.set(number, found[i] ?? null);
    };
  }
}

/** The ids of players that records name, in one round wherever the season is. Null for one who was erased. */
export async function playerIdsIn(
  season: Pick<GatheredSeason, "playerId">,
  players: readonly { readonly partition: number; readonly player: number }[],
): Promise<(string | null)[]> {
  return fetching(() => mapAll(players, ({ partition, player }) => season.playerId(partition, player)));
}
