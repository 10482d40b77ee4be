/**
 * A block is some rows of numbers and texts, stored by column and read where it lies.
 *
 *     | rows | numbers in a row | texts in a row | where the texts start |      four u32
 *     | base, f64 | where the cells start, u32 | bytes in a cell, u32 |         for each column
 *     | each column's cells | each text column's UTF-8 |
 *
 * A cell is the distance from its column's base, in as few of 0, 1, 2 or 4 bytes as the block needs, or else the number
 * itself as a float. A text column's cells are where each text starts, and then where the last one ends.
 */

export interface BlockRow {
  readonly numbers: number[];
  readonly texts: string[];
}

const [ROWS, NUMBERS, TEXTS, TEXTS_AT, HEADER_BYTES] = [0, 4, 8, 12, 16];
const [BASE, CELLS_AT, WIDTH, COLUMN_BYTES] = [0, 8, 12, 16];

export class Block {
  readonly rows: number;
  readonly bytes: Buffer;
  /** Set by whoever reads it, and cleared by the cache. */
  used = true;
  readonly #data: DataView;
  readonly #numbers: number;
  readonly #textsAt: number;

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.bytes = Buffer.from(buffer, byteOffset, length);
    this.#data = new DataView(buffer, byteOffset, length);
    this.rows = this.#data.getUint32(ROWS, true);
    this.#numbers = this.#data.getUint32(NUMBERS, true);
    this.#textsAt = this.#data.getUint32(TEXTS_AT, true);
  }

  number(column: number, row: number): number {
    const data = this.#data;
    const described = HEADER_BYTES + column * COLUMN_BYTES;
    const width = data.getUint32(described + WIDTH, true);
    const at = data.getUint32(described + CELLS_AT, true) + row * width;
    const base = data.getFloat64(described + BASE, true);
    if (width === 2) return base + data.getUint16(at, true);
    if (width === 4) return base + data.getUint32(at, true);
    if (width === 1) return base + data.getUint8(at);
    return width === 0 ? base : data.getFloat64(at, true);
  }

  text(column: number, row: number): string {
    const start = this.#textStart(column, row);
    const end = this.#textStart(column, row + 1);
    return start === end ? "" : this.bytes.toString("utf8", start, end);
  }

  /** The texts of a run of rows. ASCII is converted in one call. */
  texts(column: number, from: number, to: number): string[] {
    const start = this.#textStart(column, from);
    const end = this.#textStart(column, to);
    const joined = start === end ? "" : this.bytes.toString("utf8", start, end);
    const texts: string[] = [];
    for (let row = from, at = 0; row < to; row++) {
      const next = this.#textStart(column, row + 1) - start;
      texts.push(joined.length === end - start ? joined.slice(at, next) : this.text(column, row));
      at = next;
    }
    return texts;
  }

  /** Negative when the row's text comes before `other[from .. to]` in byte order. */
  compareText(column: number, row: number, other: Uint8Array, from: number, to: number): number {
    const { bytes } = this;
    const start = this.#textStart(column, row);
    const length = this.#textStart(column, row + 1) - start;
    for (let i = 0, shared = Math.min(length, to - from); i < shared; i++) {
      if (bytes[start + i] !== other[from + i]) return bytes[start + i] - other[from + i];
    }
    return length - (to - from);
  }

  decode(): BlockRow[] {
    const rows = Array.from({ length: this.rows }, (): BlockRow => ({ numbers: [], texts: [] }));
    for (let column = 0; column < this.#numbers; column++)
      for (let row = 0; row < this.rows; row++) rows[row].numbers.push(this.number(column, row));
    for (let column = 0; column < this.#data.getUint32(TEXTS, true); column++)
      for (const [row, text] of this.texts(column, 0, this.rows).entries()) rows[row].texts.push(text);
    return rows;
  }

  #textStart(column: number, row: number): number {
    return this.#textsAt + (this.number(this.#numbers + column, row) | 0);
  }
}

/** There is at least one row, and all have the same columns. */
export function encodeBlock(rows: readonly BlockRow[]): Uint8Array {
  const columns = rows[0].numbers.map((_, column) => rows.map(({ numbers }) => numbers[column]));
  let textBytes = 0;
  const texts = rows[0].texts.map((_, column) => {
    const cells = rows.map((row) => row.texts[column]);
    const joined = cells.join("");
    const isAscii = Buffer.byteLength(joined) === joined.length;
    const starts = [textBytes];
    for (const text of cells) {
      textBytes += isAscii ? text.length : Buffer.byteLength(text);
      starts.push(textBytes);
    }
    columns.push(starts);
    return joined;
  });
  const forms = columns.map(formOf);
  let at = HEADER_BYTES + columns.length * COLUMN_BYTES;
  const textsAt = forms.reduce((end, { width }, column) => end + width * columns[column].length, at);
  const bytes = Buffer.alloc(textsAt + textBytes);
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  data.setUint32(ROWS, rows.length, true);
  data.setUint32(NUMBERS, rows[0].numbers.length, true);
  data.setUint32(TEXTS, texts.length, true);
  data.setUint32(TEXTS_AT, textsAt, true);
  for (const [column, { base, width }] of forms.entries()) {
    const described = HEADER_BYTES + column * COLUMN_BYTES;
    data.setFloat64(described + BASE, base, true);
    data.setUint32(described + CELLS_AT, at, true);
    data.setUint32(described + WIDTH, width, true);
    for (const value of columns[column]) {
      if (width === 1) data.setUint8(at, value - base);
      else if (width === 2) data.setUint16(at, value - base, true);
      else if (width === 4) data.setUint32(at, value - base, true);
      else if (width === 8) data.setFloat64(at, value, true);
      at += width;
    }
  }
  bytes.write(texts.join(""), textsAt);
  return bytes;
}

function formOf(values: readonly number[]): { base: number; width: number } {
  let [base, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isSafeInteger(value)) return { base: 0, width: 8 };
    base = Math.min(base, value);
    most = Math.max(most, value);
  }
  return { base, width: [0, 1, 2, 4].find((width) => most - base < 256 ** width) ?? 8 };
}
