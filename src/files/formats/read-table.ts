import type { HeaderTest } from "../guess/header.ts";
import { readDelimited } from "./read-delimited.ts";
import { readJsonDocument, readJsonLines } from "./read-json.ts";
import { type Block, slices } from "./table.ts";
import { textChunks } from "./text.ts";

export interface TableSource {
  /** The file's name, without its folder. Empty for standard input. */
  readonly name: string;
  readonly bytes: AsyncIterable<Uint8Array>;
  readonly encoding?: string;
  readonly sheet?: string;
}

export const BLOCK_ROWS = 5000;
/** An array, or an object that is alone in the file or goes on past its first line. */
const JSON_DOCUMENT = /^\s*(?:\[\s*[{\]]|\{[^\r\n]*$|\{[^\r\n]*(?:(?<=[{[,:\]] ?)[\r\n]|[\r\n]\s*$))/;

/** Reads a table in any format that is imported. Text formats are told apart by how they start. */
export async function* readTable(source: TableSource, isHeader: HeaderTest): AsyncGenerator<Block> {
  for await (const block of await readerOf(source, isHeader)) {
    for (const rows of slices(block.rows, BLOCK_ROWS)) yield { ...block, rows };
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
  const isNamedLines = /\.(?:jsonl|ndjson)$/i.test(source.name) && !/^\s*\[/.test(head);
  if (!isNamedLines && JSON_DOCUMENT.test(head)) return readJsonDocument(head, chunks, isHeader, source.sheet);
  if (isNamedLines || /^\s*\{/.test(head)) return readJsonLines(head, chunks);
  if (/\.json$/i.test(source.name)) throw new Error("the file is not valid JSON: it must start with [{ or {");
  return readDelimited(head, chunks, isHeader);
}
