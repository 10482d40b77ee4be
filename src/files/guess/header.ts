import { isBlank, quoted, type TableRow } from "../formats/table.ts";
import { KINDS } from "./values.ts";
import { columnKey, HEADINGS, isHeading, isNoResult } from "./vocabulary.ts";

/** How many rows of titles and notes may stand above a header. */
const PREAMBLE_ROWS = 50;
const KNOWN_HEADINGS = Object.values(HEADINGS).flat();

export type HeaderTest = (names: readonly string[]) => boolean;

export interface HeaderChoice<Candidate> {
  readonly candidate: Candidate;
  readonly names: readonly string[];
  /** The table starts after this line or row. */
  readonly after: number;
  /** Whether the names passed the test. */
  readonly fits: boolean;
}

function namesIn(row: TableRow): string[] {
  const names = Array.from(row.cells, (cell) => String(cell ?? "").trim());
  return names.slice(0, names.findLastIndex((name) => name !== "") + 1);
}

/**
 * Finds the header among several readings of a file: its sheets, or its text cut at each separator. If no row passes,
 * the widest is chosen, so that the error can list the columns that are there. If that one is already a result, the
 * file has no header, and its columns are numbered.
 */
export function findHeader<Candidate extends { readonly rows: readonly TableRow[] }>(
  candidates: readonly Candidate[],
  isHeader: HeaderTest,
): HeaderChoice<Candidate> | undefined {
  let widest: { candidate: Candidate; row: TableRow; names: string[]; width: number } | undefined;
  for (const candidate of candidates) {
    for (const row of candidate.rows.slice(0, PREAMBLE_ROWS)) {
      const names = namesIn(row);
      if (isHeader(names)) return { candidate, names, after: row.place, fits: true };
      // A comma may also be a decimal mark, so on a tie another separator wins.
      const isWider = names.length > (widest?.width ?? 0);
      const isOtherSeparator = names.length === widest?.width && candidate !== widest.candidate && isResult(names);
      if (isWider || isOtherSeparator) widest = { candidate, row, names, width: names.length };
    }
  }
  if (!widest) return undefined;
  const { candidate, row, names } = widest;
  if (!isResult(names)) return { candidate, names, after: row.place, fits: false };
  // Rows above the widest may be results with fewer cells.
  const first = candidate.rows.find((other) => namesIn(other).length > 1) ?? row;
  return { candidate, names: names.map((_, i) => numberedHeading(i)), after: first.place - 1, fits: false };
}

function isResult(names: readonly string[]): boolean {
  const isScore = (name: string): boolean => !isBlank(name) && (KINDS.score(name) || isNoResult(name));
  return names.length > 1 && names.slice(1).some(isScore) && !names.some((name) => isHeading(name, KNOWN_HEADINGS));
}

export function numberedHeading(index: number): string {
  return `column ${index + 1}`;
}

export class MissingColumn extends Error {}

/** Hands out a header's columns, each to one use. */
export class HeaderColumns {
  readonly names: readonly string[];
  readonly #keys: readonly string[];
  readonly #used = new Set<number>();
  readonly #reserved: ReadonlySet<string>;

  /** The `chosen` columns are kept for the uses that the user gave them. */
  constructor(names: readonly string[], chosen: readonly string[]) {
    this.names = names;
    this.#keys = names.map(columnKey);
    this.#reserved = new Set([...chosen, ...chosen.map((name) => `column ${name}`)].map(columnKey));
  }

  get isNumbered(): boolean {
    return this.names.length > 0 && this.names.every((name, i) => name === numberedHeading(i));
  }

  /** The columns that have no use yet. */
  get free(): number[] {
    return [...this.#keys.keys()].filter((index) => !this.#used.has(index) && !this.#reserved.has(this.#keys[index]));
  }

  /** The column that the user chose, which must exist, or else the first of the usual names that is free. */
  find(chosen: string | undefined, usual: readonly string[]): number | undefined {
    if (chosen !== undefined) return this.named(chosen);
    const index = this.peek(usual);
    if (index !== undefined) this.#refuseTwins(this.#keys[index]);
    return this.take(index);
  }

  /** As `find`, but leaves the column free. */
  peek(usual: readonly string[], fits: (index: number) => boolean = () => true): number | undefined {
    const { free } = this;
    for (const key of usual.map(columnKey)) {
      const index = free.find((index) => this.#keys[index] === key && fits(index));
      if (index !== undefined) return index;
    }
    return undefined;
  }

  take(index: number | undefined): number | undefined {
    if (index !== undefined) this.#used.add(index);
    return index;
  }

  named(name: string): number {
    const exact = this.names.indexOf(name);
    if (exact >= 0 && exact === this.names.lastIndexOf(name)) return exact;
    const key = columnKey(this.isNumbered && /^\d+$/.test(name) ? `column ${name}` : name);
    this.#refuseTwins(key);
    return this.#keys.includes(key) ? this.#keys.indexOf(key) : this.lacks(`no column is named ${quoted(name)}`);
  }

  lacks(what: string): never {
    const columns = this.isNumbered
      ? `The file has no header, so its columns are numbered from 1 to ${this.names.length}`
      : `The columns are ${this.names.map(quoted).join(", ")}`;
    throw new MissingColumn(`${what}. ${columns}`);
  }

  #refuseTwins(key: string): void {
    const index = this.#keys.indexOf(key);
    if (index !== this.#keys.lastIndexOf(key)) throw new Error(`two columns are named ${quoted(this.names[index])}`);
  }
}
