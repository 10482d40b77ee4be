/**
 * The columns of a block. One piece of code describes a layout for both directions: it passes each value through a
 * column, which a writer keeps and a reader replaces with the one that was kept. Both must therefore open their columns
 * in the same order.
 *
 *     | length of the bits | bits | deflated bytes |
 *
 *     integers, in the bits   | count | least | width | each one less the least, in `width` bits |
 *     bytes, in the bits      | count |              the bytes themselves are deflated together
 *
 * Ids and times are close to random within their range, so deflate would only spend time on them.
 */
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { asBuffer } from "../ledger/row-format.ts";

/** An integer column holds values above minus this and below it. */
export const INTEGER_BOUND: number = 2 ** 52;
/** A damaged length may ask for no more memory than this. */
export const MOST_BLOCK_BYTES: number = 2 ** 28;
const LENGTH_BYTES = 4;
const WIDTH_BITS = 6;
/** With up to seven bits before it, a step still fits an int32. */
const STEP_BITS = 24;
const STEP = 2 ** STEP_BITS;

export interface Column {
  pass(value: number): number;
}

export interface ByteColumn extends Column {
  /** A writer copies these bytes, and a reader fills them in. */
  passAll(bytes: Uint8Array): void;
}

export interface Columns {
  readonly reading: boolean;
  integers(): Column;
  bytes(): ByteColumn;
}

export class ColumnWriter implements Columns {
  readonly reading = false;
  readonly #columns: (KeptIntegers | KeptBytes)[] = [];

  integers(): Column {
    const column = new KeptIntegers();
    this.#columns.push(column);
    return column;
  }

  bytes(): ByteColumn {
    const column = new KeptBytes();
    this.#columns.push(column);
    return column;
  }

  finish(): Buffer {
    const bits = new BitWriter();
    const plain: Uint8Array[] = [];
    for (const column of this.#columns) {
      if (column instanceof KeptIntegers) packIntegers(bits, column.values);
      else {
        bits.putSized(column.kept.length);
        plain.push(column.kept);
      }
    }
    const packed = bits.finish();
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32LE(packed.length);
    return Buffer.concat([length, packed, deflateRawSync(Buffer.concat(plain))]);
  }
}

/** Damaged bytes make it throw, or give wrong values. */
export class ColumnReader implements Columns {
  readonly reading = true;
  readonly #bits: BitReader;
  #plain: Uint8Array;

  constructor(bytes: Uint8Array) {
    const end = LENGTH_BYTES + asBuffer(bytes).readUInt32LE();
    // The bits are read four bytes at a time, which may reach into the deflated part.
    this.#bits = new BitReader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 8 * LENGTH_BYTES);
    this.#plain = inflateRawSync(bytes.subarray(end), { maxOutputLength: MOST_BLOCK_BYTES });
  }

  integers(): Column {
    const bits = this.#bits;
    const count = bits.takeSized();
    if (count === 0) return new PackedIntegers(bits.split(0), 0, 0);
    const least = (bits.take(1) ? -1 : 1) * bits.takeSized();
    const width = bits.take(WIDTH_BITS);
    return new PackedIntegers(bits.split(count * width), least, width);
  }

  bytes(): ByteColumn {
    const count = this.#bits.takeSized();
    const own = this.#plain.subarray(0, count);
    this.#plain = this.#plain.subarray(count);
    return new InflatedBytes(own);
  }
}

function packIntegers(bits: BitWriter, values: readonly number[]): void {
  bits.putSized(values.length);
  if (values.length === 0) return;
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  const width = widthOf(most - least);
  bits.put(least < 0 ? 1 : 0, 1);
  bits.putSized(Math.abs(least));
  bits.put(width, WIDTH_BITS);
  for (const value of values) bits.put(value - least, width);
}

function widthOf(value: number): number {
  return value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);
}

class KeptIntegers implements Column {
  readonly values: number[] = [];

  pass(value: number): number {
    this.values.push(value);
    return value;
  }
}

class KeptBytes implements ByteColumn {
  #bytes = Buffer.allocUnsafe(512);
  #length = 0;

  get kept(): Uint8Array {
    return this.#bytes.subarray(0, this.#length);
  }

  pass(value: number): number {
    this.#makeRoom(1);
    this.#bytes[this.#length++] = value;
    return value;
  }

  passAll(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  #makeRoom(more: number): void {
    if (this.#length + more > this.#bytes.length) this.#bytes = Buffer.concat([this.kept], 2 * (this.#length + more));
  }
}

class PackedIntegers implements Column {
  readonly #bits: BitReader;
  readonly #least: number;
  readonly #width: number;

  constructor(bits: BitReader, least: number, width: number) {
    this.#bits = bits;
    this.#least = least;
    this.#width = width;
  }

  pass(): number {
    return this.#least + this.#bits.take(this.#width);
  }
}

class InflatedBytes implements ByteColumn {
  readonly #bytes: Uint8Array;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  pass(): number {
    return this.#bytes[this.#at++];
  }

  passAll(bytes: Uint8Array): void {
    bytes.set(this.#bytes.subarray(this.#at, this.#at + bytes.length));
    this.#at += bytes.length;
  }
}

/** Low bits come first. */
class BitWriter {
  readonly #bytes = new KeptBytes();
  #pending = 0;
  #pendingBits = 0;

  put(value: number, width: number): void {
    for (let [rest, left] = [value, width]; left > 0; rest = Math.floor(rest / STEP), left -= STEP_BITS) {
      this.#pending |= (rest & (STEP - 1)) << this.#pendingBits;
      this.#pendingBits += Math.min(left, STEP_BITS);
      for (; this.#pendingBits >= 8; this.#pendingBits -= 8, this.#pending >>>= 8) this.#bytes.pass(this.#pending);
    }
  }

  putSized(value: number): void {
    this.put(widthOf(value), WIDTH_BITS);
    this.put(value, widthOf(value));
  }

  finish(): Uint8Array {
    this.put(0, 7);
    return this.#bytes.kept;
  }
}

class BitReader {
  readonly #view: DataView;
  #at: number;

  constructor(view: DataView, at: number) {
    this.#view = view;
    this.#at = at;
  }

  take(width: number): number {
    if (width > STEP_BITS) return this.take(STEP_BITS) + this.take(width - STEP_BITS) * STEP;
    const at = this.#at;
    this.#at = at + width;
    return (this.#view.getInt32(at >>> 3, true) >>> (at & 7)) & ((1 << width) - 1);
  }

  takeSized(): number {
    return this.take(this.take(WIDTH_BITS));
  }

  /** Skips these bits, and gives a reader of them. */
  split(bits: number): BitReader {
    this.#at += bits;
    return new BitReader(this.#view, this.#at - bits);
  }
}
