import type { Webhook, Delivery as WireDelivery } from "../../contract/api/webhooks.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Catalog } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { timeText } from "../../rules/time.ts";
import type { Document } from "../../store/store.ts";
import { addAnnouncer } from "../closing/announcements.ts";
import type { Feature, Handlers, Parts } from "../feature.ts";
import { healthOf } from "../operations/health.ts";
import { NOT_PUBLIC, namesPrivateHost } from "./addresses.ts";
import { Courier, type Send, TIMEOUT_MS } from "./courier.ts";
import { LeaderWatch } from "./leaders.ts";
import { deliveryKind, Outbox, type Subscription, scheduledOf, WEBHOOK } from "./outbox.ts";
import { payloadOf } from "./payloads.ts";
import { post } from "./post.ts";
import { restarted } from "./schedule.ts";
import { snapshotNews } from "./snapshot-news.ts";

const CURSOR = /^\d+-\d+-msg_[0-9a-f]+$/;

export async function webhookFeature(parts: Parts): Promise<Feature> {
  const { engine, placement, options, stopping } = parts;
  const { context } = engine;
  const outbox = new Outbox(context, await context.catalog.table(WEBHOOK));
  addAnnouncer(engine, (season, note) => outbox.deliveries(snapshotNews(season, note), season.version));
  const send: Send = async ({ url, secret }, delivery) => {
    const body = await payloadOf(engine, delivery);
    const message = { url, secret, id: delivery.id, sentAt: context.clock(), body };
    await post(message, { allowPrivate: options.allowPrivateWebhooks, timeoutMs: TIMEOUT_MS, stopping });
  };
  const courier = new Courier(context, outbox, send, stopping, healthOf(engine).failedDeliveries);
  const leaders = new LeaderWatch(engine, outbox, placement);
  const deliver = async (): Promise<void> => {
    if (outbox.table.size > 0 && (await placement.ownsChore("webhooks"))) courier.startRounds();
    else courier.standDown();
  };
  return {
    handlers: webhookHandlers(parts, outbox),
    chores: [
      { name: "leaders", everyMs: 500, run: () => leaders.look() },
      { name: "webhooks", everyMs: 250, run: deliver },
    ],
  };
}

function webhookHandlers({ engine: { context }, options }: Parts, outbox: Outbox): Handlers {
  const { catalog } = context;
  const refuseIfUnknown = async (id: string): Promise<void> => {
    await catalog.refresh();
    if (!outbox.get(id)) throw new Refusal("not_found", `there is no webhook ${JSON.stringify(id)}`);
  };
  return {
    async createWebhook({ body }) {
      if (!options.allowPrivateWebhooks && namesPrivateHost(new URL(body.url)))
        throw new Refusal("invalid_request", `the url is refused: ${NOT_PUBLIC}`);
      await catalog.refresh();
      if (outbox.subscriptions().length >= LIMITS.webhooks)
        throw new Refusal("conflict", `there are ${LIMITS.webhooks} webhooks, which is the limit`);
      const subscription: Subscription = {
        ...body,
        id: context.randomBytes(8).toString("hex"),
        secret: `whsec_${context.randomBytes(32).toString("base64")}`,
        createdAt: context.clock(),
      };
      await catalog.write([outbox.table.change(subscription.id, subscription)]);
      return { ...shownWebhook(subscription), secret: subscription.secret };
    },
    async listWebhooks() {
      await catalog.refresh();
      const oldestFirst = outbox.subscriptions().sort((a, b) => a.createdAt - b.createdAt);
      return { webhooks: oldestFirst.map(shownWebhook) };
    },
    async deleteWebhook({ params: { id } }) {
      await refuseIfUnknown(id);
      await catalog.write([outbox.table.change(id, { deleted: true })]);
      return { deleted: true };
    },
    async listDeliveries({ params: { id }, query: { limit, cursor } }) {
      await refuseIfUnknown(id);
      if (cursor !== undefined && !CURSOR.test(cursor))
        throw new Refusal("invalid_cursor", "the cursor is not one that this list gave out");
      const page = await catalog.documents.list(deliveryKind(id), { after: cursor, limit: limit + 1 });
      const next_cursor = page.length > limit ? page[limit - 1].key : null;
      return { deliveries: page.slice(0, limit).map(shownDelivery), next_cursor };
    },
    async resendDeliveries({ params: { id }, body }) {
      await refuseIfUnknown(id);
      const named = body.delivery_ids && new Set(body.delivery_ids);
      if (named) await refuseUnlisted(catalog, id, named);
      await enable(catalog, outbox, id);
      const resent = await outbox.reschedule(id, ({ delivery }) =>
        (named ? named.has(delivery.id) : delivery.state === "failed")
          ? restarted(delivery, context.clock())
          : undefined,
      );
      // The node that delivers counts the failed deliveries again when it sees the webhook change.
      await catalog.write([outbox.table.swap(id, outbox.table.get(id))]);
      return { resent };
    },
  };
}

async function refuseUnlisted(catalog: Catalog, id: string, deliveryIds: ReadonlySet<string>): Promise<void> {
  const unlisted = new Set(deliveryIds);
  for await (const page of catalog.pages(deliveryKind(id)))
    for (const stored of page) unlisted.delete(scheduledOf(stored).delivery.id);
  const [first] = unlisted;
  if (first !== undefined) throw new Refusal("not_found", `the webhook has no delivery ${JSON.stringify(first)}`);
}

async function enable(catalog: Catalog, outbox: Outbox, id: string): Promise<void> {
  for (let stored = outbox.get(id); stored?.disabledAt !== undefined; stored = outbox.get(id))
    await catalog.write([outbox.table.swap(id, { ...stored, disabledAt: undefined })]);
}

function shownWebhook({ id, url, events, boards, createdAt, disabledAt }: Subscription): Webhook {
  return {
    id,
    url,
    events: [...events],
    boards: boards && [...boards],
    created_at: timeText(createdAt),
    disabled_at: disabledAt === undefined ? undefined : timeText(disabledAt),
  };
}

function shownDelivery(stored: Document): WireDelivery {
  const { id, news, state, attempts, createdAt, lastError } = scheduledOf(stored).delivery;
  return {
    id,
    type: news.type,
    season_id: news.seasonId,
    state,
    attempts,
    created_at: timeText(createdAt),
    next_attempt_at: state === "pending" ? timeText(stored.dueAt as number) : undefined,
    last_error: lastError,
  };
}
