import type { Command } from "commander";
import { addOperation } from "../command.ts";
import { BOARDS, list, PAGE, text } from "../fields.ts";

export function addWebhooks(webhooks: Command): void {
  addOperation(webhooks, {
    usage: "create <url>",
    summary: "Create a webhook; its secret is shown only once",
    examples: ["webhooks create https://example.com/hook --events season.final,season.revised"],
    operation: "createWebhook",
    body: {
      url: text("url", "where notices are posted"),
      events: list("type", "only these of season.frozen, season.final, season.revised and leader.changed"),
      boards: BOARDS,
    },
  });
  addOperation(webhooks, { usage: "list", summary: "List webhooks", operation: "listWebhooks" });
  addOperation(webhooks, { usage: "delete <id>", summary: "Delete a webhook", operation: "deleteWebhook" });
  addOperation(webhooks, {
    usage: "deliveries <id>",
    summary: "List a webhook's deliveries, newest first",
    operation: "listDeliveries",
    query: PAGE,
  });
  addOperation(webhooks, {
    usage: "resend <id>",
    summary: "Send again the deliveries that were given up, and enable the webhook",
    operation: "resendDeliveries",
    body: { delivery_ids: { ...list("id", "only these deliveries, whatever their state"), flag: "--deliveries" } },
  });
}
