import type { Pacer } from "../../engine/index.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";

const BUCKETS = 256;

/**
 * Finds an event that was recorded twice, in eight bytes an event. The key is the fingerprint mixed with the time and
 * the player's number. With the bucket that makes 72 bits, so a false alarm is not to be expected in a billion events.
 */
export class EventTally {
  readonly #buckets: { keys: Int32Array; length: number }[] = [];

  add({ player, fingerprint, time }: LedgerRecord): void {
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

  async countRepeats(pacer: Pacer): Promise<number> {
    const pause = pacer.start();
    let repeats = 0;
    for (const { keys, length } of Object.values(this.#buckets)) {
      new BigInt64Array(keys.buffer, 0, length / 2).sort();
      for (let i = 2; i < length; i += 2) if (keys[i] === keys[i - 2] && keys[i + 1] === keys[i - 1]) repeats++;
      await pause();
    }
    return repeats;
  }
}
