import { once } from "node:events";
import { realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { printable } from "./terminal.ts";

/** Writes to standard output, or to a file that appears only once it is whole. */
export async function writeOutput(chunks: AsyncIterable<string>, path?: string, mode?: number): Promise<void> {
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

async function writeStandardOutput(chunks: AsyncIterable<string>): Promise<void> {
  for await (const chunk of chunks) {
    const text = process.stdout.isTTY ? chunk.replace(/[^\t\n]+/g, printable) : chunk;
    if (!process.stdout.write(text)) await once(process.stdout, "drain");
  }
}
