/** One version of a season, as its table is written from it or compared with it. */
import { LoadedRankings } from "../../index/query/rankings.ts";
import { loadedSource, type TableSource } from "../../index/table/table-source.ts";
import type { Seating } from "../../rules/leagues/seats.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import type { Head } from "../ledger/season-log.ts";
import type { Milestones, Season } from "../seasons/season.ts";
import type { TablePartition } from "./season-table.ts";

export interface TableOrigin {
  readonly state: {
    readonly entry: SeasonEntry;
    readonly version: number;
    readonly committedAt: number;
    readonly seating: Seating;
    readonly milestones: Milestones;
    readonly main: Head;
    readonly partitions: readonly (TablePartition & { readonly playerCount: number })[];
  };
  /** With only so many of each partition's players. */
  source(playerCounts: readonly number[]): TableSource;
  /** Call it after each await. False once an erasure has changed the version; it refuses if that could not be kept. */
  isSound(): boolean;
  release(): void;
}

/** The newest version in the ledger. */
export async function loadedOrigin({ store }: Context, season: Season): Promise<TableOrigin> {
  if (store.shared) await catchUp(store.ledger, season);
  const shapes = season.partitions.map(({ index }) => index.shape);
  const hold = season.hold();
  const milestones = { ...season.milestones };
  const partitions = season.partitions.map(({ number, stream, records, head, newestEventAt, wideBans, index }) => {
    return { number, stream, records, head, newestEventAt, wideBans, playerCount: index.playerCount };
  });
  const { number: version, committedAt, addresses } = hold.version;
  const { entry, seating } = season;
  return {
    state: { entry, version, committedAt, seating, milestones, main: season.main.head, partitions },
    source: (playerCounts) => loadedSource(new LoadedRankings(shapes, addresses), playerCounts),
    isSound: () => hold.view() && season.milestones.erased === milestones.erased,
    release: hold.release,
  };
}
