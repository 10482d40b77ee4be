import { columnKey } from "./columns.ts";
import { isRecord, parseExactJson } from "./exact-json.ts";
import type { Block, Cell, Row } from "./table.ts";
import { lineEndOf, MAX_ROW_CHARACTERS } from "./text.ts";

const MAX_ARRAY_CHARACTERS = 256 * 1024 * 1024;
const MAX_KEYS = 1000;

/** Lays records out as rows, under a header of every key seen so far. */
class RecordLayout {
  readonly header: string[] = [];
  readonly #indexByKey = new Map<string, number>();

  row(place: number, record: unknown): Row {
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

function readLine(layout: RecordLayout, place: number, line: string): Row {
  if (line.trim() === "") return { place, cells: [] };
  try {
    return layout.row(place, parseExactJson(line));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { place, cells: [], fault: `not one whole JSON object: ${error.message}` };
  }
}

export async function* readJsonArray(head: string, rest: AsyncIterable<string>): AsyncGenerator<Block> {
  let text = head;
  for await (const chunk of rest) {
    text += chunk;
    if (text.length > MAX_ARRAY_CHARACTERS) {
      throw new Error("a JSON array is read whole, and this one is over 256 MB; save it as JSON Lines");
    }
  }
  const layout = new RecordLayout();
  const rows = parseArray(text).map((record, index) => layout.row(index + 1, record));
  yield { header: layout.header, rows, format: "json", unit: "item" };
}

function parseArray(text: string): unknown[] {
  try {
    return parseExactJson(text) as unknown[];
  } catch (error) {
    throw new Error(`the file is not valid JSON: ${(error as Error).message}`);
  }
}
