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
  const bytes = Buffer.alloc(arrivals.length * (HASH_BYTES + 2 * LONGEST_VARINT));
  let at = arrivals.length * HASH_BYTES;
  const put = (step: number): void => {
    let rest = step < 0 ? -2 * step - 1 : 2 * step;
    for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = 128 + (rest % 128);
    bytes[at++] = rest;
  };
  for (let i = 0; i < arrivals.length; i++) {
    bytes.writeInt32LE(arrivals[i].hash, i * HASH_BYTES);
    put(arrivals[i].stream - (i > 0 ? arrivals[i - 1].stream : 0));
    put(arrivals[i].first - (i > 0 ? arrivals[i - 1].first : 0));
  }
  return bytes.subarray(0, at);
}

/** The chunk's entries, or only those with one of `hashes`. */
export function decodeChunk(count: number, chunk: Uint8Array, hashes?: ReadonlySet<number>): Arrival[] {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  const isWanted = (i: number): boolean => !hashes || hashes.has(bytes.readInt32LE(i * HASH_BYTES));
  let at = count * HASH_BYTES;
  const take = (): number => {
    let [value, scale] = [0, 1];
    for (; bytes[at] >= 128; scale *= 128) value += (bytes[at++] - 128) * scale;
    value += bytes[at++] * scale;
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  };
  const arrivals: Arrival[] = [];
  for (let i = 0, decoded = 0, stream = 0, first = 0; i < count; i++) {
    if (!isWanted(i)) continue;
    for (; decoded <= i; decoded++) {
      stream += take();
      first += take();
    }
    arrivals.push({ hash: bytes.readInt32LE(i * HASH_BYTES), stream, first });
  }
  return arrivals;
}
