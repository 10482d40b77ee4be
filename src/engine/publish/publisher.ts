/**
 * Which versions stay readable, and when their memory is reused. A version expires after a minute, or sooner when the
 * budget is spent. What only it needed is freed once every reader has acknowledged hearing so, never on a timer.
 */
import type { Retired } from "../../memory/arena.ts";
import type { Pool } from "../../memory/pool.ts";
import type { Address } from "../../memory/slabs.ts";
import { collectGarbage } from "../collect-garbage.ts";
import type { Notice, ReaderLink } from "./notices.ts";
import type { HoldToken, Version, Versions } from "./versions.ts";

const KEEP_MS = 60_000;
/** What a version costs in objects, here and on the readers. */
const OVERHEAD_BYTES = 512;
/** Holds break when they keep this many budgets' worth of memory from reuse. */
const HELD_BUDGETS = 8;
/** A budget that follows the data is this share of the memory in use, and no less than the floor. */
const BUDGET_SHARE = 1 / 16;
const BUDGET_FLOOR_BYTES = 16 * 2 ** 20;

/** The room for superseded versions: so many bytes, or an amount that follows the size of the data up to a limit. */
export type KeptBudget = number | { readonly atMost: number };

/** The versions that were superseded between two flushes. They expire together. */
class Generation {
  endedAt = 0;
  /** For each version: whose it was, where its blocks end, and their size. */
  readonly owners: Versions[] = [];
  readonly ends: number[] = [];
  readonly bytes: number[] = [];
  readonly blocks: Address[] = [];

  /** Adds a version's retired blocks, and returns their size. */
  add(owner: Versions, retired: readonly Retired[]): number {
    let bytes = 0;
    for (const part of retired) {
      append(this.blocks, part.blocks);
      bytes += part.bytes;
    }
    this.owners.push(owner);
    this.ends.push(this.blocks.length);
    this.bytes.push(bytes);
    return bytes;
  }
}

export class Publisher {
  readonly #pool: Pool;
  readonly #mostBytes: number;
  readonly #followsData: boolean;
  readonly #clock: () => number;
  readonly #readers = new Set<ReaderLink>();
  /** Oldest first. */
  readonly #generations: Generation[] = [];
  readonly #unacknowledged: { sequence: number; reuse: () => void }[] = [];
  #open: Generation | undefined;
  #expired: Address[] = [];
  #notices: Notice[] = [];
  #sequence = 0;
  #keptBytes = 0;
  #flushQueued = false;

  constructor(pool: Pool, budget: KeptBudget, clock: () => number) {
    this.#pool = pool;
    this.#mostBytes = typeof budget === "number" ? budget : budget.atMost;
    this.#followsData = typeof budget !== "number";
    this.#clock = clock;
  }

  get keptBytes(): number {
    return this.#keptBytes;
  }

  get readerCount(): number {
    return this.#readers.size;
  }

  /** `greeting` is all that the reader must know from the start. */
  addReader(reader: ReaderLink, greeting: () => readonly Notice[]): void {
    this.flush();
    this.#readers.add(reader);
    reader.post({ sequence: this.#sequence, notices: greeting() });
  }

  /** Call it only once the reader's thread has stopped: what that could reach may be freed. */
  removeReader(reader: ReaderLink): void {
    this.#readers.delete(reader);
  }

  tell(notice: Notice): void {
    this.#notices.push(notice);
    this.#flushSoon();
  }

  /** Adds a version. `retired` is what the one before it alone needs, in each partition. */
  publish(versions: Versions, version: Version, retired: readonly Retired[]): void {
    versions.add(version);
    this.#open ??= new Generation();
    this.#open.endedAt = this.#clock();
    this.#keptBytes += this.#open.add(versions, retired) + OVERHEAD_BYTES;
    if (versions.announced) this.#notices.push({ type: "version", stream: versions.stream, version });
    this.#flushSoon();
  }

  /** Adds a version to an index that nobody reads yet, in place of the one before. */
  replace(versions: Versions, version: Version, retired: readonly Retired[]): void {
    versions.restart(version);
    for (const { blocks } of retired) this.#free(blocks);
  }

  /** Ends an index: readers forget it, and holds on it break. */
  withdraw(versions: Versions): void {
    if (versions.announced) this.tell({ type: "gone", stream: versions.stream });
    versions.announced = false;
    this.#breakHolds(versions);
  }

  /** Frees blocks of a withdrawn index, once no reader can be in it. */
  discard(retired: Retired): void {
    append(this.#expired, retired.blocks);
    this.#flushSoon();
  }

  /** Keeps every version that is kept now from being freed, until it is released or the token is broken. */
  hold(versions: Versions): HoldToken {
    const token = { broken: false };
    versions.holds ??= { tokens: new Set(), blocks: [], bytes: 0 };
    versions.holds.tokens.add(token);
    return token;
  }

  release(versions: Versions, token: HoldToken): void {
    versions.holds?.tokens.delete(token);
    if (versions.holds?.tokens.size === 0) this.#breakHolds(versions);
  }

  /** Sends what readers have yet to hear. It must run before any answer that depends on it. */
  flush(): void {
    this.#flushQueued = false;
    if (this.#open) this.#generations.push(this.#open);
    this.#open = undefined;
    this.#expireOldest();
    if (this.#notices.length > 0) {
      const updates = { sequence: ++this.#sequence, notices: this.#notices };
      this.#notices = [];
      for (const reader of this.#readers) reader.post(updates);
    }
    const expired = this.#expired;
    if (expired.length > 0) this.#unacknowledged.push({ sequence: this.#sequence, reuse: () => this.#free(expired) });
    this.#expired = [];

    let acknowledged = this.#sequence;
    for (const reader of this.#readers) acknowledged = Math.min(acknowledged, reader.acknowledged());
    while (this.#unacknowledged.length > 0 && this.#unacknowledged[0].sequence <= acknowledged) {
      this.#unacknowledged.shift()?.reuse();
    }
  }

  /** Gives the slabs that have emptied back to the system, and the garbage of every thread. It takes a full collection. */
  releaseMemory(): void {
    const reuse = this.#pool.releaseEmptySlabs();
    this.tell({ type: "collect garbage" });
    this.flush();
    this.#unacknowledged.push({ sequence: this.#sequence, reuse });
    collectGarbage();
  }

  #flushSoon(): void {
    if (this.#flushQueued) return;
    this.#flushQueued = true;
    setImmediate(() => this.#flushQueued && this.flush());
  }

  #expireOldest(): void {
    const oldest = this.#clock() - KEEP_MS;
    const share = Math.max(BUDGET_FLOOR_BYTES, (this.#pool.usedBytes - this.#keptBytes) * BUDGET_SHARE);
    const budgetBytes = this.#followsData ? Math.min(share, this.#mostBytes) : this.#mostBytes;
    const announced = new Set<Versions>();
    let count = 0;
    for (const generation of this.#generations) {
      if (generation.endedAt >= oldest && this.#keptBytes <= budgetBytes) break;
      this.#expire(generation, announced);
      count++;
    }
    if (count > 0) this.#generations.splice(0, count);
    for (const { stream, oldestNumber } of announced)
      this.#notices.push({ type: "expired", stream, before: oldestNumber });
  }

  #expire({ owners, ends, bytes, blocks }: Generation, announced: Set<Versions>): void {
    for (const versions of owners) if (versions.announced) announced.add(versions);
    for (let i = 0, at = 0; i < owners.length; i++) {
      const { holds } = owners[i];
      owners[i].dropOldest();
      this.#keptBytes -= bytes[i] + OVERHEAD_BYTES;
      for (const into = holds?.blocks ?? this.#expired; at < ends[i]; at++) into.push(blocks[at]);
      if (!holds) continue;
      holds.bytes += bytes[i];
      if (holds.bytes > this.#mostBytes * HELD_BUDGETS + this.#pool.usedBytes / 4) this.#breakHolds(owners[i]);
    }
  }

  #breakHolds(versions: Versions): void {
    const { holds } = versions;
    if (!holds) return;
    versions.holds = undefined;
    for (const token of holds.tokens) token.broken = true;
    append(this.#expired, holds.blocks);
  }

  #free(blocks: readonly Address[]): void {
    for (const block of blocks) this.#pool.free(block);
  }
}

/** There can be too many to spread into one call. */
function append(into: Address[], blocks: readonly Address[]): void {
  for (const block of blocks) into.push(block);
}
