/** The rows of a frozen season's table, merged from the holders of its partitions. It keeps a page of each partition. */

import { type Board, type Engine, fetching, type Hold, loadedOrigin, type TableOrigin } from "../../engine/index.ts";
import { byBytes } from "../../index/groups/group-views.ts";
import { LoadedRankings } from "../../index/query/rankings.ts";
import { loadedSource, type NumberedId, type RankingSource, type TableEntry } from "../../index/table/table-source.ts";
import { Refusal } from "../../rules/refusal.ts";
import { compareScores } from "../../rules/scores/score.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Rules } from "../../rules/settings.ts";
import { takeInOrder } from "../standings/standings.ts";
import { GatheredSeason } from "./gathered-season.ts";
import { isDivided } from "./live-season.ts";
import { everyPartition, type Holder, keptAt, partitionTask } from "./tasks.ts";

const ROWS_PER_PAGE = 1024;

/** One partition at the table's version. */
interface Pin {
  readonly version: number;
  readonly records: number;
  readonly players: number;
}

/** A listing of ids that a holder has begun. */
interface IdListing {
  readonly pages: Iterator<NumberedId[]>;
  next: number;
}

const listingsOf = new WeakMap<Hold, IdListing>();

async function open(holder: Holder, { version, records, players }: Pin): Promise<[Hold, RankingSource]> {
  const { partition } = holder;
  const hold = await keptAt(holder, version);
  // A row names its player's last record, so a later version with the same standings will not do.
  if (hold.part(partition).records !== records)
    throw new Refusal("unavailable", `${hold.season.seasonId} changed while its table was being made`);
  const rankings = new LoadedRankings([hold.season.indexOf(partition).shape], [hold.version.addresses[partition]]);
  return [hold, loadedSource(rankings, [players]).players];
}

const listedRows = partitionTask("listed rows", async (holder, { from, ...pin }: Pin & { from: number }) =>
  (await open(holder, pin))[1].listed(from, ROWS_PER_PAGE),
);

const unlistedRows = partitionTask("unlisted rows", async (holder, { asked, ...pin }: Pin & { asked: number[] }) =>
  (await open(holder, pin))[1].unlisted(asked),
);

/** Sorting the ids takes a while, so the holder goes on with its listing if that is where the asker is. */
const sortedIds = partitionTask("sorted ids", async (holder, { from, ...pin }: Pin & { from: number }) => {
  const [hold, source] = await open(holder, pin);
  const begun = listingsOf.get(hold);
  listingsOf.delete(hold);
  const listing =
    begun?.next === from
      ? begun
      : { pages: source.ids(ROWS_PER_PAGE)[Symbol.iterator]() as IdListing["pages"], next: 0 };
  for (const pause = hold.season.pacer.start(); ; await pause()) {
    // Keeps the version, or refuses if it could not be kept.
    await keptAt(holder, pin.version);
    hold.part(holder.partition);
    const { done, value: page } = listing.pages.next();
    if (done) return [];
    listing.next += page.length;
    if (listing.next <= from) continue;
    listingsOf.set(hold, listing);
    return page;
  }
});

/** A season's newest version, wherever its partitions are. */
export async function tableOrigin(engine: Engine, board: Board, entry: SeasonEntry): Promise<TableOrigin> {
  if (isDivided(engine, entry)) return gatheredOrigin(await GatheredSeason.of(board, entry));
  return loadedOrigin(engine.context, await board.load(entry));
}

function gatheredOrigin(season: GatheredSeason): TableOrigin {
  const { entry, version, committedAt, seating, milestones, position, partitions } = season;
  const held = season.hold();
  return {
    state: { entry, version, committedAt, seating, milestones, main: position.main, partitions },
    source: (counts) => ({
      players: new GatheredRanking(season, counts),
      values: (name, after, limit) => fetching(() => held.values(name, after, limit)),
      members: (segment, from, count) => fetching(() => held.view(segment).slice(from, count)),
    }),
    // Each answer of a holder is checked by itself, and an erasure voids the table in the store.
    isSound: () => true,
    release: held.release,
  };
}

class GatheredRanking implements RankingSource {
  readonly rules: Rules;
  readonly counts: readonly number[];
  readonly #season: GatheredSeason;
  readonly #listed: Merge<TableEntry>;

  constructor(season: GatheredSeason, counts: readonly number[]) {
    const { columns, ties } = season.rules;
    this.rules = season.rules;
    this.counts = counts;
    this.#season = season;
    this.#listed = new Merge(
      counts.length,
      async (partition, from) =>
        this.#numbered(partition, await listedRows(season, partition, { ...this.#pin(partition), from })),
      (a, b) =>
        compareScores(columns, a.score, b.score) ||
        (ties === "earliest" ? a.reachedAt - b.reachedAt : 0) ||
        byBytes(a.id, b.id),
    );
  }

  listed(): Promise<TableEntry[]> {
    return this.#listed.next();
  }

  async unlisted(players: readonly number[]): Promise<TableEntry[]> {
    const { length } = this.counts;
    const shares = await everyPartition(this.#season.entry, async (partition) => {
      const asked = players.flatMap((player) => (player % length === partition ? Math.floor(player / length) : []));
      if (asked.length === 0) return [];
      return this.#numbered(partition, await unlistedRows(this.#season, partition, { ...this.#pin(partition), asked }));
    });
    return shares.flat().sort((a, b) => a.player - b.player);
  }

  *ids(): Generator<Promise<NumberedId[]>> {
    const { length } = this.counts;
    const read = async (partition: number, from: number): Promise<NumberedId[]> => {
      const page: NumberedId[] = await sortedIds(this.#season, partition, { ...this.#pin(partition), from });
      return page.map(([player, id]) => [player * length + partition, id]);
    };
    const merge = new Merge(length, read, (a, b) => byBytes(a[1], b[1]));
    while (!merge.isDone) yield merge.next();
  }

  #pin(partition: number): Pin {
    const { version, partitions } = this.#season;
    return { version, records: partitions[partition].records, players: this.counts[partition] };
  }

  #numbered(partition: number, entries: readonly TableEntry[]): TableEntry[] {
    return entries.map((entry) => ({ ...entry, player: entry.player * this.counts.length + partition }));
  }
}

/** Merges the partitions' sorted lists. `read` gives a page from a position, and nothing at the end. */
class Merge<T> {
  readonly #read: (partition: number, from: number) => Promise<T[]>;
  readonly #compare: (a: T, b: T) => number;
  #lists: { readonly partition: number; from: number; page: T[] }[];

  constructor(count: number, read: (partition: number, from: number) => Promise<T[]>, compare: (a: T, b: T) => number) {
    this.#read = read;
    this.#compare = compare;
    this.#lists = Array.from({ length: count }, (_, partition) => ({ partition, from: 0, page: [] }));
  }

  get isDone(): boolean {
    return this.#lists.length === 0;
  }

  /** At least one item, unless all have been given. */
  async next(): Promise<T[]> {
    const emptied = this.#lists.filter(({ page }) => page.length === 0);
    const refill = async (list: (typeof emptied)[number]): Promise<void> => {
      list.page = await this.#read(list.partition, list.from);
      list.from += list.page.length;
    };
    await Promise.all(emptied.map(refill));
    this.#lists = this.#lists.filter(({ page }) => page.length > 0);
    return takeInOrder(
      this.#lists.map(({ page }) => page),
      this.#compare,
    );
  }
}
