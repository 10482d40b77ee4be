/**
 * A list of rows in full blocks, so that a row's index gives its block. A list that is searched has levels of first
 * keys above its rows, up to a single block: with 256 rows to a block, three blocks find one of 16 million rows.
 */
import { mapAll } from "../query/miss.ts";
import { type Block, type BlockRow, encodeBlock } from "./block.ts";
import { blockKey, type ListKind, type TableContents } from "./table-layout.ts";

/** A table's blocks. One that is not at hand is a `Miss`. */
export interface Blocks {
  get(key: number): Block;
}

export type KeyedBlock = readonly [key: number, bytes: Uint8Array];

function topLevel(kind: ListKind, count: number, blockBits: number): number {
  let level = 0;
  if (kind.keyNumbers + kind.keyTexts > 0) while (count > 2 ** (blockBits * (level + 1))) level++;
  return level;
}

function keyOf({ keyNumbers, keyTexts }: ListKind, { numbers, texts }: BlockRow): BlockRow {
  return { numbers: numbers.slice(0, keyNumbers), texts: texts.slice(0, keyTexts) };
}

export class BlockList {
  readonly count: number;
  readonly #blocks: Blocks;
  readonly #kind: ListKind;
  readonly #bits: number;
  readonly #top: number;

  constructor(blocks: Blocks, { counts, blockBits }: TableContents, kind: ListKind) {
    this.count = counts[kind.id];
    this.#blocks = blocks;
    this.#kind = kind;
    this.#bits = blockBits;
    this.#top = topLevel(kind, this.count, blockBits);
  }

  blockOf(index: number): Block {
    return this.#block(0, index >> this.#bits);
  }

  /** Where an index is within its block. */
  rowOf(index: number): number {
    return index & ((1 << this.#bits) - 1);
  }

  number(column: number, index: number): number {
    return this.blockOf(index).number(column, this.rowOf(index));
  }

  text(column: number, index: number): string {
    return this.blockOf(index).text(column, this.rowOf(index));
  }

  /** Reads the rows from one index up to another, in a run for each block. `index` is that of the run's first row. */
  read<T>(from: number, to: number, run: (block: Block, from: number, to: number, index: number) => T[]): T[] {
    const starts: number[] = [];
    for (let index = from; index < to; index += (1 << this.#bits) - this.rowOf(index)) starts.push(index);
    const runs = mapAll(starts, (index) => {
      const block = this.blockOf(index);
      const row = this.rowOf(index);
      return run(block, row, Math.min(block.rows, row + to - index), index);
    });
    return runs.length === 1 ? runs[0] : runs.flat();
  }

  /** How many rows pass a test of their key. All that pass must come first. */
  countWhile(passes: (block: Block, row: number) => boolean): number {
    if (this.count === 0) return 0;
    for (let level = this.#top, index = 0; ; level--) {
      const block = this.#block(level, index);
      let low = 0;
      for (let high = block.rows; low < high; ) {
        const middle = (low + high) >> 1;
        if (passes(block, middle)) low = middle + 1;
        else high = middle;
      }
      const passed = (index << this.#bits) + low;
      if (level === 0 || passed === 0) return passed;
      index = passed - 1;
    }
  }

  /** Changes a row, and the first keys that repeat it, in `edited`: the rows of each block that has changed, by its key. */
  edit(index: number, edited: Map<number, BlockRow[]>, change: (row: BlockRow) => void): void {
    let row: BlockRow | undefined;
    for (let level = 0, at = index; level <= this.#top; level++, at >>= this.#bits) {
      const key = blockKey(this.#kind, level, at >> this.#bits);
      const rows = edited.get(key) ?? this.#blocks.get(key).decode();
      edited.set(key, rows);
      if (row) rows[this.rowOf(at)] = keyOf(this.#kind, row);
      else {
        row = rows[this.rowOf(at)];
        change(row);
      }
      if (this.rowOf(at) !== 0) return;
    }
  }

  #block(level: number, index: number): Block {
    return this.#blocks.get(blockKey(this.#kind, level, index));
  }
}

/** Writes a list, and keeps only the unfinished block of each level. */
export class ListWriter {
  count = 0;
  readonly #kind: ListKind;
  readonly #bits: number;
  readonly #out: KeyedBlock[];
  readonly #levels: { rows: BlockRow[]; written: number }[] = [];

  constructor(kind: ListKind, blockBits: number, out: KeyedBlock[]) {
    this.#kind = kind;
    this.#bits = blockBits;
    this.#out = out;
  }

  add(row: BlockRow): void {
    this.count++;
    this.#add(0, row);
  }

  /** Writes the last blocks, and files the number of rows in `counts`. */
  finish(counts: number[]): void {
    const top = topLevel(this.#kind, this.count, this.#bits);
    for (let level = 0; level <= top; level++) if (this.#levels[level]?.rows.length > 0) this.#write(level);
    counts[this.#kind.id] = this.count;
  }

  #add(level: number, row: BlockRow): void {
    this.#levels[level] ??= { rows: [], written: 0 };
    if (this.#levels[level].rows.push(row) === 1 << this.#bits) this.#write(level);
  }

  #write(level: number): void {
    const kind = this.#kind;
    const { rows, written } = this.#levels[level];
    this.#levels[level] = { rows: [], written: written + 1 };
    this.#out.push([blockKey(kind, level, written), encodeBlock(rows)]);
    if (kind.keyNumbers + kind.keyTexts > 0) this.#add(level + 1, keyOf(kind, rows[0]));
  }
}
