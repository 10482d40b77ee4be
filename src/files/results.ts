import { readId, readJson, readObject, readText } from "./cells.ts";
import {
  type BoardShape,
  type ColumnChoices,
  type Columns,
  describeColumns,
  findColumns,
  hasColumns,
} from "./columns.ts";
import { type DecimalMark, NumberReader } from "./numbers.ts";
import { readTable, type TableSource } from "./read-table.ts";
import { Spellings } from "./spellings.ts";
import { BadValue, type Block, type Cell, isBlank, quoted, type Row } from "./table.ts";
import { type TimeOptions, TimeReader } from "./times.ts";

export type ExactScore = number | string | (number | string)[];

/** One row of a file, understood. */
export interface Result {
  readonly place: number;
  readonly playerId: string;
  readonly score: ExactScore;
  readonly time?: number;
  readonly eventId?: string;
  readonly matchId?: string;
  readonly scoreVersion?: number;
  readonly ruleset?: string;
  readonly segments?: Record<string, string>;
  readonly metadata?: unknown;
}

export interface Fault {
  readonly place: number;
  readonly message: string;
}

export interface ResultBlock {
  readonly unit: string;
  readonly results: readonly Result[];
  readonly faults: readonly Fault[];
}

export interface ReadOptions extends ColumnChoices, TimeOptions {
  readonly decimalMark?: DecimalMark;
  /** Told of anything that is not an error and that the user should know. */
  readonly note: (text: string) => void;
}

const TOTAL = /^(?:(?:grand )?totals?|sum):?$/i;

/** Reads a file of results for a board. Bad rows come back as faults; a file that cannot be read on throws. */
export async function* readResults(
  source: TableSource,
  board: BoardShape,
  options: ReadOptions,
): AsyncGenerator<ResultBlock> {
  const reader = new ResultReader(board, options);
  let isEmpty = true;
  for await (const block of readTable(source, (names) => hasColumns(names, board, options))) {
    isEmpty = false;
    yield reader.read(block);
  }
  if (isEmpty) throw new Error("the file is empty");
}

class ResultReader {
  readonly #board: BoardShape;
  readonly #options: ReadOptions;
  readonly #numbers: readonly NumberReader[];
  readonly #versions = new NumberReader(0);
  readonly #times: TimeReader;
  readonly #spellings: Spellings;
  #columnsNoted = "";
  #scoreSum = 0;
  #resultCount = 0;

  constructor(board: BoardShape, options: ReadOptions) {
    this.#board = board;
    this.#options = options;
    this.#numbers = board.columns.map((column) => new NumberReader(column.decimals, options.decimalMark));
    this.#times = new TimeReader(options);
    this.#spellings = new Spellings(options.note);
  }

  read(block: Block): ResultBlock {
    const { unit } = block;
    const rows = block.rows.filter((row) => row.fault || !row.cells.every(isBlank));
    const faults = rows.flatMap(({ place, fault }): Fault[] => (fault ? [{ place, message: fault }] : []));
    const results: Result[] = [];
    if (block.header.length === 0) return { unit, results, faults };
    const columns = findColumns(block.header, this.#board, this.#options);
    this.#noteColumns(describeColumns(block.header, columns, this.#board));
    const sound = faults.length === 0 ? rows : rows.filter((row) => !row.fault);
    this.#learn(sound, columns, block.separator);
    for (const row of sound) {
      try {
        const result = this.#readRow(row, columns, block);
        if (result) results.push(result);
      } catch (error) {
        if (!(error instanceof BadValue)) throw new Error(`${unit} ${row.place}: ${(error as Error).message}`);
        faults.push({ place: row.place, message: error.message });
      }
    }
    return { unit, results, faults };
  }

  #noteColumns(description: string): void {
    if (description !== this.#columnsNoted) this.#options.note(description);
    this.#columnsNoted = description;
  }

  #learn(rows: readonly Row[], columns: Columns, separator: string | undefined): void {
    const column = (index: number) => (): Cell[] => rows.map((row) => row.cells[index]);
    for (const [i, index] of columns.score.entries()) this.#numbers[i]?.learn(column(index), separator);
    if (columns.time.length > 0) this.#times.learn(column(columns.time[0]));
  }

  #readRow({ place, cells }: Row, columns: Columns, { format, unit }: Block): Result | undefined {
    const text = (index: number | undefined, what: string): string | undefined =>
      index === undefined ? undefined : readText(cells[index], what, format);
    const score = this.#readScore(cells, columns.score, format);
    if (this.#isTotal(cells, score)) {
      this.#options.note(`${unit} ${place} is the total of the rows above it, and was left out`);
      return undefined;
    }
    const playerId = readId(cells[columns.player], "player", format);
    if (playerId === undefined) throw new BadValue("the player is empty");
    this.#spellings.checkPlayer(playerId);
    return {
      place,
      playerId,
      score,
      time: this.#readTime(cells, columns.time),
      eventId: columns.event === undefined ? undefined : readId(cells[columns.event], "event id", format),
      matchId: text(columns.match, "match id"),
      scoreVersion: columns.scoreVersion === undefined ? undefined : this.#readVersion(cells[columns.scoreVersion]),
      ruleset: text(columns.ruleset, "ruleset"),
      segments: this.#readSegments(cells, columns, format),
      metadata: readMetadata(cells, columns, format),
    };
  }

  #readScore(cells: readonly Cell[], indexes: readonly number[], format: Block["format"]): ExactScore {
    const numbers = this.#numbers;
    if (numbers.length === 1 && indexes.length === 1) return numbers[0].read(cells[indexes[0]]);
    const parts = indexes.length === 1 ? readJson(cells[indexes[0]], format) : indexes.map((index) => cells[index]);
    if (Array.isArray(parts) && parts.length === numbers.length) return parts.map((part, i) => numbers[i].read(part));
    const names = this.#board.columns.map((column) => column.name).join(", ");
    throw new BadValue(`score ${quoted(parts)} is not one value for each of the board's columns: ${names}`);
  }

  /** A player may be called Total, but will not also score exactly what everyone above did together. */
  #isTotal(cells: readonly Cell[], score: ExactScore): boolean {
    const value = Number(Array.isArray(score) ? score[0] : score);
    const addsUp = this.#resultCount > 1 && value !== 0 && Math.abs(value - this.#scoreSum) <= Math.abs(value) * 1e-9;
    if (addsUp && cells.some((cell) => typeof cell === "string" && TOTAL.test(cell.trim()))) return true;
    this.#scoreSum += value;
    this.#resultCount++;
    return false;
  }

  #readTime(cells: readonly Cell[], [first, second]: readonly number[]): number | undefined {
    if (first === undefined) return undefined;
    if (second === undefined || isBlank(cells[second])) return this.#times.read(cells[first]);
    const clock = cells[second] instanceof Date ? cells[second].toISOString().slice(11, -1) : cells[second];
    return this.#times.read(`${String(cells[first] ?? "").replace("T00:00:00.000", "")} ${clock}`);
  }

  #readVersion(cell: Cell): number | undefined {
    return isBlank(cell) ? undefined : Number(this.#versions.read(cell));
  }

  #readSegments(cells: readonly Cell[], columns: Columns, format: Block["format"]): Result["segments"] {
    if (this.#board.segments.length === 0) return undefined;
    const { segmentsObject } = columns;
    const object = segmentsObject === undefined ? undefined : readObject(cells[segmentsObject], "segments", format);
    let segments: Record<string, string> | undefined;
    for (const name of this.#board.segments) {
      const index = columns.segments.find(([segment]) => segment === name)?.[1];
      const own = index === undefined ? undefined : readText(cells[index], name, format);
      const value = own ?? readText(object?.[name], name, "json");
      if (value === undefined) continue;
      this.#spellings.checkSegment(name, value);
      segments ??= {};
      segments[name] = value;
    }
    return segments;
  }
}

function readMetadata(cells: readonly Cell[], columns: Columns, format: Block["format"]): unknown {
  const whole = columns.metadataObject === undefined ? undefined : cells[columns.metadataObject];
  if (columns.metadata.length === 0) return readJson(whole, format);
  const fields = columns.metadata.filter(([, index]) => !isBlank(cells[index]));
  const own = fields.map(([name, index]) => [name, cells[index]]);
  const metadata = { ...readObject(whole, "metadata", format), ...Object.fromEntries(own) };
  return Object.keys(metadata).length > 0 ? metadata : undefined;
}
