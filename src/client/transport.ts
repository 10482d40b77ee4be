import { MARKED_LINES, namesEndLine } from "../contract/end-line.ts";
import type { OperationName } from "../contract/routes.ts";
import { networkError, RankledgerError, responseError } from "./error.ts";
import { type Encoded, encode, type RequestParts } from "./request.ts";
import { backOff, isRepeatable, LONGEST_RETRY_AFTER_MS, mayRetry } from "./retry.ts";
import { beforeEndLine, decoded } from "./streams.ts";

export interface ClientOptions {
  /** Where the server is, such as `http://127.0.0.1:7700`. */
  readonly url: string;
  /** An API key or a token, or a function that gives a current one. Public boards need none. */
  readonly key?: string | (() => string | Promise<string>);
  /** Answers requests in place of the network. */
  readonly fetch?: (request: Request) => Response | Promise<Response>;
  /** How often a request is sent again, where that is safe. By default 6, which spans about 8 seconds. */
  readonly retries?: number;
  /** How long one try of a request that may be sent again can take. By default 30 seconds. */
  readonly timeoutMs?: number;
  /** Given to `JSON.parse` for every answer. Its `context.source` has the digits of a score that no float holds. */
  readonly reviver?: (key: string, value: unknown, context?: { source?: string }) => unknown;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
}

type HeaderValues = Record<string, string>;

interface StreamOptions extends CallOptions {
  readonly headers?: HeaderValues;
  /** Ends the stream once nothing has come for this long. */
  readonly silenceMs?: number;
}

/** Sends operations over HTTP, and turns every failure into a `RankledgerError`. */
export class Transport {
  readonly #url: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    if (!/^https?:\/\/[^/]/i.test(options.url)) throw new TypeError("url must start with http:// or https://");
    this.#url = options.url.replace(/\/+$/, "");
    this.#options = options;
  }

  async json(name: OperationName, parts: RequestParts, signal?: AbortSignal): Promise<unknown> {
    const request = encode(name, parts);
    const timeoutMs = isRepeatable(name) ? (this.#options.timeoutMs ?? 30_000) : undefined;
    return this.#retrying(name, signal, (headers) =>
      withDeadline(timeoutMs, signal, async (limited) => {
        const response = await this.#send(request, headers, limited);
        const body = parseJson(await response.text(), this.#options.reviver);
        if (body === undefined) throw responseError(this.#url, response, body);
        return body;
      }),
    );
  }

  text(name: OperationName, parts: RequestParts, options?: StreamOptions): AsyncGenerator<string> {
    return decoded(this.bytes(name, parts, options));
  }

  /** The answer as it arrives. Only its opening is retried, since a caller has seen the rest. */
  async *bytes(name: OperationName, parts: RequestParts, options: StreamOptions = {}): AsyncGenerator<Uint8Array> {
    const { signal, headers: extra } = options;
    const request = encode(name, parts);
    const response = await this.#retrying(name, signal, (headers) =>
      this.#send(request, { accept: `${MARKED_LINES}, */*`, ...headers, ...extra }, signal),
    );
    const chunks = this.#chunks(response, options);
    yield* namesEndLine(response.headers.get("content-type")) ? beforeEndLine(chunks) : chunks;
  }

  async *#chunks({ body }: Response, { signal, silenceMs }: StreamOptions): AsyncGenerator<Uint8Array> {
    if (!body) return;
    const reader = body.getReader();
    // Cancelling a broken stream fails with the error that its reader has already been given.
    const hangUp = (): Promise<void> => reader.cancel().catch(() => {});
    // The body from a custom `fetch` does not follow the signal, so it is cancelled here.
    signal?.addEventListener("abort", hangUp);
    try {
      for (;;) {
        signal?.throwIfAborted();
        const timer = silenceMs && setTimeout(hangUp, silenceMs);
        const chunk = await reader.read().finally(() => clearTimeout(timer));
        if (chunk.done) return signal?.throwIfAborted();
        yield chunk.value;
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw networkError(this.#url, error, "only part of an answer");
    } finally {
      signal?.removeEventListener("abort", hangUp);
      hangUp();
    }
  }

  async #retrying<T>(
    name: OperationName,
    signal: AbortSignal | undefined,
    attempt: (headers: HeaderValues) => Promise<T>,
  ): Promise<T> {
    const { key, retries = 6 } = this.#options;
    for (let retry = 0; ; retry++) {
      signal?.throwIfAborted();
      const headers = authorization(typeof key === "function" ? await key() : key);
      try {
        return await attempt(headers);
      } catch (thrown) {
        signal?.throwIfAborted();
        const error = thrown instanceof RankledgerError ? thrown : networkError(this.#url, thrown);
        const patient = retry < retries && (error.retryAfterMs ?? 0) <= LONGEST_RETRY_AFTER_MS;
        if (!patient || !mayRetry(error, isRepeatable(name))) throw error;
        await backOff(retry, error.retryAfterMs, signal);
      }
    }
  }

  async #send({ method, path, body, ifMatch }: Encoded, given: HeaderValues, signal?: AbortSignal): Promise<Response> {
    const headers = { ...given };
    if (body !== undefined) headers["content-type"] = "application/json";
    if (ifMatch !== undefined) headers["if-match"] = ifMatch;
    const init = { method, headers, body, signal };
    const custom = this.#options.fetch;
    const response = await (custom ? custom(new Request(this.#url + path, init)) : fetch(this.#url + path, init));
    if (!response.ok) throw responseError(this.#url, response, parseJson(await response.text()));
    return response;
  }
}

/**
 * The header for a key. The key is checked here, since `fetch` would refuse a malformed one with an error that quotes
 * it.
 */
function authorization(key: string | undefined): HeaderValues {
  if (!key) return {};
  if (!/^[ -~]+$/.test(key.trim())) throw new TypeError("the key has characters that a header cannot carry");
  return { authorization: `Bearer ${key.trim()}` };
}

async function withDeadline<T>(
  timeoutMs: number | undefined,
  signal: AbortSignal | undefined,
  run: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (timeoutMs === undefined) return run(signal);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`waited ${timeoutMs} ms`)), timeoutMs);
  try {
    return await run(signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

function parseJson(text: string, reviver?: ClientOptions["reviver"]): unknown {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return undefined;
  }
}
