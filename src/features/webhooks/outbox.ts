/** Subscriptions and their deliveries. A delivery is written in the same transaction as what it tells of. */
import type { Context, Table } from "../../engine/index.ts";
import { mayTouch } from "../../rules/access.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Document, DocumentChange } from "../../store/store.ts";
import type { Delivery, News, Scheduled } from "./delivery.ts";

export const WEBHOOK = "webhook";
const KEY_DIGITS = 16;

export interface Subscription {
  readonly id: string;
  readonly url: string;
  readonly secret: string;
  readonly events: readonly News["type"][];
  readonly boards?: readonly string[];
  readonly createdAt: number;
  /** When its receiver answered 410. Its deliveries are then given up unsent, until a resend. */
  readonly disabledAt?: number;
}

/** All that is left of a deleted subscription, until its deliveries have been swept up. */
interface Deleted {
  readonly deleted: true;
}

export class Outbox {
  readonly table: Table<Subscription | Deleted>;
  readonly #context: Context;

  constructor(context: Context, table: Table<Subscription | Deleted>) {
    this.#context = context;
    this.table = table;
  }

  get(id: string): Subscription | undefined {
    const stored = this.table.get(id);
    return stored && "url" in stored ? stored : undefined;
  }

  subscriptions(): Subscription[] {
    return this.table.values().filter((stored) => "url" in stored);
  }

  /** A delivery for each of these subscriptions that wants the news, which came at this version of its season. */
  deliveries(
    news: News,
    version: number,
    subscriptions: readonly Subscription[] = this.subscriptions(),
  ): DocumentChange[] {
    const createdAt = this.#context.clock();
    const newestFirst = [createdAt, version].map((n) => `${Number.MAX_SAFE_INTEGER - n}`.padStart(KEY_DIGITS, "0"));
    return subscriptions
      .filter((subscription) => wants(subscription, news.type, news.seasonId))
      .map((subscription) => {
        const id = `msg_${this.#context.randomBytes(16).toString("hex")}`;
        const delivery: Delivery = { id, news, state: "pending", attempts: 0, createdAt };
        const key = [...newestFirst, id].join("-");
        return { kind: deliveryKind(subscription.id), key, body: JSON.stringify(delivery), dueAt: createdAt };
      });
  }

  /** Goes through a subscription's deliveries, and stores what `change` makes of them. Gives how many it changed. */
  async reschedule(id: string, change: (scheduled: Scheduled) => Scheduled | undefined): Promise<number> {
    const { catalog } = this.#context;
    const pause = this.#context.pacer.start();
    let count = 0;
    for await (const page of catalog.pages(deliveryKind(id))) {
      const writes = page.flatMap((stored) => {
        const changed = change(scheduledOf(stored));
        return changed ? [catalog.documents.write([rescheduling(stored, changed)])] : [];
      });
      count += (await Promise.all(writes)).filter(Boolean).length;
      await pause();
    }
    return count;
  }
}

export function wants(subscription: Subscription, type: News["type"], seasonId: string): boolean {
  return subscription.events.includes(type) && mayTouch(subscription, boardOf(seasonId));
}

/** Each subscription has a kind to itself, so that one receiver's backlog never stands before another's. */
export function deliveryKind(subscriptionId: string): string {
  return `delivery ${subscriptionId}`;
}

export function scheduledOf({ body, dueAt }: Document): Scheduled {
  return { delivery: JSON.parse(body as string) as Delivery, dueAt: dueAt as number };
}

/** The change that stores a delivery's new schedule. It takes effect only if the document has not changed since it was read. */
export function rescheduling({ kind, key, revision }: Document, { delivery, dueAt }: Scheduled): DocumentChange {
  return { kind, key, body: JSON.stringify(delivery), dueAt, expect: revision };
}
