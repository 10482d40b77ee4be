/**
 * The heads that this process last wrote. Where nobody else can write, they spare each append a read, which costs more
 * than a small row's insert. Streams share places, so one may be forgotten at any time.
 *
 *     a place   | stream | first record of the last row | 48 bits of its hash | total bytes |
 */

import type { RowId } from "../store.ts";
import { tagOf } from "./row-format.ts";

export interface StoredHead {
  readonly row: RowId;
  readonly totalBytes: number;
}

const PLACES = 2 ** 19;
const [STREAM, FIRST, TAG, TOTAL_BYTES, FLOATS] = [0, 1, 2, 3, 4];

export class KnownHeads {
  readonly #floats = new Float64Array(PLACES * FLOATS);

  /** The stream's head, if it is known to be this row. */
  confirm(stream: number, row: RowId | undefined): StoredHead | undefined {
    const [floats, at] = [this.#floats, placeOf(stream)];
    const known = row && floats[at + STREAM] === stream + 1 && floats[at + FIRST] === row.first;
    return known && floats[at + TAG] === tagOf(row) ? { row, totalBytes: floats[at + TOTAL_BYTES] } : undefined;
  }

  /** It may be told before the commit: if that fails, nobody names the row as a parent. */
  note(stream: number, { row, totalBytes }: StoredHead): void {
    const [floats, at] = [this.#floats, placeOf(stream)];
    floats[at + STREAM] = stream + 1;
    floats[at + FIRST] = row.first;
    floats[at + TAG] = tagOf(row);
    floats[at + TOTAL_BYTES] = totalBytes;
  }

  forget(stream: number): void {
    this.#floats[placeOf(stream) + STREAM] = 0;
  }
}

function placeOf(stream: number): number {
  return (stream % PLACES) * FLOATS;
}
