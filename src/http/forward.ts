import { END_LINE, MARKED_LINES, namesEndLine } from "../contract/end-line.ts";
import type { Operation } from "../contract/operation.ts";
import { OPERATIONS } from "../contract/operations.ts";
import type { Gateway } from "../engine/gateway.ts";
import { isRejection, Refusal } from "../rules/refusal.ts";
import type { Call, Handlers } from "./handler.ts";
import { jsonReply, unsharedHeaders } from "./replies.ts";
import type { Reply } from "./transport/exchange.ts";

/** Has the engine's thread answer. */
export async function forward(gateway: Gateway, { name, input, principal, grant, request }: Call): Promise<Reply> {
  const { answer, status, batch }: Operation = OPERATIONS[name];
  const caller = { name: principal.name, boards: principal.boards };
  if (grant.kind === "public") {
    const { board } = input.params as { board: string };
    await checkPublic(gateway, board);
    caller.boards = [board];
  }
  if (answer === "lines") {
    const marked = namesEndLine(request.header("accept"));
    const body = byteStream(await gateway.stream(name, input, caller), marked ? END_LINE : undefined);
    return { status, headers: unsharedHeaders(marked ? MARKED_LINES : "application/x-ndjson"), body };
  }
  const result = await gateway.call(name, input, caller);
  if (batch && result instanceof Object && isRejection(result)) throw new Refusal(result.code, result.detail);
  return jsonReply(JSON.stringify(result), status);
}

/** Forwarded operations whose body can reach further than their path. */
export function guardedForwards(gateway: Gateway): Handlers {
  return {
    adjust(call) {
      const bansEverywhere = call.input.body.items.some((item) => "scope" in item && item.scope === "all");
      if (bansEverywhere && call.principal.boards) {
        throw new Refusal("forbidden", "a ban with scope all needs a key that is not limited to boards");
      }
      return forward(gateway, call);
    },
  };
}

async function checkPublic(gateway: Gateway, board: string): Promise<void> {
  try {
    await gateway.read({ target: board, publicOnly: true }, () => undefined);
  } catch (error) {
    // Only a public board gets as far as being between seasons.
    if (!(error instanceof Refusal && error.code === "season_not_found")) throw error;
  }
}

/** Stays one chunk ahead of the client, and tells the source when the client leaves. `ending` follows a whole source. */
function byteStream(chunks: AsyncIterable<string | Uint8Array>, ending?: string): ReadableStream<Uint8Array> {
  const iterator = chunks[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await iterator.next();
      if (done && ending) controller.enqueue(Buffer.from(ending));
      if (done) controller.close();
      else controller.enqueue(typeof value === "string" ? Buffer.from(value) : value);
    },
    async cancel() {
      await iterator.return?.();
    },
  });
}
