import type { Pool } from "./pool.ts";
import type { Address, Slabs } from "./slabs.ts";

/** Blocks that the newest version does not need, but older ones may. */
export interface Retired {
  readonly blocks: readonly Address[];
  readonly bytes: number;
}

/** One index's share of the pool. It gathers what each version retires; when to free that is up to the owner. */
export class Arena {
  readonly slabs: Slabs;
  /** Numbers the version that is being made. The owner raises it with each one that it publishes. */
  edition: number;
  readonly #pool: Pool;
  #retired: Address[] = [];
  #retiredBytes = 0;
  #drafts: Set<Address> | undefined;
  #liveBytes: number;

  constructor(pool: Pool, liveBytes: number, edition: number) {
    this.edition = edition;
    this.#liveBytes = liveBytes;
    this.#pool = pool;
    this.slabs = pool.slabs;
  }

  /** The memory that the newest version takes. */
  get liveBytes(): number {
    return this.#liveBytes;
  }

  allocate(words: number): Address {
    const address = this.#pool.allocate(words);
    this.#liveBytes += this.#pool.bytesAt(address);
    return address;
  }

  /** Allocates a block that no reader can reach before the next version. Retiring it sooner frees it at once. */
  allocateDraft(words: number): Address {
    const address = this.allocate(words);
    this.#drafts ??= new Set();
    this.#drafts.add(address);
    return address;
  }

  /** Retires a block, and gives a copy of it to change. */
  replace(address: Address, words: number): Address {
    const copy = this.allocate(words);
    this.slabs.copy(address, copy, words);
    this.retire(address);
    return copy;
  }

  retire(address: Address): void {
    if (address === 0) return;
    const bytes = this.#pool.bytesAt(address);
    this.#liveBytes -= bytes;
    if (this.#drafts?.delete(address)) this.#pool.free(address);
    else {
      this.#retired.push(address);
      this.#retiredBytes += bytes;
    }
  }

  /** Frees at once a block that no reader can have reached, and that `allocateDraft` did not give. */
  free(address: Address): void {
    this.#liveBytes -= this.#pool.bytesAt(address);
    this.#pool.free(address);
  }

  /** Ends a version, and gives the blocks that it retired. */
  takeRetired(): Retired {
    const retired = { blocks: this.#retired, bytes: this.#retiredBytes };
    this.#retired = [];
    this.#retiredBytes = 0;
    this.#drafts = undefined;
    return retired;
  }
}
