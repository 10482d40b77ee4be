import { z } from "zod";
import { boardPattern, count, list, nullsAbsent, timeText } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { CREATED, JSON_OK, type Operations, OWNER } from "../operation.ts";
import { idParams, nextCursor, pageQuery } from "../parameters.ts";
import { deleted } from "./boards.ts";
import { webUrl } from "./players.ts";

const eventType = z.enum(["season.frozen", "season.final", "season.revised", "leader.changed"]);
export type WebhookEventType = z.output<typeof eventType>;

const subscription = z.strictObject({
  url: webUrl,
  events: list(eventType, 1, eventType.options.length).default(eventType.options),
  boards: list(boardPattern, 1, LIMITS.boardsPerKey).optional(),
});
const webhook = z
  .object({
    id: z.string(),
    ...subscription.shape,
    created_at: timeText,
    disabled_at: timeText.optional().describe("When its receiver answered 410 Gone. A resend enables it again."),
  })
  .meta({ title: "Webhook" });
export type Webhook = z.output<typeof webhook>;

const delivery = z
  .object({
    id: z.string().describe("Sent as `webhook-id`, the same on every attempt."),
    type: eventType,
    season_id: z.string(),
    state: z.enum(["pending", "delivered", "failed"]),
    attempts: count,
    created_at: timeText,
    next_attempt_at: timeText.optional(),
    last_error: z.string().optional(),
  })
  .meta({ title: "Delivery" });
export type Delivery = z.output<typeof delivery>;

const MOST_RESENT_BY_ID = 1000;
const resend = z.strictObject({
  delivery_ids: list(z.string().max(100), 1, MOST_RESENT_BY_ID)
    .optional()
    .describe("Only these, whatever their state. By default, all that were given up."),
});

export const webhookOperations = {
  createWebhook: {
    ...CREATED,
    summary: "Have signed notices posted to a URL",
    access: OWNER,
    body: nullsAbsent(subscription),
    response: webhook.extend({ secret: z.string().describe("Verifies the signatures. It is shown only here.") }),
  },
  listWebhooks: {
    ...JSON_OK,
    summary: "List the webhooks",
    access: OWNER,
    response: z.object({ webhooks: z.array(webhook) }),
  },
  deleteWebhook: { ...JSON_OK, summary: "Delete a webhook", access: OWNER, params: idParams, response: deleted },
  listDeliveries: {
    ...JSON_OK,
    summary: "List a webhook's deliveries, newest first",
    access: OWNER,
    params: idParams,
    query: pageQuery,
    response: z.object({ deliveries: z.array(delivery), next_cursor: nextCursor }),
  },
  resendDeliveries: {
    ...JSON_OK,
    summary: "Send again the deliveries that were given up, and enable the webhook",
    access: OWNER,
    params: idParams,
    body: nullsAbsent(resend),
    response: z.object({ resent: count }),
  },
} satisfies Operations;
