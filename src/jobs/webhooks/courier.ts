import { setMaxListeners } from "node:events";
import type { Context } from "../../engine/context.ts";
import { pacer } from "../../engine/pacer.ts";
import type { Document } from "../../store/store.ts";
import { type Delivery, deliveryKind, deliveryOf, type Outbox, type Subscription } from "./outbox.ts";

export const TIMEOUT_MS = 15_000;
/** After the first attempt, the second, and so on: about three days in all. */
const RETRY_SECONDS = [5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const KEPT_MS = 7 * 86_400_000;
const POSTS_AT_ONCE = 8;

export type Send = (subscription: Subscription, delivery: Delivery) => Promise<void>;

/** Works through the outbox. Each subscription has a round of its own, which nothing else waits for. */
export class Courier {
  readonly #context: Context;
  readonly #outbox: Outbox;
  readonly #send: Send;
  readonly #stopping: AbortSignal;
  readonly #busy = new Set<string>();

  constructor(context: Context, outbox: Outbox, send: Send, stopping: AbortSignal) {
    this.#context = context;
    this.#outbox = outbox;
    this.#send = send;
    this.#stopping = stopping;
    // Every post under way listens to it, which is no leak.
    setMaxListeners(0, stopping);
  }

  startRounds(): void {
    for (const [id] of this.#outbox.table.entries()) {
      if (this.#busy.has(id)) continue;
      this.#busy.add(id);
      (this.#outbox.get(id) ? this.#round(id) : this.#sweep(id))
        .catch((error: Error) => {
          if (!this.#stopping.aborted) this.#context.log.warn({ webhook: id }, `delivering failed: ${error.message}`);
        })
        .finally(() => this.#busy.delete(id));
    }
  }

  async #round(id: string): Promise<void> {
    const { store, clock } = this.#context;
    const pause = pacer();
    for (let to = this.#outbox.get(id); to && !this.#stopping.aborted; to = this.#outbox.get(id)) {
      const due = await store.documents.due(deliveryKind(id), clock(), POSTS_AT_ONCE);
      if (due.length === 0) return;
      await Promise.all(due.map(this.#handle.bind(this, to)));
      await pause();
    }
  }

  /** The attempt is claimed before it is made, so two nodes never both make it, and a crash leaves it due again. */
  async #handle(subscription: Subscription, stored: Document): Promise<void> {
    const { kind, key } = stored;
    const { store, clock } = this.#context;
    const save = async (delivery: Delivery, afterMs: number, expect: number): Promise<number | undefined> =>
      (
        await store.documents.write([{ kind, key, body: JSON.stringify(delivery), dueAt: clock() + afterMs, expect }])
      )?.[0];
    const before = deliveryOf(stored);
    if (before.state !== "pending") return store.documents.purge(kind, key);

    const delivery = { ...before, attempts: before.attempts + 1 };
    const claim = await save(delivery, TIMEOUT_MS * 2, stored.revision);
    if (claim === undefined) return;
    const failure = await this.#send(subscription, delivery).then(() => undefined, describe);
    if (failure !== undefined && this.#stopping.aborted) return;
    const retrySeconds = RETRY_SECONDS.at(before.attempts);
    if (failure === undefined) await save({ ...delivery, state: "delivered", lastError: undefined }, KEPT_MS, claim);
    else if (retrySeconds === undefined)
      await save({ ...delivery, state: "failed", lastError: failure }, KEPT_MS, claim);
    else await save({ ...delivery, lastError: failure }, retrySeconds * 1000, claim);
  }

  async #sweep(id: string): Promise<void> {
    const { catalog } = this.#context;
    const pause = pacer();
    for await (const page of catalog.pages(deliveryKind(id))) {
      for (const { kind, key } of page) {
        if (this.#stopping.aborted) return;
        await catalog.documents.purge(kind, key);
        await pause();
      }
    }
    await catalog.write([this.#outbox.table.change(id, undefined)]);
  }
}

/** When every address of a host refuses, the error has a code and no message. */
function describe(error: NodeJS.ErrnoException): string {
  return error.message || `${error.code}`;
}
