import type { BoardShape, ColumnChoices, Columns } from "./columns.ts";
import { BadValue, type Block, BrokenCell, type Cell, isBlank, quoted, type TableRow } from "./formats/table.ts";
import { isNoResult, isOut, readPlace } from "./guess/vocabulary.ts";
import { ScoreColumn, type ScoreHabits, type ScoreOptions } from "./score-column.ts";
import { readId, readJson, readObject, readText } from "./values/cells.ts";
import { NumberReader } from "./values/numbers.ts";
import { Spellings } from "./values/spellings.ts";
import { type TimeOptions, TimeReader } from "./values/times.ts";

export type ExactScore = number | string | (number | string)[];

/** One row of a results file, parsed. */
export interface ResultRow {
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
  readonly displayName?: string;
  /** The bib or other number beside the player. */
  readonly entrant?: string;
  /** The place that the file gives the row. */
  readonly listedRank?: number;
  /** How version 0.1.0 read the row, where that differs. Its event may be in a ledger in that form. */
  readonly earlier?: Pick<ResultRow, "playerId" | "score" | "time" | "eventId" | "matchId">;
}

export interface Fault {
  readonly place: number;
  readonly message: string;
}

export interface ResultBlock {
  readonly unit: string;
  readonly results: readonly ResultRow[];
  readonly faults: readonly Fault[];
  /** How many rows are people without a result, such as those who did not finish. */
  readonly withoutResult?: number;
}

export interface ReadOptions extends ColumnChoices, TimeOptions, ScoreOptions {
  /** Goes in front of entrants' numbers, where those become the ids. */
  readonly numberPrefix?: string;
}

const TOTAL = /^(?:(?:grand )?totals?|sum):?$/i;

/** Makes results of a file's rows, from the top down. Bad rows become faults; a file that cannot be read on throws. */
export class ResultReader {
  readonly #board: BoardShape;
  readonly #note: (text: string) => void;
  readonly #numberPrefix: string;
  readonly #scores: readonly ScoreColumn[];
  readonly #versions = new NumberReader(0);
  readonly #times: TimeReader;
  readonly #spellings: Spellings;
  #scoreSum = 0;
  #resultCount = 0;

  constructor(
    board: BoardShape,
    header: readonly string[],
    columns: Columns,
    options: ReadOptions,
    note: (text: string) => void,
  ) {
    this.#board = board;
    this.#note = note;
    this.#numberPrefix = (columns.namesakes && options.numberPrefix) ?? "";
    this.#scores = board.columns.map((rules, i) => new ScoreColumn(rules, header[columns.score[i]] ?? "", options));
    this.#times = new TimeReader(options);
    this.#spellings = new Spellings(note);
  }

  get habits(): ScoreHabits {
    return this.#scores[0].habits;
  }

  read(block: Block, columns: Columns): ResultBlock {
    const { unit } = block;
    const rows = block.rows.filter((row) => row.fault || !row.cells.every(isBlank));
    const faults = rows.flatMap(({ place, fault }): Fault[] => (fault ? [{ place, message: fault }] : []));
    const sound = faults.length === 0 ? rows : rows.filter((row) => !row.fault);
    const results: ResultRow[] = [];
    let withoutResult = 0;
    this.#learn(sound, columns, block.separator);
    for (const row of sound) {
      try {
        if (this.#hasNoResult(row.cells, columns)) withoutResult++;
        else if (row.cells[columns.score[0]] !== block.header[columns.score[0]]) {
          const result = this.#readRow(row, columns, block);
          if (result) results.push(result);
        }
      } catch (error) {
        if (!(error instanceof BadValue)) throw new Error(`${unit} ${row.place}: ${(error as Error).message}`);
        faults.push({ place: row.place, message: error.message });
      }
    }
    return { unit, results, faults, withoutResult };
  }

  #learn(rows: readonly TableRow[], columns: Columns, separator: string | undefined): void {
    const column = (index: number) => (): Cell[] => rows.map((row) => row.cells[index]);
    for (const [i, index] of columns.score.entries()) this.#scores[i]?.learn(column(index), separator);
    if (columns.time.length > 0) this.#times.learn(column(columns.time[0]));
  }

  /**
   * Whether a row is someone who did not finish, even if it has a score: a golfer who missed the cut has the lowest
   * total of all. On a board of summed points, a retired driver's points still count.
   */
  #hasNoResult(cells: readonly Cell[], { score, place, status }: Columns): boolean {
    if (isNoResult(cells[score[0]]) || (score.length > 1 && score.some((index) => isOut(cells[index])))) return true;
    if (this.#board.operator === "sum" && this.#board.columns[0].order !== "asc") return false;
    return (place !== undefined && isOut(cells[place])) || (status !== undefined && isOut(cells[status]));
  }

  #readRow(row: TableRow, columns: Columns, { format, unit }: Block): ResultRow | undefined {
    const { place, cells } = row;
    const listedRank = columns.place === undefined ? undefined : readPlace(cells[columns.place]);
    const score = this.#readScore(cells, columns.score, format, listedRank);
    if (this.#isTotal(cells, score)) {
      this.#note(`${unit} ${place} is the total of the rows above it, and was left out`);
      return undefined;
    }
    const id = joined(readId, cells, columns.player, "player", format);
    if (id === undefined) throw new BadValue("the player is empty");
    this.#spellings.checkPlayer(id);
    const result = {
      place,
      playerId: this.#numberPrefix + id,
      score,
      time: this.#readTime(cells, columns.time),
      eventId: columns.event === undefined ? undefined : readId(cells[columns.event], "event id", format),
      matchId: columns.match === undefined ? undefined : readText(cells[columns.match], "match id", format),
      scoreVersion: columns.scoreVersion === undefined ? undefined : this.#readVersion(cells[columns.scoreVersion]),
      ruleset: columns.ruleset === undefined ? undefined : readText(cells[columns.ruleset], "ruleset", format),
      segments: this.#readSegments(cells, columns, format),
      metadata: readMetadata(cells, columns, format),
      displayName: joined(readName, cells, columns.name, "name", format),
      entrant: columns.entrant === undefined ? undefined : readName(cells[columns.entrant], "number", format),
      listedRank,
    };
    const mayDiffer = row.earlierCells || columns.namesakes || columns.isTimeGuessed || this.#hasGap();
    return mayDiffer ? Object.assign(result, { earlier: this.#readAsEarlier(row, result, columns, format) }) : result;
  }

  #hasGap(): boolean {
    return this.#scores.some((column) => column.lastGap !== undefined);
  }

  /**
   * The row as version 0.1.0 read it, if that differs. That version used names as ids, took gaps for scores, ignored
   * number formats, and found dates only by their heading.
   */
  #readAsEarlier(row: TableRow, result: ResultRow, columns: Columns, format: Block["format"]): ResultRow["earlier"] {
    const cells = row.earlierCells ?? row.cells;
    const parts = [result.score].flat().map((part, i) => {
      const cell = cells[columns.score[i]];
      return cell instanceof Date ? cell.getTime() / 1000 : (this.#scores[i].lastGap ?? part);
    });
    const text = (index: number | undefined): string | undefined =>
      index === undefined ? undefined : readName(cells[index], "id", format);
    const earlier = {
      playerId: joined(readName, cells, columns.namesakes ?? columns.player, "player", format) ?? result.playerId,
      score: Array.isArray(result.score) ? parts : parts[0],
      // A row with an id of its own is the same event at any time.
      time: result.eventId ? result.time : columns.isTimeGuessed ? undefined : this.#readTime(cells, columns.time),
      eventId: text(columns.event),
      matchId: text(columns.match),
    };
    const isSame = Object.entries(earlier).every(
      ([field, value]) => `${value}` === `${result[field as keyof ResultRow]}`,
    );
    return isSame ? undefined : earlier;
  }

  #readScore(cells: readonly Cell[], indexes: readonly number[], format: Block["format"], rank?: number): ExactScore {
    const scores = this.#scores;
    if (scores.length === 1 && indexes.length === 1) return scores[0].read(cells[indexes[0]], rank);
    const parts = indexes.length === 1 ? readJson(cells[indexes[0]], format) : indexes.map((index) => cells[index]);
    if (Array.isArray(parts) && parts.length === scores.length)
      return parts.map((part, i) => scores[i].read(part, rank));
    const names = this.#board.columns.map((column) => column.name).join(", ");
    throw new BadValue(`score ${quoted(parts)} is not one value for each of the board's columns: ${names}`);
  }

  /**
   * Whether a row is the table's total: it says so, and its score is the sum of those above. A player may be called
   * Total.
   */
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
    if (second === undefined || isBlank(cells[second])) {
      return isBlank(cells[first]) ? undefined : this.#times.read(cells[first]);
    }
    const clock = cells[second] instanceof Date ? cells[second].toISOString().slice(11, -1) : cells[second];
    return this.#times.read(`${String(cells[first] ?? "").replace("T00:00:00.000", "")} ${clock}`);
  }

  #readVersion(cell: Cell): number | undefined {
    return isBlank(cell) ? undefined : Number(this.#versions.read(cell));
  }

  #readSegments(cells: readonly Cell[], columns: Columns, format: Block["format"]): ResultRow["segments"] {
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

/** Reads one column, or a first and a last name as one text. */
function joined(
  read: typeof readText,
  cells: readonly Cell[],
  indexes: readonly number[],
  what: string,
  format: Block["format"],
): string | undefined {
  if (indexes.length < 2) return indexes.length === 0 ? undefined : read(cells[indexes[0]], what, format);
  return indexes.flatMap((index) => read(cells[index], what, format) ?? []).join(" ") || undefined;
}

/** Reads an optional cell. Unlike `readText`, it gives `undefined` for a cell that is neither text nor a number. */
function readName(cell: Cell, what: string, format: Block["format"]): string | undefined {
  if (typeof cell === "number") return String(cell);
  return typeof cell === "string" ? readText(cell, what, format) : undefined;
}

function readMetadata(cells: readonly Cell[], columns: Columns, format: Block["format"]): unknown {
  const whole = columns.metadataObject === undefined ? undefined : cells[columns.metadataObject];
  if (columns.metadata.length === 0) return readJson(whole, format);
  const fields = columns.metadata.filter(([, index]) => !isBlank(cells[index]));
  const own = fields.map(([name, index]) => [
    name,
    cells[index] instanceof BrokenCell ? `${cells[index]}` : cells[index],
  ]);
  const metadata = { ...readObject(whole, "metadata", format), ...Object.fromEntries(own) };
  return Object.keys(metadata).length > 0 ? metadata : undefined;
}
