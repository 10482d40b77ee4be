const CHUNK_CHARACTERS = 256 * 1024;

/** No real row is this long. Without a limit, one stray quote would pull the rest of a file into memory. */
export const MAX_ROW_CHARACTERS = 1024 * 1024;

/** Decodes bytes into chunks that are large enough to show a file's header and its habits. */
export async function* textChunks(bytes: AsyncIterable<Uint8Array>, encoding = "utf-8"): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new Error(`the file is not ${encoding} text; save it as UTF-8, or name its encoding with --encoding`);
    }
  };
  let text = "";
  for await (const chunk of bytes) {
    text += decode(chunk);
    if (text.length < CHUNK_CHARACTERS) continue;
    yield text;
    text = "";
  }
  yield text + decode();
}

/** The character that ends lines. It is a carriage return only in a file that has no line feed. */
export function lineEndOf(text: string): "\n" | "\r" {
  return text.includes("\n") || !text.includes("\r") ? "\n" : "\r";
}
