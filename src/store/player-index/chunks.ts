/**
 * A chunk of the player index. The hashes stand together, so that a search decodes the rest only if one matches.
 *
 *     | hash, 4 bytes, for each entry | stream and row, each a varint of the step from the entry before |
 */

/** A row that holds the first record of a player whose id has this hash, an int32. */
export interface Arrival {
  readonly hash: number;
  readonly stream: number;
  readonly first: number;
}

const HASH_BYTES = 4;
const LONGEST_VARINT = 8;

export function encodeChunk(arrivals: readonly Arrival[]): Uint8Array {
  const bytes = Buffer.allocUnsafe(arrivals.length * (HASH_BYTES + 2 * LONGEST_VARINT));
  const view = viewOf(bytes);
  let at = arrivals.length * HASH_BYTES;
  for (let i = 0, stream = 0, first = 0; i < arrivals.length; i++) {
    view.setInt32(i * HASH_BYTES, arrivals[i].hash, true);
    at = putStep(bytes, putStep(bytes, at, arrivals[i].stream - stream), arrivals[i].first - first);
    ({ stream, first } = arrivals[i]);
  }
  return bytes.subarray(0, at);
}

function putStep(bytes: Uint8Array, start: number, step: number): number {
  let at = start;
  let rest = step < 0 ? -2 * step - 1 : 2 * step;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = 128 | rest;
  bytes[at] = rest;
  return at + 1;
}

/** The hashes that a search wants. Most others are turned away by their low byte, which is quicker than the set. */
export class Wanted {
  readonly #hashes: ReadonlySet<number>;
  readonly #lowBytes = new Uint8Array(256);

  constructor(hashes: readonly number[]) {
    this.#hashes = new Set(hashes);
    for (const hash of hashes) this.#lowBytes[hash & 255] = 1;
  }

  has(hash: number): boolean {
    return this.#lowBytes[hash & 255] === 1 && this.#hashes.has(hash);
  }
}

/** Steps through the streams and rows of a chunk. */
class Places {
  stream = 0;
  first = 0;
  /** In bytes. */
  at: number;
  #passed = 0;
  readonly #bytes: Uint8Array;

  constructor(count: number, bytes: Uint8Array) {
    this.at = count * HASH_BYTES;
    this.#bytes = bytes;
  }

  /** Moves on to this entry. */
  reach(entry: number): this {
    for (; this.#passed <= entry; this.#passed++) {
      this.stream += this.#step();
      this.first += this.#step();
    }
    return this;
  }

  #step(): number {
    const bytes = this.#bytes;
    let value = 0;
    let scale = 1;
    for (; bytes[this.at] >= 128; scale *= 128) value += (bytes[this.at++] - 128) * scale;
    value += bytes[this.at++] * scale;
    return value & 1 ? -(value + 1) / 2 : value / 2;
  }
}

/** Adds the chunk's entries to `arrivals`, or only those that are wanted. */
export function decodeChunk(count: number, bytes: Uint8Array, wanted?: Wanted, arrivals: Arrival[] = []): Arrival[] {
  const [view, places] = [viewOf(bytes), new Places(count, bytes)];
  for (let i = 0; i < count; i++) {
    const hash = view.getInt32(i * HASH_BYTES, true);
    if (wanted && !wanted.has(hash)) continue;
    const { stream, first } = places.reach(i);
    arrivals.push({ hash, stream, first });
  }
  return arrivals;
}

/** The chunk without those of its wanted entries that go, if any do. What lies between them is copied as it is. */
export function chunkWithout(
  count: number,
  bytes: Uint8Array,
  wanted: Wanted | undefined,
  goes: (arrival: Arrival) => boolean,
): [count: number, bytes: Uint8Array] | undefined {
  const [view, ahead, places] = [viewOf(bytes), new Places(count, bytes), new Places(count, bytes)];
  const isGone = (i: number): boolean => {
    const hash = view.getInt32(i * HASH_BYTES, true);
    return (!wanted || wanted.has(hash)) && goes({ hash, stream: ahead.reach(i).stream, first: ahead.first });
  };
  const [hashes, steps]: Uint8Array[][] = [[], []];
  let [kept, stream, first] = [0, 0, 0];
  for (let start = 0, end = 0; start < count; start = ++end) {
    while (end < count && !isGone(end)) end++;
    if (end - start === count) return undefined;
    if (end === start) continue;
    // Only the first of a run of kept entries has another before it than it had.
    const step = Buffer.allocUnsafe(2 * LONGEST_VARINT);
    const length = putStep(step, putStep(step, 0, places.reach(start).stream - stream), places.first - first);
    const from = places.at;
    if (end < count) ({ stream, first } = places.reach(end - 1));
    hashes.push(bytes.subarray(start * HASH_BYTES, end * HASH_BYTES));
    steps.push(step.subarray(0, length), bytes.subarray(from, end < count ? places.at : bytes.length));
    kept += end - start;
  }
  return kept === count ? undefined : [kept, Buffer.concat([...hashes, ...steps])];
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
