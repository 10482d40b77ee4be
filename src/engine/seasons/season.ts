import { TeamView, valuePage } from "../../index/groups/group-views.ts";
import type { IndexShape } from "../../index/index-shape.ts";
import type { IndexWriter } from "../../index/index-writer.ts";
import type { Seed } from "../../index/players/id-batch.ts";
import { viewOf } from "../../index/query/merged-view.ts";
import { LoadedRankings } from "../../index/query/rankings.ts";
import { SeasonView, type Segment } from "../../index/query/season-view.ts";
import type { View } from "../../index/query/view.ts";
import { SeasonIndex } from "../../index/season-index.ts";
import { type IndexLimits, limitsAmong } from "../../index/set/range.ts";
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
import { headOfItem, isPartitioned, type Position, partitionStream, type SeasonCommit } from "../ledger/season-log.ts";
import type { Pacer } from "../pacer.ts";
import type { SeasonDescription } from "../publish/notices.ts";
import type { Publisher } from "../publish/publisher.ts";
import { type Version, Versions } from "../publish/versions.ts";
import type { Held } from "./held.ts";
import type { MemoryAccounting } from "./memory-accounting.ts";
import { Partition, refuseElsewhere, StreamProgress } from "./partition.ts";

/** What every index of one engine shares. */
export interface IndexHome {
  readonly pool: Pool;
  readonly publisher: Publisher;
  readonly accounting: MemoryAccounting<Season>;
  readonly limits: IndexLimits;
  readonly pacer: Pacer;
  /** Stops the process: an index that is serving has broken one of its invariants. */
  crash(error: unknown): void;
  /** Hears of each new version of a serving season. Only a cluster with a limited number of copies sets it. */
  onVersion?(season: Season): void;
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
  /** One partition alone. Unlike `view`, it works on a season that is held in part. */
  part(partition: number, segment?: Segment): SeasonView;
}

/**
 * A season in memory. Writer, follower, restart and audit all move it forward through `apply`.
 *
 * It may be held in part: it then has every version, but only some partitions' players, and refuses whatever needs the rest.
 */
export class Season implements SeasonRef {
  readonly seasonId: string;
  readonly rules: Rules;
  readonly columns: readonly Column[];
  readonly seed: Seed;
  partitions: readonly Partition[];
  /** The partitions that have their index here. It is a new list whenever they change. */
  held: readonly Partition[];
  /** Set while it waits at its version for partitions that are about to join it. */
  adopting: Promise<unknown> | undefined;
  /** When something last needed all of it. */
  wantedAt = 0;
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

  /** It starts empty, whatever the entry says of its life. By default it holds every partition. */
  constructor(home: IndexHome, entry: SeasonEntry, seed: Seed, held?: readonly number[]) {
    this.#home = home;
    this.entry = entry.life === NEW_LIFECYCLE ? entry : { ...entry, life: NEW_LIFECYCLE };
    this.seasonId = entry.seasonId;
    this.rules = entry.rules;
    this.columns = entry.rules.columns;
    this.seed = seed;
    this.versions = new Versions(entry.stream);
    const shape = { rules: entry.rules, seed, limits: limitsAmong(entry.rules.partitions, home.limits) };
    this.partitions = Array.from({ length: entry.rules.partitions }, (_, number) => {
      const isHeld = held?.includes(number) ?? true;
      const contents = isHeld && { index: new SeasonIndex(home.pool, shape), lastEvents: new LastEvents(home.pool) };
      return new Partition(number, partitionStream(entry, number), contents || undefined);
    });
    this.held = held ? this.partitions.filter(({ isHeld }) => isHeld) : this.partitions;
    this.main = isPartitioned(entry) ? new StreamProgress(entry.stream) : this.partitions[0];
    this.publish(0, entry.openedAt);
  }

  get pacer(): Pacer {
    return this.#home.pacer;
  }

  get isWhole(): boolean {
    return this.held.length === this.partitions.length;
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
    if (!this.isWhole) refuseElsewhere();
    return Math.max(...this.partitions.map((partition) => partition.newestEventAt));
  }

  get memoryBytes(): number {
    return this.held.reduce((total, partition) => total + partition.index.bytes + partition.lastEvents.bytes, 0);
  }

  /** Whether it has these partitions, or with none named, all. */
  holds(partitions: readonly number[] | undefined): boolean {
    return this.isWhole || (partitions?.every((number) => this.partitions[number].isHeld) ?? false);
  }

  /** Takes over the partitions of another copy, which is at the same version and which nobody else uses. */
  adopt(other: Season): void {
    this.#refuseIfDisposed();
    if (other.version !== this.version)
      throw new Refusal("unavailable", `${this.seasonId} changed while it was loaded`);
    for (const { number } of other.held) this.versions.setPartition(number, other.versions.newest.addresses[number]);
    this.#setPartitions(this.partitions.map((own, i) => (other.partitions[i].isHeld ? other.partitions[i] : own)));
    for (const name of ["changed", "adjusted", "erased"] as const)
      this.milestones[name] = Math.max(this.milestones[name], other.milestones[name]);
    this.checkpointed = Math.max(this.checkpointed, other.checkpointed);
    this.settled = 0;
    other.held = [];
    other.disposed = true;
  }

  /** Frees one partition of several. Readers forget the season, and its holds break. */
  async drop(number: number): Promise<void> {
    const { index, lastEvents } = this.partitions[number].takeContents();
    this.#home.publisher.withdraw(this.versions);
    this.versions.setPartition(number, 0);
    this.#setPartitions(this.partitions);
    lastEvents.dispose();
    await this.#free([index.edit()]);
  }

  #setPartitions(partitions: readonly Partition[]): void {
    this.partitions = partitions;
    this.held = partitions.filter(({ isHeld }) => isHeld);
    this.#home.accounting.update(this);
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
      const writer = writers[this.isWhole ? partition : this.held.indexOf(target)];
      writer.apply(commit.records, commit.first, segmentCorrection(target.index.shape, commit));
      target.advance(commit);
      this.#count(commit.records, main.version);
      if (this.milestones.erased === main.version) target.checkpointed = 0;
    }
    if (!this.isWhole && main.note?.type === "manifest") this.#takeHeads(main.note.heads);
    if (isPartitioned(this.entry)) this.main.head = main.head;
    if (main.note?.type === "seating") this.#takeSeating(main.note);
    else if (main.note) {
      if (main.note.type !== "manifest") this.milestones.paused = main.note.type === "pause" ? main.version : 0;
      const life = lifecycleAfter(before, main.note, main.committedAt);
      if (life !== before) this.entry = { ...this.entry, life };
    }
    if (before !== this.entry.life) this.redescribe();
    this.publish(main.version, main.committedAt, writers);
    if (this.serving) this.#home.onVersion?.(this);
  }

  #takeHeads(heads: readonly (readonly [records: number, hash: string])[]): void {
    for (const partition of this.partitions) {
      const named = heads[partition.number];
      if (!partition.isHeld && named[0] !== partition.records) partition.head = headOfItem(named);
    }
  }

  #takeSeating({ type: _, ...changes }: Note & { type: "seating" }): void {
    this.seating = { ...this.seating, ...changes };
    if (changes.placed || changes.placings || changes.pastSeasons) this.redescribe();
  }

  /** A writer for each partition that it holds. What they change must be published before the next await. */
  edit(): IndexWriter[] {
    return this.held.map(({ index }) => index.edit());
  }

  /** Makes the index as it stands into a version. */
  publish(number: number, committedAt: number, writers: readonly IndexWriter[] = this.edit()): void {
    let next = 0;
    const addresses = this.partitions.map((own) => (own.isHeld ? own.index.publish(writers[next++], own.records) : 0));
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
    const kept = this.versions.at(version);
    if (this.held.some(({ number }) => !kept?.addresses[number])) return undefined;
    // An erasure changes what every version shows, and the ones in memory only hide what it removed.
    return version >= this.milestones.erased ? kept : undefined;
  }

  /** Holds the newest version, or another that is still kept. */
  hold(version: Version = this.versions.newest): Hold {
    this.#refuseIfDisposed();
    const token = this.#home.publisher.hold(this.versions);
    const addresses = (): Version["addresses"] => {
      if (!token.broken) return version.addresses;
      throw new Refusal("unavailable", `version ${version.number} of ${this.seasonId} could not be kept any longer`);
    };
    const all = (): Version["addresses"] => (addresses().includes(0) ? refuseElsewhere() : version.addresses);
    return {
      season: this,
      version,
      view: (segment) => viewOf(this.#shapes, all(), segment),
      part: (number, segment) =>
        new SeasonView(this.partitions[number].index.shape, addresses()[number] || refuseElsewhere(), segment),
      teams: () => new TeamView(this.#shapes[0], all()[0]),
      values: (name, after, limit) => valuePage(this.#shapes, all(), name, after, limit),
      placeOf: (player) => new LoadedRankings(this.#shapes, all()).placeOf(player),
      release: () => this.#home.publisher.release(this.versions, token),
    };
  }

  /** Tells readers of the season, unless they know it. */
  announce(): void {
    if (this.versions.announced) return;
    this.versions.announced = true;
    this.#home.accounting.update(this);
    const season = { ...this.describe(), shapes: this.#shapes.map((shape) => shape.describe()) };
    const versions = this.versions.all().filter(({ addresses }) => !addresses.includes(0));
    this.#home.publisher.tell({ type: "season", season, versions });
  }

  redescribe(): void {
    if (this.versions.announced) this.#home.publisher.tell({ type: "status", season: this.describe() });
  }

  /** Gives all its memory back. */
  async dispose(): Promise<void> {
    if (this.disposed) return;
    this.disposed = true;
    const { publisher, accounting } = this.#home;
    accounting.update(this);
    publisher.withdraw(this.versions);
    for (const { lastEvents } of this.held) lastEvents.dispose();
    await this.#free(this.edit());
  }

  async #free(writers: readonly IndexWriter[]): Promise<void> {
    const { publisher } = this.#home;
    const pause = this.pacer.start();
    for (const writer of writers) {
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

  describe(): Omit<SeasonDescription, "shapes"> {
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
