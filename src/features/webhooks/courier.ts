import { setMaxListeners } from "node:events";
import type { Context } from "../../engine/index.ts";
import type { Document } from "../../store/store.ts";
import type { Delivery, Scheduled } from "./delivery.ts";
import { deliveryKind, type Outbox, rescheduling, type Subscription, scheduledOf } from "./outbox.ts";
import { Refused } from "./post.ts";
import * as schedule from "./schedule.ts";

export const TIMEOUT_MS = 15_000;
const POSTS_AT_ONCE = 8;
const REVIEW_MS = 3_600_000;
const GONE = 410;
/** With these statuses, `Retry-After` holds back all of a webhook's notices, and not just one. */
const OVERLOADED = [429, 503];

export type Send = (subscription: Subscription, delivery: Delivery) => Promise<void>;

/** What is known of one webhook's deliveries since they were last all read. */
interface Queue {
  readonly subscription: Subscription;
  readonly reviewedAt: number;
  /** The latest time that the clock has shown since that reading. */
  latest: number;
  pausedUntil: number;
}

/** Sends what is in the outbox. Each subscription is served on its own, so a slow receiver delays no other. */
export class Courier {
  readonly #context: Context;
  readonly #outbox: Outbox;
  readonly #send: Send;
  readonly #stopping: AbortSignal;
  readonly #failed: Map<string, number>;
  readonly #busy = new Set<string>();
  readonly #queues = new Map<string, Queue>();
  #isOnDuty = false;

  /** `failed` is kept up to date with each webhook's count of deliveries that were given up. */
  constructor(context: Context, outbox: Outbox, send: Send, stopping: AbortSignal, failed: Map<string, number>) {
    this.#context = context;
    this.#outbox = outbox;
    this.#send = send;
    this.#stopping = stopping;
    this.#failed = failed;
    // Every post under way listens to this signal, so many listeners are no leak.
    setMaxListeners(0, stopping);
  }

  startRounds(): void {
    this.#isOnDuty = true;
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

  /** Forgets the queues when another node takes over delivering, since they would go out of date. */
  standDown(): void {
    this.#isOnDuty = false;
    this.#queues.clear();
    this.#failed.clear();
  }

  async #round(id: string): Promise<void> {
    const { store, clock } = this.#context;
    const pause = this.#context.pacer.start();
    for (let to = this.#outbox.get(id); to && this.#isOnDuty && !this.#stopping.aborted; to = this.#outbox.get(id)) {
      const queue = await this.#queueOf(to);
      if (clock() < queue.pausedUntil) return;
      const due = await store.documents.due(deliveryKind(id), clock(), POSTS_AT_ONCE);
      if (due.length === 0) return;
      await Promise.all(due.map((stored) => this.#handle(queue, stored)));
      await pause();
    }
  }

  /** A webhook's queue. Its deliveries are reviewed at the start, when the clock has gone back, after a resend, and now and then. */
  async #queueOf(subscription: Subscription): Promise<Queue> {
    const now = this.#context.clock();
    const known = this.#queues.get(subscription.id);
    const isUnchanged = known?.subscription === subscription && now > known.latest - schedule.CLOCK_SLACK_MS;
    if (isUnchanged && now < known.reviewedAt + REVIEW_MS) {
      known.latest = Math.max(known.latest, now);
      return known;
    }
    this.#failed.set(subscription.id, await this.#review(subscription.id));
    const queue = { subscription, reviewedAt: now, latest: now, pausedUntil: isUnchanged ? known.pausedUntil : 0 };
    this.#queues.set(subscription.id, queue);
    return queue;
  }

  /** Corrects the deliveries that a wrong clock has scheduled, and counts those that were given up. */
  async #review(id: string): Promise<number> {
    let failed = 0;
    await this.#outbox.reschedule(id, (scheduled) => {
      const corrected = schedule.corrected(scheduled, this.#context.clock());
      if ((corrected ?? scheduled).delivery.state === "failed") failed++;
      return corrected;
    });
    return failed;
  }

  async #handle(queue: Queue, stored: Document): Promise<void> {
    const { clock } = this.#context;
    const { delivery } = scheduledOf(stored);
    if (delivery.state !== "pending") return this.#remove(queue, stored);
    if (queue.subscription.disabledAt !== undefined) {
      // Another node may just have enabled it, and made this delivery due.
      await this.#context.catalog.refresh();
      if (this.#outbox.get(queue.subscription.id) !== queue.subscription) return;
      return this.#finish(queue, stored, schedule.givenUp(delivery, "the webhook is disabled", clock()));
    }

    // The attempt is claimed before it is made, so two nodes never both make it, and a crash leaves it due again.
    const attempt = { ...delivery, attempts: delivery.attempts + 1 };
    const revision = await this.#save(stored, schedule.dueIn(TIMEOUT_MS * 2, attempt, clock()));
    if (revision === undefined) return;
    const outcome = await this.#send(queue.subscription, attempt).then(
      () => schedule.delivered(attempt, clock()),
      (error) => (this.#stopping.aborted ? undefined : this.#afterFailure(queue, attempt, error)),
    );
    if (outcome) await this.#finish(queue, { ...stored, revision }, outcome);
  }

  async #afterFailure(queue: Queue, attempt: Delivery, error: NodeJS.ErrnoException): Promise<Scheduled> {
    const now = this.#context.clock();
    const { status = 0, retryAfterMs = 0 } = error instanceof Refused ? error : {};
    if (status === GONE) {
      await this.#disable(queue.subscription);
      return schedule.givenUp(attempt, error.message, now);
    }
    const waitMs = Math.min(retryAfterMs, schedule.LONGEST_WAIT_MS);
    if (waitMs > 0 && OVERLOADED.includes(status)) queue.pausedUntil = Math.max(queue.pausedUntil, now + waitMs);
    // When every address of a host refuses, the error has a code and no message.
    return schedule.afterFailure(attempt, error.message || `${error.code}`, waitMs, now);
  }

  async #disable(subscription: Subscription): Promise<void> {
    const { catalog, clock, log } = this.#context;
    const { id } = subscription;
    if (this.#outbox.get(id) !== subscription) return;
    if (await catalog.write([this.#outbox.table.swap(id, { ...subscription, disabledAt: clock() })]))
      log.warn({ webhook: id }, "a webhook answered 410 Gone, and is disabled until `webhooks resend`");
  }

  async #finish({ subscription }: Queue, stored: Document, outcome: Scheduled): Promise<void> {
    const { id, state, lastError } = outcome.delivery;
    if ((await this.#save(stored, outcome)) === undefined || state !== "failed") return;
    this.#countFailed(subscription.id, 1);
    if (subscription.disabledAt === undefined)
      this.#context.log.warn({ webhook: subscription.id, delivery: id }, `a delivery was given up: ${lastError}`);
  }

  async #remove({ subscription }: Queue, stored: Document): Promise<void> {
    const scheduled = scheduledOf(stored);
    const kept = schedule.keptLonger(scheduled, this.#context.clock());
    if (kept) return void (await this.#save(stored, kept));
    await this.#context.store.documents.purge(stored.kind, stored.key);
    if (scheduled.delivery.state === "failed") this.#countFailed(subscription.id, -1);
  }

  async #save(stored: Document, scheduled: Scheduled): Promise<number | undefined> {
    return (await this.#context.store.documents.write([rescheduling(stored, scheduled)]))?.[0];
  }

  #countFailed(id: string, change: number): void {
    const count = this.#failed.get(id);
    if (count !== undefined) this.#failed.set(id, count + change);
  }

  async #sweep(id: string): Promise<void> {
    const { catalog } = this.#context;
    const pause = this.#context.pacer.start();
    this.#queues.delete(id);
    this.#failed.delete(id);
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
