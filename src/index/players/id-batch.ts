/** Two int32s of key. It stays secret, so that nobody can choose ids that collide. */
export type Seed = readonly [number, number];

/** Many ids, or other short texts, as UTF-8, with a 64-bit keyed hash of each. It is reused, so its contents last until the next `encode`. */
export class IdBatch {
  bytes: Buffer = Buffer.alloc(4096);
  /** Id `i` is `bytes[starts[i] .. starts[i + 1]]`. */
  starts: Int32Array = new Int32Array(65);
  /** Two ints an id. */
  hashes: Int32Array = new Int32Array(128);
  #words: DataView = viewOf(this.bytes);

  /** Converts all the ids in one call: a call for each would cost more than looking them up. */
  encode(ids: readonly string[]): void {
    const joined = ids.join("");
    this.reserve(ids.length, joined.length * 3);
    const allAscii = this.bytes.write(joined) === joined.length;
    const starts = this.starts;
    for (let i = 0; i < ids.length; i++) {
      starts[i + 1] = starts[i] + (allAscii ? ids[i].length : Buffer.byteLength(ids[i]));
    }
  }

  /** Makes the batch one short id: a byte, then text. ASCII is copied here, which is quicker than a call to convert it. */
  encodePrefixed(first: number, text: string): void {
    this.reserve(1, 1 + text.length * 3);
    const { bytes } = this;
    let all = 0;
    bytes[0] = first;
    for (let i = 0; i < text.length; i++) {
      bytes[1 + i] = text.charCodeAt(i);
      all |= text.charCodeAt(i);
    }
    this.starts[1] = 1 + (all < 0x80 ? text.length : bytes.write(text, 1));
  }

  /** The reverse of `encode`, also in one call if it can be. */
  decode(count: number): string[] {
    const { bytes, starts } = this;
    const joined = bytes.toString("utf8", 0, starts[count]);
    const allAscii = joined.length === starts[count];
    const ids: string[] = [];
    for (let i = 0; i < count; i++)
      ids.push(allAscii ? joined.slice(starts[i], starts[i + 1]) : bytes.toString("utf8", starts[i], starts[i + 1]));
    return ids;
  }

  /** Sets one id from its bytes, which start at a whole int. Ids are put in order, from 0. */
  put(index: number, source: Int32Array, start: number, length: number): void {
    const words = this.#words;
    const at = this.starts[index];
    for (let i = 0; i < length; i += 4) words.setInt32(at + i, source[start + (i >> 2)], true);
    this.starts[index + 1] = at + length;
  }

  /** Whether an id is these bytes, which start at a whole int and are padded with zeros. */
  equals(index: number, source: Int32Array, start: number, length: number): boolean {
    const words = this.#words;
    const at = this.starts[index];
    if (this.starts[index + 1] - at !== length) return false;
    const whole = length >> 2;
    for (let i = 0; i < whole; i++) if (words.getInt32(at + i * 4, true) !== source[start + i]) return false;
    return (length & 3) === 0 || (words.getInt32(at + whole * 4, true) & restMask(length)) === source[start + whole];
  }

  /** HalfSipHash-1-3. The second output int comes from the rest of the final state. */
  hash(index: number, key0: number, key1: number): void {
    const words = this.#words;
    const start = this.starts[index];
    const length = this.starts[index + 1] - start;
    const whole = length >> 2;
    let v0 = key0;
    let v1 = key1;
    let v2 = key0 ^ 0x6c796765;
    let v3 = key1 ^ 0x74656462;
    for (let round = 0; round < whole + 4; round++) {
      let word = round <= whole ? words.getInt32(start + round * 4, true) : 0;
      if (round === whole) word = (word & restMask(length)) | (length << 24);
      else if (round === whole + 1) v2 ^= 0xff;
      v3 ^= word;
      v0 = (v0 + v1) | 0;
      v1 = rotate(v1, 5) ^ v0;
      v2 = (v2 + v3) | 0;
      v3 = rotate(v3, 8) ^ v2;
      v0 = (rotate(v0, 16) + v3) | 0;
      v3 = rotate(v3, 7) ^ v0;
      v2 = (v2 + v1) | 0;
      v1 = rotate(v1, 13) ^ v2;
      v2 = rotate(v2, 16);
      v0 ^= word;
    }
    this.hashes[index * 2] = v1 ^ v3;
    this.hashes[index * 2 + 1] = v0 ^ v2;
  }

  encodeAndHash(ids: readonly string[], seed: Seed): void {
    this.encode(ids);
    for (let i = 0; i < ids.length; i++) this.hash(i, seed[0], seed[1]);
  }

  /** 52 bits of an id's hash, as one exact number. */
  fingerprint(index: number): number {
    return (this.hashes[index * 2] >>> 0) + (this.hashes[index * 2 + 1] >>> 12) * 2 ** 32;
  }

  /** Makes room, and loses what the batch held. */
  reserve(count: number, bytes: number): void {
    if (count >= this.starts.length) {
      this.starts = new Int32Array(count * 2 + 1);
      this.hashes = new Int32Array(count * 4);
    }
    // Ids are read and written in whole ints, up to four bytes past an id's end.
    if (bytes + 4 > this.bytes.length) {
      this.bytes = Buffer.alloc(bytes * 2);
      this.#words = viewOf(this.bytes);
    }
  }
}

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Picks the bytes of an id that are left after its whole ints. */
function restMask(length: number): number {
  return (1 << ((length & 3) * 8)) - 1;
}

function rotate(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}
