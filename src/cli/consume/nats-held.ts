import { setImmediate } from "node:timers/promises";
import type { JsMsg } from "@nats-io/jetstream";
import type { Handler } from "./broker.ts";

/**
 * The JetStream messages that this consumer has received and not yet answered. Whatever is waiting goes to the handler
 * as soon as a call is free, so batches are small when traffic is light, and grow while the server is busy.
 */
export class HeldMessages {
  readonly #handle: Handler<JsMsg>;
  readonly #concurrency: number;
  readonly #workers = new Set<Promise<void>>();
  /** When the oldest message of each batch came, be the batch waiting or with the handler. */
  readonly #since = new Map<JsMsg[], number>();
  readonly #timer: NodeJS.Timeout;
  #waiting: JsMsg[] = [];
  #onTaken: (() => void) | undefined;

  constructor(handle: Handler<JsMsg>, concurrency: number, ackWaitMs: number) {
    this.#handle = handle;
    this.#concurrency = concurrency;
    this.#timer = setInterval(() => this.#keepAlive(ackWaitMs / 3), ackWaitMs / 3);
  }

  add(message: JsMsg): void {
    if (this.#waiting.push(message) > 1) return;
    this.#since.set(this.#waiting, performance.now());
    if (this.#workers.size === this.#concurrency) return;
    const worker = this.#work(() => this.#workers.delete(worker));
    this.#workers.add(worker);
  }

  /** Resolves when fewer than `count` messages are waiting. */
  async room(count: number): Promise<void> {
    if (this.#waiting.length < count) return;
    await new Promise<void>((resolve) => {
      this.#onTaken = resolve;
    });
  }

  async finish(): Promise<void> {
    await Promise.all(this.#workers);
    clearInterval(this.#timer);
  }

  async #work(onEnd: () => void): Promise<void> {
    // The rest of what the socket has delivered joins the batch first.
    await setImmediate();
    while (this.#waiting.length > 0) {
      const batch = this.#waiting;
      this.#waiting = [];
      this.#onTaken?.();
      answer(batch, (await this.#handle(batch)) ? "ack" : "nak");
      this.#since.delete(batch);
    }
    onEnd();
  }

  /** Stops the broker from delivering messages again while they wait for a slow server. */
  #keepAlive(olderThanMs: number): void {
    for (const [batch, since] of this.#since) if (performance.now() - since > olderThanMs) answer(batch, "working");
  }
}

function answer(batch: readonly JsMsg[], how: "ack" | "nak" | "working"): void {
  try {
    for (const message of batch) message[how]();
  } catch {
    // The connection is closed, which the next pull reports. The broker delivers unanswered messages again.
  }
}
