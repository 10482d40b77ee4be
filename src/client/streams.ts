import { RankledgerError } from "./error.ts";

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
