import { unsharedHeaders } from "../replies.ts";
import type { HttpRequest, Reply } from "../transport/exchange.ts";

/** One event, encoded once for all who get it. Equal ids mean that the same thing is shown. */
export interface Frame {
  readonly id: string;
  readonly bytes: Uint8Array;
}

const HEARTBEAT = Buffer.from(":\n\n");
const HEARTBEAT_MILLISECONDS = 15_000;
const STUCK_MILLISECONDS = 30_000;

export function eventFrame(id: string, json: string): Frame {
  return { id, bytes: Buffer.from(`id: ${id}\ndata: ${json}\n\n`) };
}

/**
 * Server-Sent Events to one client. Each event is the whole state, so a client that is behind loses nothing by
 * skipping some, and no more than one ever waits here.
 */
export class EventStream {
  readonly reply: Reply;
  readonly #request: HttpRequest;
  #controller!: ReadableStreamDefaultController<Uint8Array>;
  #lastId: string | undefined;
  #wroteAt = 0;
  #ended = false;

  constructor(request: HttpRequest, first: Frame) {
    this.#request = request;
    this.#lastId = request.header("last-event-id");
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => {
        this.#ended = true;
      },
    });
    // nginx holds a response back until its buffer fills, unless told not to.
    this.reply = { status: 200, headers: { ...unsharedHeaders("text/event-stream"), "x-accel-buffering": "no" }, body };
    if (first.id === this.#lastId) this.#write(HEARTBEAT);
    else this.send(first);
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** The client has yet to take the last event. */
  get behind(): boolean {
    return this.#controller.desiredSize !== 1;
  }

  send(frame: Frame): void {
    if (frame.id === this.#lastId) return;
    this.#lastId = frame.id;
    this.#write(frame.bytes);
  }

  /** Keeps a quiet connection open through proxies, and drops a client that has stopped reading. */
  tend(now: number): void {
    const quiet = now - this.#wroteAt;
    if (this.behind) {
      if (quiet > STUCK_MILLISECONDS) this.end();
    } else if (quiet > HEARTBEAT_MILLISECONDS) this.#write(HEARTBEAT);
  }

  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    if (this.behind) this.#request.hangUp();
    this.#controller.close();
  }

  #write(bytes: Uint8Array): void {
    this.#wroteAt = performance.now();
    this.#controller.enqueue(bytes);
  }
}
