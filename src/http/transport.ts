/**
 * What a request is made of, taken from Node's own message when there is one. Building a Headers object or a web
 * stream for a small request costs more than answering it.
 */
import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import type { Context } from "hono";

interface NodeBindings {
  readonly incoming?: IncomingMessage;
  readonly outgoing?: ServerResponse;
}

type HeaderName = "authorization" | "content-length" | "content-encoding" | "if-none-match" | "last-event-id";

function bindings(context: Context): NodeBindings | undefined {
  return context.env;
}

export function headerOf(context: Context, name: HeaderName): string | undefined {
  const incoming = bindings(context)?.incoming;
  return incoming ? (incoming.headers[name] as string | undefined) : context.req.header(name);
}

export function addressOf(context: Context): string {
  return bindings(context)?.incoming?.socket.remoteAddress ?? "";
}

export function bodyOf(context: Context): Readable {
  const incoming = bindings(context)?.incoming;
  if (incoming) return incoming;
  const { body } = context.req.raw;
  return body ? Readable.fromWeb(body) : Readable.from([]);
}

/** Frees the connection of a client that has stopped reading, which a polite end would wait for. */
export function hangUp(context: Context): void {
  bindings(context)?.outgoing?.destroy();
}
