/**
 * Which versions stay readable, and when their memory is reused. A version expires after a minute, or sooner when the
 * budget is spent. What only it needed is freed once every reader has acknowledged hearing so, never on a timer.
 */
import type { Retired } from "../memory/arena.ts";
import type { Pool } from "../memory/pool.ts";
import type { Address } from "../memory/slabs.ts";
import type { Notice, ReaderLink } from "./notices.ts";

export interface Version {
  readonly number: number;
  readonly committedAt: number;
  readonly tag: number;
  /** One for each partition. */
  readonly addresses: readonly Address[];
}

/** The readable versions of one index, oldest first and with no gaps. */
export class Versions {
  readonly stream: number;
  readonly kept: Version[] = [];
  /** Whether readers have been told of this index. */
  announced = false;
  /** While it is not empty, long work on this thread is reading a version that may have expired. */
  readonly holds: Set<{ broken: boolean }> = new Set();
  readonly heldBack: Retired[] = [];
  heldBackBytes = 0;

  constructor(stream: number) {
    this.stream = stream;
  }

  get newest(): Version {
    return this.kept[this.kept.length - 1];
  }

  at(number: number): Version | undefined {
    return this.kept[number - this.kept[0].number];
  }
}

interface Superseded extends Retired {
  readonly versions: Versions;
  readonly at: number;
}

const KEEP_MS = 60_000;
/** What a version costs in objects, here and on the readers. */
const OVERHEAD_BYTES = 512;
/** Holds break when they keep this many budgets' worth of memory from reuse. */
const HELD_BUDGETS = 8;

export class Publisher {
  readonly #pool: Pool;
  readonly #budgetBytes: number;
  readonly #clock: () => number;
  readonly #readers = new Set<ReaderLink>();
  readonly #superseded: Superseded[] = [];
  readonly #unacknowledged: { sequence: number; retired: Retired[] }[] = [];
  #expired: Retired[] = [];
  #notices: Notice[] = [];
  #sequence = 0;
  #keptBytes = 0;
  #flushQueued = false;

  constructor(pool: Pool, budgetBytes: number, clock: () => number) {
    this.#pool = pool;
    this.#budgetBytes = budgetBytes;
    this.#clock = clock;
  }

  get keptBytes(): number {
    return this.#keptBytes;
  }

  /** `greeting` is all that the reader must know from the start. */
  addReader(reader: ReaderLink, greeting: () => readonly Notice[]): void {
    this.flush();
    this.#readers.add(reader);
    reader.post({ sequence: this.#sequence, notices: greeting() });
  }

  /** Only once the reader's thread has stopped. */
  removeReader(reader: ReaderLink): void {
    this.#readers.delete(reader);
  }

  tell(notice: Notice): void {
    this.#notices.push(notice);
    this.#flushSoon();
  }

  /** Adds a version. `retired` is what the one before it alone needs. */
  publish(versions: Versions, version: Version, retired: Retired): void {
    versions.kept.push(version);
    this.#superseded.push({ blocks: retired.blocks, bytes: retired.bytes, versions, at: this.#clock() });
    this.#keptBytes += retired.bytes + OVERHEAD_BYTES;
    if (versions.announced) this.#notices.push({ type: "version", stream: versions.stream, version });
    this.#flushSoon();
  }

  /** Adds a version to an index that nobody reads yet, in place of the one before. */
  replace(versions: Versions, version: Version, retired: Retired): void {
    versions.kept[0] = version;
    this.#free(retired);
  }

  /** Ends an index: readers forget it, and holds on it break. */
  withdraw(versions: Versions): void {
    if (versions.announced) this.tell({ type: "gone", stream: versions.stream });
    versions.announced = false;
    this.#breakHolds(versions);
  }

  /** Frees blocks of a withdrawn index, once no reader can be in it. */
  discard(retired: Retired): void {
    this.#expired.push(retired);
    this.#flushSoon();
  }

  release(versions: Versions, hold: { broken: boolean }): void {
    versions.holds.delete(hold);
    if (versions.holds.size === 0) this.#breakHolds(versions);
  }

  /** Sends what readers have yet to hear. It must run before any answer that depends on it. */
  flush(): void {
    this.#flushQueued = false;
    this.#expire();
    if (this.#notices.length > 0) {
      const bulletin = { sequence: ++this.#sequence, notices: this.#notices };
      this.#notices = [];
      for (const reader of this.#readers) reader.post(bulletin);
    }
    if (this.#expired.length > 0) this.#unacknowledged.push({ sequence: this.#sequence, retired: this.#expired });
    this.#expired = [];

    let acknowledged = this.#sequence;
    for (const reader of this.#readers) acknowledged = Math.min(acknowledged, reader.acknowledged());
    while (this.#unacknowledged.length > 0 && this.#unacknowledged[0].sequence <= acknowledged) {
      for (const retired of this.#unacknowledged.shift()?.retired ?? []) this.#free(retired);
    }
  }

  #flushSoon(): void {
    if (this.#flushQueued) return;
    this.#flushQueued = true;
    setImmediate(() => this.#flushQueued && this.flush());
  }

  #expire(): void {
    const oldest = this.#clock() - KEEP_MS;
    const counts = new Map<Versions, number>();
    let count = 0;
    for (const superseded of this.#superseded) {
      if (superseded.at >= oldest && this.#keptBytes <= this.#budgetBytes) break;
      const { versions } = superseded;
      count++;
      counts.set(versions, (counts.get(versions) ?? 0) + 1);
      this.#keptBytes -= superseded.bytes + OVERHEAD_BYTES;
      if (versions.holds.size === 0) this.#expired.push(superseded);
      else {
        versions.heldBack.push(superseded);
        versions.heldBackBytes += superseded.bytes;
        if (versions.heldBackBytes > this.#budgetBytes * HELD_BUDGETS + this.#pool.usedBytes / 4)
          this.#breakHolds(versions);
      }
    }
    if (count > 0) this.#superseded.splice(0, count);
    for (const [versions, expired] of counts) {
      versions.kept.splice(0, expired);
      if (versions.announced)
        this.#notices.push({ type: "expired", stream: versions.stream, before: versions.kept[0].number });
    }
  }

  #breakHolds(versions: Versions): void {
    for (const hold of versions.holds) hold.broken = true;
    versions.holds.clear();
    for (const retired of versions.heldBack.splice(0)) this.#expired.push(retired);
    versions.heldBackBytes = 0;
  }

  #free(retired: Retired): void {
    for (const block of retired.blocks) this.#pool.free(block);
  }
}
