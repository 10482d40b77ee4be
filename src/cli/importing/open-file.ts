import { open } from "node:fs/promises";
import { basename } from "node:path";
import type { FileSource } from "../../files/importing/file-import.ts";

const READ_BYTES = 256 * 1024;

export interface FileValues {
  readonly file?: string;
  readonly encoding?: string;
  readonly sheet?: string;
}

/** Opens a file, or standard input for `-`. `share` is how much of it has been read, if that is known. */
export async function openFile(values: FileValues): Promise<FileSource> {
  const { file: name = "-", encoding, sheet } = values;
  const handle = name === "-" ? undefined : await open(name);
  const size = (await handle?.stat())?.size;
  const stream = handle?.createReadStream({ highWaterMark: READ_BYTES });
  const share = (): number | undefined => (stream && size ? stream.bytesRead / size : undefined);
  return { name: handle ? basename(name) : "", bytes: stream ?? process.stdin, encoding, sheet, share };
}
