import type { HeaderTest } from "../guess/header.ts";
import { columnKey } from "../guess/vocabulary.ts";
import { isRecord, parseExactJson } from "./exact-json.ts";
import { type Block, type Cell, quoted, type TableRow } from "./table.ts";
import { lineEndOf, MAX_ROW_CHARACTERS } from "./text.ts";

const MAX_ARRAY_CHARACTERS = 256 * 1024 * 1024;
const MAX_KEYS = 1000;
/** How deep in a document its rows are looked for. */
const MAX_DEPTH = 6;

/** Lays records out as rows, under a header of every key seen so far. */
class RecordLayout {
  readonly header: string[] = [];
  readonly #indexByKey = new Map<string, number>();

  row(place: number, record: unknown): TableRow {
    if (!isRecord(record)) return { place, cells: [], fault: "not a JSON object" };
    const cells: Cell[] = [];
    for (const key in record) cells[this.#indexByKey.get(key) ?? this.#add(key)] = record[key];
    return { place, cells };
  }

  #add(key: string): number {
    if (this.#indexByKey.size === MAX_KEYS) throw new Error(`the records have over ${MAX_KEYS} different keys`);
    const respelled = this.header.findIndex((name) => columnKey(name) === columnKey(key));
    const index = respelled < 0 ? this.header.push(key) - 1 : respelled;
    this.#indexByKey.set(key, index);
    return index;
  }
}

export async function* readJsonLines(head: string, rest: AsyncIterable<string>): AsyncGenerator<Block> {
  const layout = new RecordLayout();
  const lineEnd = lineEndOf(head);
  let unfinished = "";
  let linesRead = 0;
  const block = (chunk: string): Block => {
    const lines = (unfinished + chunk).split(lineEnd);
    unfinished = lines.pop() ?? "";
    const rows = lines.map((line) => readLine(layout, ++linesRead, line));
    if (unfinished.length > MAX_ROW_CHARACTERS) {
      throw new Error(`line ${linesRead + 1}: the line is over ${MAX_ROW_CHARACTERS} characters`);
    }
    return { header: layout.header, rows, format: "json", unit: "line" };
  };
  yield block(head);
  for await (const chunk of rest) yield block(chunk);
  yield block(lineEnd);
}

function readLine(layout: RecordLayout, place: number, line: string): TableRow {
  if (line.trim() === "") return { place, cells: [] };
  try {
    return layout.row(place, parseExactJson(line));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { place, cells: [], fault: `not one whole JSON object: ${error.message}` };
  }
}

/** Reads an array of records, which may sit under a key. `key` chooses among several. */
export async function* readJsonDocument(
  head: string,
  rest: AsyncIterable<string>,
  isHeader: HeaderTest,
  key: string | undefined,
): AsyncGenerator<Block> {
  let text = head;
  for await (const chunk of rest) {
    text += chunk;
    if (text.length > MAX_ARRAY_CHARACTERS) {
      throw new Error("a JSON document is read whole, and this one is over 256 MB; save it as JSON Lines");
    }
  }
  const layout = new RecordLayout();
  const rows = findRecords(parseDocument(text), isHeader, key).map((record, index) => layout.row(index + 1, record));
  yield { header: layout.header, rows, format: "json", unit: "item" };
}

function findRecords(document: unknown, isHeader: HeaderTest, key: string | undefined): unknown[] {
  const fits = (record: unknown): boolean => isRecord(record) && isHeader(Object.keys(record));
  if (Array.isArray(document)) return document;
  const all = listsIn(document, []);
  const fitting = all.filter(({ path, records }) =>
    key === undefined ? records.slice(0, 100).some(fits) : path === key,
  );
  if (fitting.length === 1) return fitting[0].records;
  if (fitting.length > 1 || key !== undefined) {
    const paths = (fitting.length > 1 ? fitting : all).map(({ path }) => quoted(path));
    throw new Error(`choose a list of rows with --sheet: ${paths.join(", ")}`);
  }
  // If no list has the needed columns, take the longest, so that the error can name the columns that are there.
  const longest = all.toSorted((a, b) => b.records.length - a.records.length)[0];
  return fits(document) || !longest ? [document] : longest.records;
}

/** The arrays of records in an object, each with the keys that lead to it. */
function listsIn(value: unknown, keys: readonly string[]): { path: string; records: unknown[] }[] {
  if (Array.isArray(value)) return value.some(isRecord) ? [{ path: keys.join("."), records: value }] : [];
  if (!isRecord(value) || keys.length === MAX_DEPTH) return [];
  return Object.entries(value).flatMap(([key, inner]) => (key === "metadata" ? [] : listsIn(inner, [...keys, key])));
}

function parseDocument(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch (error) {
    throw new Error(`the file is not valid JSON: ${(error as Error).message}`);
  }
}
