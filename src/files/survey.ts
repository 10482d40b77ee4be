/**
 * Opens a file of results and studies its first rows, so that an import can stop before it writes anything.
 *
 *   bytes ─► blocks of rows ─┬─ the first 100,000 ─► survey: columns, namesakes, decimals ─► results
 *                            └─ the rest, streamed and read as the survey decided ─────────► results
 */
import { type BoardShape, type Columns, describeColumns } from "./columns.ts";
import { BLOCK_ROWS, readTable, type TableSource } from "./formats/read-table.ts";
import { type Block, quoted, slices } from "./formats/table.ts";
import { findColumns, hasColumns } from "./guess/find-columns.ts";
import { findNamesakes, type Namesakes } from "./guess/namesakes.ts";
import { inListedOrder, listsPlaces } from "./guess/places.ts";
import { type Proposal, propose, UNKNOWN_BOARD } from "./guess/proposal.ts";
import { type ReadOptions, type ResultBlock, ResultReader, type ResultRow } from "./results.ts";
import { decimalsOf } from "./values/numbers.ts";
import { noteCaseTwins } from "./values/spellings.ts";

/** How many rows are studied before any is sent: more than the largest marathon has finishers. */
const SURVEYED_ROWS = 100_000;

export interface Survey {
  readonly columns: Columns;
  /** The results in the first rows. */
  readonly results: readonly ResultRow[];
  /** Whether those are all of the file's rows. */
  readonly isWhole: boolean;
  /** Whether entrants' numbers became the ids, because some share a name. */
  readonly usesNumbers: boolean;
  /** Messages for the user. Reading the blocks may add more. */
  readonly notes: string[];
  /** The whole file. Only one survey of a file can read it. */
  readonly blocks: () => AsyncGenerator<ResultBlock>;
}

export class ResultFile {
  readonly #head: Block;
  readonly #rest: AsyncGenerator<Block> | undefined;

  private constructor(head: Block, rest: AsyncGenerator<Block> | undefined) {
    this.#head = head;
    this.#rest = rest;
  }

  static async open(source: TableSource, board: BoardShape, options: ReadOptions): Promise<ResultFile> {
    const rest = readTable(source, (names) => hasColumns(names, board, options));
    const blocks: Block[] = [];
    let rowCount = 0;
    while (rowCount <= SURVEYED_ROWS) {
      const { done, value } = await rest.next();
      if (done) break;
      blocks.push(value);
      rowCount += value.rows.length;
    }
    const last = blocks.at(-1);
    if (!last?.header.length) throw new Error(last?.rows.find((row) => row.fault)?.fault ?? "the file is empty");
    const head = { ...last, rows: blocks.flatMap((block) => block.rows) };
    return new ResultFile(head, rowCount > SURVEYED_ROWS ? rest : undefined);
  }

  get header(): readonly string[] {
    return this.#head.header;
  }

  propose(options: ReadOptions): Proposal {
    const { reader, columns, block } = this.#readHead(UNKNOWN_BOARD, { ...options, round: false });
    if (block.results.length === 0) {
      const fault = block.faults[0] ? ` (${block.unit} ${block.faults[0].place}: ${block.faults[0].message})` : "";
      throw new Error(`the file has no result to make a board from${fault}`);
    }
    const scoreHeading = this.#head.header[columns.score[0]];
    return propose({ results: block.results, isWhole: !this.#rest, scoreHeading, habits: reader.habits });
  }

  /** Throws if the file cannot be imported as it is. Bad rows come back in the blocks, as faults. */
  survey(board: BoardShape, options: ReadOptions): Survey {
    const { reader, columns, block, notes, usesNumbers } = this.#readHead(board, options);
    refuseExtraDecimals(block, board);
    noteCaseTwins(block.results, (text) => notes.push(text));
    notes.unshift(describeColumns(this.#head.header, columns, board));
    const rest = this.#rest;
    const { header } = this.#head;
    const width = header.length;
    const isByPlace = board.ties === "earliest" && listsPlaces(block.results);
    async function* blocks(): AsyncGenerator<ResultBlock> {
      const results = isByPlace ? inListedOrder(block.results) : block.results;
      yield { ...block, results: [] };
      for (const part of slices(results, BLOCK_ROWS)) yield { unit: block.unit, results: part, faults: [] };
      for await (const next of rest ?? []) {
        // JSON records may bring new keys at any point.
        const grown = next.header.length > width && findColumns(next.header, next.rows, board, options);
        const { player, name, score, isTimeGuessed, namesakes } = columns;
        const time = isTimeGuessed || !grown ? columns.time : grown.time;
        yield reader.read(next, grown ? { ...grown, player, name, score, time, isTimeGuessed, namesakes } : columns);
      }
    }
    return { columns, results: block.results, isWhole: !rest, usesNumbers, notes, blocks };
  }

  #readHead(board: BoardShape, options: ReadOptions) {
    const head = this.#head;
    const read = (columns: Columns, notes: string[]) => {
      const reader = new ResultReader(board, head.header, columns, options, (text) => notes.push(text));
      return { reader, columns, block: reader.read(head, columns), notes, usesNumbers: !!columns.namesakes };
    };
    const columns = findColumns(head.header, head.rows, board, options);
    const byName = read(columns, []);
    const namesakes = findNamesakes(byName.block.results, head.header, columns, board);
    if (!namesakes) return byName;
    const clash = describeClash(namesakes, head.unit);
    if (options.player !== undefined) {
      byName.notes.push(`${clash}, which count as one player, as --player says`);
      return byName;
    }
    if (!namesakes.haveNumbers || columns.entrant === undefined) {
      const heading = quoted(head.header[columns.player[0]]);
      throw new Error(
        `${clash}. If they are two people, name a column of ids with --player, or make the names differ; ` +
          `if they are one, pass --player ${heading}`,
      );
    }
    const name = options.name === false ? [] : columns.player;
    const byNumber = { ...columns, player: [columns.entrant], name, namesakes: columns.player };
    return read(byNumber, [`${clash}, so ${quoted(head.header[columns.entrant])} tells the players apart`]);
  }
}

function describeClash({ rows: [first, second] }: Namesakes, unit: string): string {
  return `${quoted(first.playerId)} is on ${unit}s ${first.place} and ${second.place}`;
}

/**
 * Throws if most scores have more decimals than the board. That is one mistake, and importing the few other rows would
 * make a false ranking.
 */
function refuseExtraDecimals({ results, unit }: ResultBlock, board: BoardShape): void {
  const isTooFine = (part: number | string, i: number): boolean => decimalsOf(part) > board.columns[i].decimals;
  const tooFine = results.filter(({ score }) => (Array.isArray(score) ? score.some(isTooFine) : isTooFine(score, 0)));
  if (tooFine.length <= results.length / 2) return;
  const kept = board.columns.map((column) => column.decimals).join(", ");
  throw new Error(
    `most scores have more decimals than the board's ${kept}, as ${tooFine[0].score} on ${unit} ${tooFine[0].place}; ` +
      "pass --round to round them",
  );
}
