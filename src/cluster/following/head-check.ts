import { isStored, recover } from "../../engine/commit/manifests.ts";
import type { Engine } from "../../engine/engine.ts";
import { type Head, isPartitioned, streamsOf } from "../../engine/ledger/season-log.ts";
import type { Partition } from "../../engine/seasons/partition.ts";
import type { Season } from "../../engine/seasons/season.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { sameRow } from "../../store/ledger/row-format.ts";
import type { RowId } from "../../store/store.ts";
import type { Leases } from "../leases.ts";
import { partitionSlot } from "../slots.ts";
import type { CatchUps } from "./catch-ups.ts";
import { stopAfterRestore } from "./follower.ts";

export const HEAD_CHECK_MS = 1000;
const SEASONS_PER_CHECK = 1000;

/**
 * Compares the loaded seasons with the heads of their streams, a batch at a time. This finds what the commit feed
 * cannot show: rows that have vanished, and a partition's commit whose writer died before any manifest named it.
 */
export class HeadCheck {
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #catchUps: CatchUps;
  #turn: Iterator<Season> | undefined;
  /** The partitions that differed from their stream at the last check: their record count, and since when. */
  readonly #differing = new Map<Season, Map<number, { records: number; since: number }>>();
  readonly #faulty = new Map<number, number>();

  constructor(engine: Engine, leases: Leases, catchUps: CatchUps) {
    this.#engine = engine;
    this.#leases = leases;
    this.#catchUps = catchUps;
    catchUps.setFaulty(this.#faulty);
  }

  async run(caughtUpAt: number): Promise<void> {
    const seasons = [...new Set([...this.#differing.keys(), ...this.#nextSeasons()])];
    // The positions are taken before the heads are read, since a season may move on meanwhile.
    const positions = seasons.map((season) => season.position);
    const helds = seasons.map((season) => season.held);
    const streams = seasons.flatMap((season) => streamsOf(season.entry));
    const heads = await this.#engine.context.ledger.heads(streams);
    const stored = new Map(streams.map((stream, i) => [stream, heads[i]]));
    for (const [i, season] of seasons.entries()) {
      const { stream } = season.entry;
      const { main, partitions } = positions[i];
      const head = stored.get(stream);
      if (head && head.first >= season.main.records) this.#catchUps.request(stream, caughtUpAt);
      // A stream that has been restored and has grown again is past this head, but does not follow from it.
      const overtaken = this.#catchUps.isDamaged(stream) && !(await isStored(this.#engine.context, stream, main));
      if (overtaken || !reaches(head, main)) await this.#stopUnlessDeleted(season);
      if (!isPartitioned(season.entry)) continue;
      const differs = ({ number, stream }: Partition): boolean => !sameRow(stored.get(stream), partitions[number].row);
      this.#track(season, season.disposed ? [] : helds[i].filter(differs), caughtUpAt);
    }
  }

  #nextSeasons(): Season[] {
    const seasons: Season[] = [];
    this.#turn ??= this.#engine.context.loadedSeasons.allParts();
    while (this.#turn && seasons.length < SEASONS_PER_CHECK) {
      const { done, value } = this.#turn.next();
      if (done) this.#turn = undefined;
      else seasons.push(value);
    }
    return seasons;
  }

  async #stopUnlessDeleted(season: Season): Promise<void> {
    await this.#engine.context.catalog.refresh();
    // A season that was replaced may be loaded once more, by a request that began before, and its rows are then dropped.
    if (!season.disposed && !season.entry.life.discarded)
      stopAfterRestore(this.#engine, `commits of ${season.seasonId}`);
  }

  /**
   * Marks a season as faulty if a partition differs from its stream and has not moved since the last check. A
   * difference alone means nothing, since a busy partition is often a commit ahead of the latest version.
   */
  #track(season: Season, differing: readonly Partition[], caughtUpAt: number): void {
    const before = this.#differing.get(season);
    const now = new Map<number, { records: number; since: number }>();
    let since = Infinity;
    for (const partition of differing) {
      const { number, records } = partition;
      const earlier = before?.get(number);
      const stuck = earlier?.records === records;
      now.set(number, stuck ? earlier : { records, since: caughtUpAt });
      if (!stuck) continue;
      since = Math.min(since, earlier.since);
      // If this fails, the season stays marked, and the next check tries again.
      this.#include(season, partition).catch(() => {});
    }
    if (now.size > 0) this.#differing.set(season, now);
    else this.#differing.delete(season);
    if (since < Infinity) this.#faulty.set(season.entry.stream, since);
    else this.#faulty.delete(season.entry.stream);
  }

  /** If this node writes the partition, names its unlisted commits in a new manifest. */
  async #include(season: Season, { number, stream, records }: Partition): Promise<void> {
    const { boards, context } = this.#engine;
    if (!this.#leases.holds(partitionSlot(season.entry.boardId, number))) return;
    const [stored] = await context.ledger.heads([stream]);
    if (!stored || stored.first < records) return;
    const partitionWriter = (await boards.get(boardOf(season.seasonId))).partitionWriter(number);
    await partitionWriter.exclusively(
      season.entry,
      (loaded) => recover(context, loaded, loaded.partitions[number]),
      "part",
    );
  }
}

/** Whether the stored stream ends at this head or past it. If past it, the catch-up checks the hash chain. */
function reaches(stored: RowId | undefined, head: Head): boolean {
  return sameRow(stored, head.row) || (stored !== undefined && stored.first >= head.records);
}
