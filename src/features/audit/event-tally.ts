/**
 * Finds an event that was recorded twice, in about a byte and a half an event. As the events go by, one Bloom filter
 * remembers them all, and a second those that the first seems to have seen: about one in a hundred, and every repeat. A
 * second pass over the rows then compares the whole keys of those alone.
 */
import type { PacedLedger } from "../../engine/index.ts";
import { RowReader } from "../../store/ledger/row-reader.ts";
import type { Tick } from "./mismatch.ts";
import { withInt, withNumber } from "./rankings/fingerprints.ts";

const BUCKETS = 256;
const ROWS_PER_READ = 64;

/** For the events of one stream. */
export class EventTally {
  readonly #seen: BloomFilter;
  readonly #suspects: BloomFilter;
  #hasSuspects = false;

  /** More events than `expected` only make more suspects. */
  constructor(expected: number) {
    this.#seen = new BloomFilter(expected / 4);
    this.#suspects = new BloomFilter(expected / 32);
  }

  add(player: number, fingerprint: number, time: number): void {
    const [word, bits] = [wordHash(player, fingerprint, time), bitsOf(fingerprint)];
    if (this.#seen.has(word, bits)) {
      this.#suspects.add(word, bits);
      this.#hasSuspects = true;
    } else this.#seen.add(word, bits);
  }

  /** `end` is how many of the stream's records have gone by. */
  async countRepeats(ledger: PacedLedger, stream: number, end: number, tick: Tick): Promise<number> {
    const keys = new EventKeys();
    const pause = ledger.pacer.start();
    for (let next = this.#hasSuspects ? 0 : end; next < end; await tick()) {
      const rows = await ledger.rows(stream, next, ROWS_PER_READ);
      if (rows.length === 0) break;
      for (const stored of rows.filter(({ first }) => first < end)) {
        const row = new RowReader(stream, stored);
        for (let i = 0; i < row.count; i++) {
          const [player, fingerprint, time] = [row.player(i), row.fingerprint(i), row.time(i)];
          if (this.#suspects.has(wordHash(player, fingerprint, time), bitsOf(fingerprint)) && row.kind(i) === "event")
            keys.add(player, fingerprint, time);
        }
      }
      next = rows[rows.length - 1].first + 1;
      await pause();
    }
    return keys.countRepeats(pause);
  }
}

function wordHash(player: number, fingerprint: number, time: number): number {
  return withNumber(withNumber(withInt(0, player), time), fingerprint) >>> 0;
}

/** Four bits of an int, chosen by 20 of the fingerprint's. */
function bitsOf(fingerprint: number): number {
  return (1 << fingerprint) | (1 << (fingerprint >> 5)) | (1 << (fingerprint >> 10)) | (1 << (fingerprint >> 15));
}

/** A key's bits all lie in one int, so it costs one cache miss. */
class BloomFilter {
  readonly #ints: Int32Array;

  constructor(ints: number) {
    this.#ints = new Int32Array(Math.ceil(ints) + 256);
  }

  has(word: number, bits: number): boolean {
    return (this.#ints[word % this.#ints.length] & bits) === bits;
  }

  add(word: number, bits: number): void {
    this.#ints[word % this.#ints.length] |= bits;
  }
}

/**
 * Eight bytes an event. The key is the fingerprint mixed with the time and the player's number. With the bucket that
 * makes 72 bits, so a false alarm is not to be expected in a billion events.
 */
class EventKeys {
  readonly #buckets: { keys: Int32Array; length: number }[] = [];

  add(player: number, fingerprint: number, time: number): void {
    this.#buckets[player % BUCKETS] ??= { keys: new Int32Array(8), length: 0 };
    const bucket = this.#buckets[player % BUCKETS];
    if (bucket.length === bucket.keys.length) {
      const grown = new Int32Array(bucket.length * 2);
      grown.set(bucket.keys);
      bucket.keys = grown;
    }
    bucket.keys[bucket.length++] = fingerprint ^ time;
    bucket.keys[bucket.length++] = (fingerprint / 2 ** 32) | ((player / BUCKETS) << 20);
  }

  async countRepeats(pause: Tick): Promise<number> {
    let repeats = 0;
    for (const { keys, length } of Object.values(this.#buckets)) {
      new BigInt64Array(keys.buffer, 0, length / 2).sort();
      for (let i = 2; i < length; i += 2) if (keys[i] === keys[i - 2] && keys[i + 1] === keys[i - 1]) repeats++;
      await pause();
    }
    return repeats;
  }
}
