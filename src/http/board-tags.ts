import type { Gateway } from "../engine/gateway.ts";
import { forward } from "./forward.ts";
import type { Call, Handlers } from "./handler.ts";
import type { Reply } from "./transport/exchange.ts";

/** Carries a board's `ETag` and `If-Match` between the headers and the engine's thread, which compares them. */
export function taggedBoardHandlers(gateway: Gateway): Handlers {
  async function tagged(call: Call): Promise<Reply> {
    const reply = await forward(gateway, {
      ...call,
      input: { ...call.input, ifMatch: call.request.header("if-match") },
    });
    const { etag } = JSON.parse(reply.body as string) as { etag?: string };
    if (etag) reply.headers.etag = etag;
    return reply;
  }
  return { getBoard: tagged, putBoard: tagged, patchBoard: tagged, cancelNextSettings: tagged, deleteBoard: tagged };
}
