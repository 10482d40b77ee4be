import { END_LINE } from "../contract/end-line.ts";
import { RankledgerError } from "./error.ts";

const END_BYTES = new TextEncoder().encode(END_LINE);
const NEWLINE = 10;

/** Passes on the bytes before an answer's end line, and fails if that line never comes. */
export async function* beforeEndLine(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let held: Uint8Array = new Uint8Array(0);
  for await (const chunk of chunks) {
    const bytes = held.length === 0 ? chunk : joined(held, chunk);
    const lastLine = bytes.subarray(bytes.lastIndexOf(NEWLINE, -2) + 1);
    held = lastLine.every((byte, i) => byte === END_BYTES[i]) ? lastLine : new Uint8Array(0);
    if (held.length < bytes.length) yield bytes.subarray(0, bytes.length - held.length);
  }
  if (held.length < END_BYTES.length) {
    throw new RankledgerError({ code: "network", detail: "the answer was cut off before its end", status: 0 });
  }
}

function joined(first: Uint8Array, second: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(first.length + second.length);
  bytes.set(first);
  bytes.set(second, first.length);
  return bytes;
}

/** UTF-8 as text. A character may be split between chunks. */
export async function* decoded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}

/** The whole lines of a text, as many at a time as have arrived. */
export async function* lineGroups(chunks: AsyncIterable<string>): AsyncGenerator<string[]> {
  let unfinished = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield lines;
  }
  if (unfinished) throw new RankledgerError({ code: "network", detail: "the stream ended inside a line", status: 0 });
}

export interface ServerEvent {
  readonly id: string | undefined;
  readonly data: string;
}

/** Reads Server-Sent Events. `EventSource` cannot be used, since it sends no `Authorization` header. */
export async function* serverEvents(chunks: AsyncIterable<string>): AsyncGenerator<ServerEvent> {
  let id: string | undefined;
  let data: string[] = [];
  for await (const lines of lineGroups(chunks)) {
    for (const line of lines) {
      if (line === "" || line === "\r") {
        if (data.length > 0) yield { id, data: data.join("\n") };
        data = [];
      }
      const [, field, value] = /^(\w+): ?([^\r]*)/.exec(line) ?? [];
      if (field === "id") id = value;
      else if (field === "data") data.push(value);
    }
  }
}
