import { once } from "node:events";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { App, HeaderName, HttpRequest, Reply } from "./exchange.ts";
import { withoutOrigin } from "./url.ts";

const REQUESTS_PER_BURST = 64;
/** Closing a socket with bytes unread resets it, and the client may then never see why it was refused. */
const LINGER_MS = 500;
const NO_BYTES = Buffer.alloc(0);

/** Finds the address of a request's sender. */
export type AddressReader = (message: IncomingMessage) => string;

export const socketAddress: AddressReader = (message) => message.socket.remoteAddress ?? "";

/**
 * Takes the requests that arrive together through each stage together: all are parsed, then all answered, then all
 * written. Each stage's code then stays in the processor's caches, which takes over a third off a small read. A request
 * that arrives alone waits only for the end of the same turn of the event loop.
 */
export function nodeListener(app: App, addressOf: AddressReader = socketAddress): RequestListener {
  const waiting: NodeExchange[] = [];
  const burst = (): void => {
    const taken = waiting.splice(0, REQUESTS_PER_BURST);
    if (waiting.length > 0) setImmediate(burst);
    const answers = taken.map((exchange) => app(exchange));
    answers.forEach((answer, i) => {
      if (answer instanceof Promise) answer.then((reply) => taken[i].send(reply));
      else taken[i].send(answer);
    });
  };
  return (message, response) => {
    if (waiting.push(new NodeExchange(message, response, addressOf)) === 1) setImmediate(burst);
  };
}

class NodeExchange implements HttpRequest {
  readonly method: string;
  readonly target: string;
  readonly #message: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #addressOf: AddressReader;

  constructor(message: IncomingMessage, response: ServerResponse, addressOf: AddressReader) {
    this.method = message.method as string;
    this.target = withoutOrigin(message.url as string);
    this.#message = message;
    this.#response = response;
    this.#addressOf = addressOf;
  }

  header(name: HeaderName): string | undefined {
    return this.#message.headers[name] as string | undefined;
  }

  address(): string {
    return this.#addressOf(this.#message);
  }

  body(): IncomingMessage {
    return this.#message;
  }

  arrivedBody(): Buffer | undefined {
    if (!this.#message.complete) return undefined;
    return this.#message.read() ?? NO_BYTES;
  }

  hangUp(): void {
    this.#response.destroy();
  }

  send({ status, headers, body }: Reply): void {
    const response = this.#response;
    if (this.method !== "GET" && !this.#message.complete) response.once("finish", () => this.#discardBody());
    if (body === null) response.writeHead(status, headers).end();
    else if (typeof body === "string" || body instanceof Uint8Array) {
      headers["content-length"] = `${Buffer.byteLength(body)}`;
      response.writeHead(status, headers).end(body);
    } else {
      if (this.#isFromDowngradingProxy()) headers["transfer-encoding"] = "chunked";
      this.#pour(response.writeHead(status, headers), body);
    }
  }

  /**
   * HTTP/1.0 ends a stream by closing the connection, so a crash looks like the end. nginx asks in HTTP/1.0 by default,
   * yet reads chunks, and passes a missing last chunk on as a failure. It is known by `Connection: close`, which comes
   * from HTTP/1.1 and which a client that knows only 1.0 has no reason to send.
   */
  #isFromDowngradingProxy(): boolean {
    return this.#message.httpVersion === "1.0" && this.#message.headers.connection === "close";
  }

  /** Reads a chunk only when the client has taken the last. A source that fails cuts the connection, to show it. */
  async #pour(response: ServerResponse, body: ReadableStream<Uint8Array>): Promise<void> {
    const reader = body.getReader();
    const { socket } = this.#message;
    const cancel = (): Promise<void> => reader.cancel().catch(() => {});
    if (socket.destroyed) return cancel();
    response.once("close", cancel).flushHeaders();
    try {
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        if (!response.write(chunk.value)) await once(response, "drain");
      }
      response.end();
    } catch {
      // Without chunks, only a reset differs from the end.
      if (response.chunkedEncoding) response.destroy();
      else socket.resetAndDestroy();
    }
  }

  /** Node would go on reading a refused upload for as long as the client sent it. */
  #discardBody(): void {
    const message = this.#message.resume();
    setTimeout(() => message.readableEnded || message.socket.destroySoon(), LINGER_MS).unref();
  }
}
