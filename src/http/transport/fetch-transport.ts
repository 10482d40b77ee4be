import { Readable } from "node:stream";
import type { App, HttpRequest } from "./exchange.ts";
import { withoutOrigin } from "./url.ts";

/** Answers the web's requests, with no socket. */
export function fetchHandler(app: App): (request: Request) => Promise<Response> {
  return async (request) => {
    const { status, headers, body } = await app(fromWeb(request));
    return new Response(body, { status, headers });
  };
}

function fromWeb({ method, url, headers, body }: Request): HttpRequest {
  return {
    method,
    target: withoutOrigin(url),
    header: (name) => headers.get(name) ?? undefined,
    address: () => "",
    body: () => (body ? Readable.fromWeb(body) : Readable.from([])),
    hangUp: () => {},
  };
}
