import type { Answering, Output, Sent } from "../contract/operations.ts";
import type { OperationName } from "../contract/routes.ts";
import type { RequestParts } from "./request.ts";
import { backOff, mayRetry } from "./retry.ts";
import { lineGroups, serverEvents } from "./streams.ts";
import { type CallOptions, type ClientOptions, Transport } from "./transport.ts";

/**
 * A watch reconnects after this much silence, which is three of the server's heartbeats. A connection that dies as a
 * phone changes network gives no other sign.
 */
const DEAD_AFTER_MS = 45_000;

/** A call's arguments. The request may be left out when the operation needs none. */
export type Arguments<N extends OperationName> =
  Record<never, never> extends Sent<N>
    ? [request?: Sent<N>, options?: CallOptions]
    : [request: Sent<N>, options?: CallOptions];

type Paged = {
  [N in Answering<"json">]: Output<N> extends { next_cursor: string | null } ? N : never;
}[Answering<"json">];

type Untyped = [request?: RequestParts, options?: CallOptions];

/** Every operation of the API by name, exactly as the server offers it. */
export class Api {
  readonly #transport: Transport;
  readonly #reviver: ClientOptions["reviver"];

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
    this.#reviver = options.reviver;
  }

  call<N extends Answering<"json">>(name: N, ...rest: Arguments<N>): Promise<Output<N>> {
    const [request = {}, options] = rest as Untyped;
    return this.#transport.json(name, request, options?.signal) as Promise<Output<N>>;
  }

  /** Every page of a list, from the request's own page on. */
  async *pages<N extends Paged>(name: N, ...rest: Arguments<N>): AsyncGenerator<Output<N>> {
    const [request = {}, options] = rest as Untyped;
    for (let { query } = request; ; ) {
      const page = (await this.#transport.json(name, { ...request, query }, options?.signal)) as Output<Paged>;
      yield page as Output<N>;
      if (!page.next_cursor) return;
      // The cursor holds the place and the version.
      query = { ...query, cursor: page.next_cursor, offset: undefined, version: undefined, min_version: undefined };
    }
  }

  /** An answer's exact text, in chunks: for saving, hashing, or scores with more digits than a float holds. */
  text<N extends Answering<"json" | "lines">>(name: N, ...rest: Arguments<N>): AsyncGenerator<string> {
    const [request = {}, options] = rest as Untyped;
    return this.#transport.text(name, request, options);
  }

  /** As `text`, but not decoded. */
  bytes<N extends Answering<"json" | "lines">>(name: N, ...rest: Arguments<N>): AsyncGenerator<Uint8Array> {
    const [request = {}, options] = rest as Untyped;
    return this.#transport.bytes(name, request, options);
  }

  /** The values of a JSON Lines answer. */
  async *lines<N extends Answering<"lines">>(name: N, ...rest: Arguments<N>): AsyncGenerator<Output<N>> {
    for await (const lines of lineGroups(this.text(name, ...rest))) {
      for (const line of lines) yield JSON.parse(line, this.#reviver);
    }
  }

  /**
   * Yields a live list, whole, each time it changes. It reconnects after an outage, and ends when the signal aborts.
   */
  async *watch<N extends Answering<"sse">>(name: N, ...rest: Arguments<N>): AsyncGenerator<Output<N>> {
    const [request = {}, { signal } = {}] = rest as Untyped;
    let lastId: string | undefined;
    for (let failures = 0; !signal?.aborted; failures++) {
      let askedMs: number | undefined;
      try {
        const headers = lastId === undefined ? undefined : { "last-event-id": lastId };
        const text = this.#transport.text(name, request, { signal, headers, silenceMs: DEAD_AFTER_MS });
        for await (const event of serverEvents(text)) {
          failures = 0;
          lastId = event.id;
          yield JSON.parse(event.data, this.#reviver);
        }
      } catch (error) {
        if (signal?.aborted) return;
        if (!mayRetry(error, true)) throw error;
        askedMs = error.retryAfterMs;
      }
      // An abort is the only way for the pause to fail, and the loop's condition sees it.
      await backOff(failures, askedMs, signal).catch(() => {});
    }
  }
}
