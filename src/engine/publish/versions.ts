import type { Address } from "../../memory/slabs.ts";

export interface Version {
  readonly number: number;
  readonly committedAt: number;
  readonly tag: number;
  /** One for each partition, and 0 for one that this node does not hold at this version. */
  readonly addresses: readonly Address[];
}

const COMMITTED_AT = 0;
const TAG = 1;
const ADDRESSES = 2;

/**
 * The readable versions of one index, oldest first and with no gaps. They are kept as plain numbers, since an object for
 * each would live just long enough to cost the collector most:
 *
 *     | committed at | tag | an address for each partition | committed at | tag | ...
 */
export class Versions {
  readonly stream: number;
  /** Whether readers have been told of this index. */
  announced = false;
  /** Set while long work on this thread is reading a version that may have expired. */
  holds: Holds | undefined;
  #numbers: number[] = [];
  /** Where the oldest starts. */
  #start = 0;
  #width = ADDRESSES;
  #oldest = 0;
  #newest = -1;

  constructor(stream: number) {
    this.stream = stream;
  }

  get oldestNumber(): number {
    return this.#oldest;
  }

  /** -1 before the first. */
  get newestNumber(): number {
    return this.#newest;
  }

  get newestCommittedAt(): number {
    return this.#numbers[this.#startOf(this.#newest) + COMMITTED_AT];
  }

  get newest(): Version {
    return this.#read(this.#newest);
  }

  at(number: number): Version | undefined {
    return number >= this.#oldest && number <= this.#newest ? this.#read(number) : undefined;
  }

  all(): Version[] {
    return Array.from({ length: this.#newest - this.#oldest + 1 }, (_, i) => this.#read(this.#oldest + i));
  }

  /** Forgets every version, and starts again from this one. */
  restart({ number, committedAt, tag, addresses }: Version): void {
    this.#numbers = [committedAt, tag].concat(addresses);
    this.#start = 0;
    this.#width = this.#numbers.length;
    this.#oldest = number;
    this.#newest = number;
  }

  /**
   * Adds the version that follows the newest. A board that is seldom written keeps room for two and reuses it: a new array
   * for each commit would grow old before it was dropped.
   */
  add({ committedAt, tag, addresses }: Version): void {
    const width = this.#width;
    // Pushing would leave room for five more.
    if (this.#numbers.length === width) this.#numbers = this.#numbers.concat(this.#numbers);
    if (this.#start * 2 >= this.#numbers.length) this.#moveToFront();
    const [numbers, start] = [this.#numbers, this.#startOf(++this.#newest)];
    numbers[start + COMMITTED_AT] = committedAt;
    numbers[start + TAG] = tag;
    for (let i = ADDRESSES; i < width; i++) numbers[start + i] = addresses[i - ADDRESSES];
  }

  /** Gives a partition an address in the newest version and none in the others. An address of 0 leaves it none at all. */
  setPartition(partition: number, address: Address): void {
    for (let number = this.#oldest; number <= this.#newest; number++)
      this.#numbers[this.#startOf(number) + ADDRESSES + partition] = number === this.#newest ? address : 0;
  }

  dropOldest(): void {
    this.#oldest++;
    this.#start += this.#width;
    if (this.#oldest === this.#newest && this.#numbers.length > 2 * this.#width) this.restart(this.newest);
  }

  #moveToFront(): void {
    const [numbers, start, end] = [this.#numbers, this.#start, this.#startOf(this.#newest + 1)];
    for (let at = start; at < end; at++) numbers[at - start] = numbers[at];
    this.#start = 0;
  }

  #startOf(number: number): number {
    return this.#start + (number - this.#oldest) * this.#width;
  }

  #read(number: number): Version {
    const start = this.#startOf(number);
    const addresses: Address[] = [];
    for (let i = ADDRESSES; i < this.#width; i++) addresses.push(this.#numbers[start + i] | 0);
    return { number, committedAt: this.#numbers[start + COMMITTED_AT], tag: this.#numbers[start + TAG], addresses };
  }
}

export interface HoldToken {
  broken: boolean;
}

/** The holds on one index, and the blocks of expired versions that they keep from reuse. */
export interface Holds {
  readonly tokens: Set<HoldToken>;
  readonly blocks: Address[];
  bytes: number;
}
