import { readDelimited } from "./read-delimited.ts";
import { readJsonArray, readJsonLines } from "./read-json.ts";
import type { Block, HeaderTest } from "./table.ts";
import { textChunks } from "./text.ts";

export interface TableSource {
  readonly name: string;
  readonly bytes: AsyncIterable<Uint8Array>;
  readonly encoding?: string;
  readonly sheet?: string;
}

const BLOCK_ROWS = 10_000;

/** Reads a table in any format that is imported. Text formats are told apart by how they start. */
export async function* readTable(source: TableSource, isHeader: HeaderTest): AsyncGenerator<Block> {
  for await (const block of await readerOf(source, isHeader)) {
    let start = 0;
    do {
      yield { ...block, rows: block.rows.slice(start, start + BLOCK_ROWS) };
      start += BLOCK_ROWS;
    } while (start < block.rows.length);
  }
}

async function readerOf(source: TableSource, isHeader: HeaderTest): Promise<AsyncIterable<Block>> {
  if (/\.xls[xm]$/i.test(source.name)) {
    const { readXlsx } = await import("./read-xlsx.ts");
    return readXlsx(source.bytes, isHeader, source.sheet);
  }
  const chunks = textChunks(source.bytes, source.encoding);
  const head: string = (await chunks.next()).value;
  if (head.trim() === "") throw new Error("the file is empty");
  if (/^\s*\[\s*[{\]]/.test(head)) return readJsonArray(head, chunks);
  if (/^\s*\{/.test(head) || /\.(?:jsonl|ndjson)$/i.test(source.name)) return readJsonLines(head, chunks);
  if (/\.json$/i.test(source.name)) throw new Error("the file is not valid JSON: it must start with [{ or {");
  return readDelimited(head, chunks, isHeader);
}
