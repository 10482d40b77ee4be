import { once } from "node:events";
import { realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { decoded } from "../../client/streams.ts";
import { printable } from "./terminal.ts";

/** The mode of a file that holds personal data. */
export const OWNER_ONLY = 0o600;

type Chunks = AsyncIterable<string | Uint8Array>;

/** Writes to standard output, or to a file that appears only once it is whole. */
export async function writeOutput(chunks: Chunks, path?: string, mode?: number): Promise<void> {
  if (path === undefined || path === "-") return writeStandardOutput(chunks);
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) return writeFile(path, chunks);
  const target = existing ? await realpath(path) : path;
  const partial = `${target}.${process.pid}.partial`;
  try {
    await writeFile(partial, chunks, { flag: "wx", mode: mode ?? existing?.mode, flush: true });
    await rename(partial, target);
  } finally {
    await rm(partial, { force: true });
  }
}

async function writeStandardOutput(chunks: Chunks): Promise<void> {
  for await (const chunk of process.stdout.isTTY ? forTerminal(chunks) : chunks) {
    if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
  }
}

async function* forTerminal(chunks: Chunks): AsyncGenerator<string> {
  for await (const text of decoded(Readable.from(chunks, { objectMode: false })))
    yield text.replace(/[^\t\n]+/g, printable);
}
