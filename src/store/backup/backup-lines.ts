/** A backup travels as JSON Lines: each line is a string, with the next bytes in base64. */
import { asBuffer } from "../ledger/row-format.ts";

const BYTES_PER_LINE = 48 * 1024;

export async function* backupLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  for await (const chunk of chunks) {
    let lines = "";
    for (let at = 0; at < chunk.length; at += BYTES_PER_LINE) {
      lines += `"${asBuffer(chunk).toString("base64", at, at + BYTES_PER_LINE)}"\n`;
    }
    yield lines;
  }
}

/** Decodes a backup's lines. Any other line becomes bytes that fail the backup's checksums. */
export async function* backupBytes(lines: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Uint8Array> {
  for await (const line of lines) yield Buffer.from(line.slice(1, -1), "base64");
}
