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

/** Adds the chunk's entries to `arrivals`, or only those with one of `hashes`. */
export function decodeChunk(
  count: number,
  bytes: Uint8Array,
  hashes?: ReadonlySet<number>,
  arrivals: Arrival[] = [],
): Arrival[] {
  const view = viewOf(bytes);
  let at = count * HASH_BYTES;
  const take = (): number => {
    let value = 0;
    let scale = 1;
    for (; bytes[at] >= 128; scale *= 128) value += (bytes[at++] - 128) * scale;
    value += bytes[at++] * scale;
    return value & 1 ? -(value + 1) / 2 : value / 2;
  };
  for (let i = 0, decoded = 0, stream = 0, first = 0; i < count; i++) {
    const hash = view.getInt32(i * HASH_BYTES, true);
    if (hashes && !hashes.has(hash)) continue;
    for (; decoded <= i; decoded++) {
      stream += take();
      first += take();
    }
    arrivals.push({ hash, stream, first });
  }
  return arrivals;
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
