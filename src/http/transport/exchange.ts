/**
 * A request and its reply, as the routes see them. They are not the web's `Request` and `Response`, because building
 * those costs more than answering a small read. `node-transport.ts` and `fetch-transport.ts` carry them.
 */
import type { Readable } from "node:stream";

export type HeaderName =
  | "accept"
  | "authorization"
  | "content-length"
  | "content-encoding"
  | "if-match"
  | "if-none-match"
  | "last-event-id"
  | "rankledger-privacy";

export interface HttpRequest {
  readonly method: string;
  /** The path and the query, still encoded. */
  readonly target: string;
  header(name: HeaderName): string | undefined;
  address(): string;
  body(): Readable;
  /** Takes the whole body, if it has all arrived. That spares a small request the cost of a stream. */
  arrivedBody?(): Buffer | undefined;
  /** Frees the connection of a client that has stopped reading, which a polite end would wait for. */
  hangUp(): void;
}

export interface Reply {
  readonly status: number;
  /** The reply's own, since a transport may add to them. */
  readonly headers: Record<string, string>;
  readonly body: string | Uint8Array<ArrayBuffer> | ReadableStream<Uint8Array> | null;
}

/** A read from memory is answered without a promise. */
export type Answer = Reply | Promise<Reply>;

/** It neither throws nor rejects: a failure is a reply too. */
export type App = (request: HttpRequest) => Answer;
