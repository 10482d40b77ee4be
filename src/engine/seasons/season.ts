import { TeamView, valuePage } from "../../index/groups/group-views.ts";
import type { IndexShape } from "../../index/index-shape.ts";
import type { IndexWriter } from "../../index/index-writer.ts";
import type { Seed } from "../../index/players/id-batch.ts";
import { viewOf } from "../../index/query/merged-view.ts";
import { LoadedRankings } from "../../index/query/rankings.ts";
import type { Segment } from "../../index/query/season-view.ts";
import type { View } from "../../index/query/view.ts";
import { SeasonIndex } from "../../index/season-index.ts";
import type { IndexLimits } from "../../index/set/range.ts";
import type { Pool } from "../../memory/pool.ts";
import { NO_SEATING, type Seating } from "../../rules/leagues/seats.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonRef } from "../../rules/scores/commands.ts";
import {
  awaitsPlacing,
  lifecycleAfter,
  NEW_LIFECYCLE,
  type Note,
  type SeasonEntry,
} from "../../rules/seasons/lifecycle.ts";
import type { Column, Rules } from "../../rules/settings.ts";
import { tagOf } from "../../store/ledger/row-format.ts";
import { LastEvents } from "../duplicates/last-events.ts";
import { segmentCorrection } from "../ledger/misread-segments.ts";
import { isPartitioned, type Position, partitionStream, type SeasonCommit } from "../ledger/season-log.ts";
import type { Pacer } from "../pacer.ts";
import type { SeasonDescription } from "../publish/notices.ts";
import type { Publisher } from "../publish/publisher.ts";
import { type Version, Versions } from "../publish/versions.ts";
import type { Held } from "./held.ts";
import type { MemoryAccounting } from "./memory-accounting.ts";
import { Partition, StreamProgress } from "./partition.ts";

/** What every index of one engine shares. */
export interface IndexHome {
  readonly pool: Pool;
  readonly publisher: Publisher;
  readonly accounting: MemoryAccounting<Season>;
  readonly limits: IndexLimits;
  readonly pacer: Pacer;
  /** Stops the process: an index that is serving has broken one of its invariants. */
  crash(error: unknown): void;
}

/** The last version at which each of these happened, or 0. */
export interface Milestones {
  changed: number;
  adjusted: number;
  erased: number;
  /** 0 again once writers may go on. */
  paused: number;
}

/** A version that stays readable on the engine's thread, across awaits, until it is released. */
export interface Hold extends Held {
  readonly season: Season;
  readonly version: Version;
  /** Call it again after each await: it refuses if the hold had to be broken. */
  view(segment?: Segment): View;
  teams(): TeamView;
}

/** A season in memory. Writer, follower, restart and audit all move it forward through `apply`. */
export class Season implements SeasonRef {
  readonly seasonId: string;
  readonly rules: Rules;
  readonly columns: readonly Column[];
  readonly seed: Seed;
  readonly partitions: readonly Partition[];
  /** The season's own stream. Without partitions, it is the one partition. */
  readonly main: StreamProgress;
  readonly versions: Versions;
  readonly milestones: Milestones = { changed: 0, adjusted: 0, erased: 0, paused: 0 };
  /** Records by status, since it began to serve. */
  readonly outcomes: Record<string, number> = {};
  entry: SeasonEntry;
  seating: Seating = NO_SEATING;
  /** False while it is being loaded, and for a copy that is rebuilt in isolation. */
  serving = false;
  disposed = false;
  behindSince: number | undefined;
  /** How many records its newest checkpoint covers. */
  checkpointed = 0;
  /** The newest wide ban that its writers are known to have taken into account. */
  settled = 0;
  usedAt = 0;
  /** Its shares of the totals in `MemoryAccounting`. */
  countedBytes = 0;
  countedHeapBytes = 0;
  /** Hears of each version as it is applied. */
  onApply: ((commit: SeasonCommit) => void) | undefined;
  readonly #home: IndexHome;

  /** It starts empty, whatever the entry says of its life. */
  constructor(home: IndexHome, entry: SeasonEntry, seed: Seed) {
    this.#home = home;
    this.entry = entry.life === NEW_LIFECYCLE ? entry : { ...entry, life: NEW_LIFECYCLE };
    this.seasonId = entry.seasonId;
    this.rules = entry.rules;
    this.columns = entry.rules.columns;
    this.seed = seed;
    this.versions = new Versions(entry.stream);
    const shape = { rules: entry.rules, seed, limits: home.limits };
    this.partitions = Array.from(
      { length: entry.rules.partitions },
      (_, number) =>
        new Partition(
          number,
          partitionStream(entry, number),
          new SeasonIndex(home.pool, shape),
          new LastEvents(home.pool),
        ),
    );
    this.main = isPartitioned(entry) ? new StreamProgress(entry.stream) : this.partitions[0];
    this.publish(0, entry.openedAt);
  }

  get pacer(): Pacer {
    return this.#home.pacer;
  }

  get version(): number {
    return this.versions.newestNumber;
  }

  get position(): Position {
    return {
      version: this.version,
      main: this.main.head,
      partitions: this.partitions.map((partition) => partition.head),
    };
  }

  get records(): number {
    return this.partitions.reduce((total, partition) => total + partition.records, 0);
  }

  /** Everyone with a record, ranked or not. */
  get playerCount(): number {
    return this.partitions.reduce((total, partition) => total + partition.index.playerCount, 0);
  }

  get newestEventAt(): number {
    return Math.max(...this.partitions.map((partition) => partition.newestEventAt));
  }

  get memoryBytes(): number {
    return this.partitions.reduce((total, partition) => total + partition.index.bytes + partition.lastEvents.bytes, 0);
  }

  /** Applies the next version. One that has been applied already, by another route, is passed over. */
  apply(commit: SeasonCommit): void {
    if (commit.main.version <= this.version) return;
    this.#refuseIfDisposed();
    try {
      this.#apply(commit);
      this.onApply?.(commit);
    } catch (error) {
      if (this.serving) this.#home.crash(error);
      throw error;
    }
  }

  #apply({ main, batches }: SeasonCommit): void {
    if (main.version !== this.version + 1) throw new Error(`${this.seasonId} cannot skip to version ${main.version}`);
    const before = this.entry.life;
    const writers = this.edit();
    for (const { partition, commit } of batches) {
      const target = this.partitions[partition];
      writers[partition].apply(commit.records, commit.first, segmentCorrection(target.index.shape, commit));
      target.advance(commit);
      this.#count(commit.records, main.version);
    }
    if (isPartitioned(this.entry)) this.main.head = main.head;
    if (main.note?.type === "seating") this.#takeSeating(main.note);
    else if (main.note) {
      if (main.note.type !== "manifest") this.milestones.paused = main.note.type === "pause" ? main.version : 0;
      const life = lifecycleAfter(before, main.note, main.committedAt);
      if (life !== before) this.entry = { ...this.entry, life };
    }
    if (before !== this.entry.life) this.redescribe();
    this.publish(main.version, main.committedAt, writers);
  }

  #takeSeating({ type: _, ...changes }: Note & { type: "seating" }): void {
    this.seating = { ...this.seating, ...changes };
    if (changes.placed || changes.placings || changes.pastSeasons) this.redescribe();
  }

  /** A writer for each partition. What they change must be published before the next await. */
  edit(): IndexWriter[] {
    return this.partitions.map(({ index }) => index.edit());
  }

  /** Makes the index as it stands into a version. */
  publish(number: number, committedAt: number, writers: readonly IndexWriter[] = this.edit()): void {
    const addresses = this.partitions.map(({ index, records }, i) => index.publish(writers[i], records));
    const retired = writers.map(({ arena }) => arena.takeRetired());
    const { row } = this.main.head;
    const version = { number, committedAt, tag: row ? tagOf(row) : 0, addresses };
    if (this.serving) this.#home.publisher.publish(this.versions, version, retired);
    else this.#home.publisher.replace(this.versions, version, retired);
    this.#home.accounting.update(this);
  }

  /** For use before the next await. */
  view(segment?: Segment): View {
    this.#refuseIfDisposed();
    return viewOf(this.#shapes, this.versions.newest.addresses, segment);
  }

  /** For use before the next await. */
  indexOf(partition: number): SeasonIndex {
    this.#refuseIfDisposed();
    return this.partitions[partition].index;
  }

  /** The id of the player that a record names; null if they were erased. */
  playerId(partition: number, player: number): string | null {
    const index = this.indexOf(partition);
    const handle = index.handleOf(player);
    return index.shape.layout.isErased(handle) ? null : index.shape.layout.id(handle);
  }

  /** A version in memory that shows the same standings as this one. */
  inMemory(version: number): Version | undefined {
    if (version >= this.milestones.changed) return this.versions.newest;
    // An erasure changes what every version shows, and the ones in memory only hide what it removed.
    return version >= this.milestones.erased ? this.versions.at(version) : undefined;
  }

  /** Holds the newest version, or another that is still kept. */
  hold(version: Version = this.versions.newest): Hold {
    this.#refuseIfDisposed();
    const token = this.#home.publisher.hold(this.versions);
    const addresses = (): Version["addresses"] => {
      if (!token.broken) return version.addresses;
      throw new Refusal("unavailable", `version ${version.number} of ${this.seasonId} could not be kept any longer`);
    };
    return {
      season: this,
      version,
      view: (segment) => viewOf(this.#shapes, addresses(), segment),
      teams: () => new TeamView(this.#shapes[0], addresses()[0]),
      values: (name, after, limit) => valuePage(this.#shapes, addresses(), name, after, limit),
      placeOf: (player) => new LoadedRankings(this.#shapes, addresses()).placeOf(player),
      release: () => this.#home.publisher.release(this.versions, token),
    };
  }

  /** Tells readers of the season, unless they know it. */
  announce(): void {
    if (this.versions.announced) return;
    this.versions.announced = true;
    this.#home.accounting.update(this);
    const season = { ...this.#describe(), shapes: this.#shapes.map((shape) => shape.describe()) };
    this.#home.publisher.tell({ type: "season", season, versions: this.versions.all() });
  }

  redescribe(): void {
    if (this.versions.announced) this.#home.publisher.tell({ type: "status", season: this.#describe() });
  }

  /** Gives all its memory back. */
  async dispose(): Promise<void> {
    if (this.disposed) return;
    this.disposed = true;
    const { publisher, accounting } = this.#home;
    accounting.update(this);
    publisher.withdraw(this.versions);
    for (const { lastEvents } of this.partitions) lastEvents.dispose();
    const pause = this.pacer.start();
    for (const writer of this.edit()) {
      for (const _ of writer.dispose()) {
        publisher.discard(writer.arena.takeRetired());
        await pause();
      }
      publisher.discard(writer.arena.takeRetired());
    }
  }

  #count(records: SeasonCommit["main"]["records"], version: number): void {
    const { milestones, outcomes } = this;
    for (let start = 0, end = 0; start < records.length; start = end) {
      const { kind, status } = records[start];
      for (; end < records.length && records[end].status === status && records[end].kind === kind; end++) {
        if (records[end].after) milestones.changed = version;
      }
      if (kind === "adjustment") milestones.adjusted = version;
      if (kind === "erasure") milestones.erased = version;
      if (this.serving && kind !== "placement") outcomes[status] = (outcomes[status] ?? 0) + end - start;
    }
  }

  get #shapes(): IndexShape[] {
    return this.partitions.map((partition) => partition.index.shape);
  }

  #describe(): Omit<SeasonDescription, "shapes"> {
    const { stream, seasonId, life } = this.entry;
    const awaits = awaitsPlacing(this.entry, this.seating) ? this.entry.follows : undefined;
    const awaitsResults = this.seating.placed && this.seating.placings === 0 ? this.entry.follows : undefined;
    const league = this.rules.league && { names: this.seating, awaits, awaitsResults };
    return { stream, seasonId, status: life.status, behindSince: this.behindSince, league };
  }

  #refuseIfDisposed(): void {
    if (this.disposed) throw new Refusal("unavailable", `${this.seasonId} has just been unloaded`);
  }
}
