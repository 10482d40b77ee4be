import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { setTimeout } from "node:timers/promises";
import { Counter, Gauge, Registry } from "prom-client";
import type { Broker } from "./broker.ts";

const LAG_TIMEOUT_MS = 3000;

/** Plain numbers, since they change with every event. They become metrics when they are scraped. */
export class Counts {
  readonly messages = { recorded: 0, dead_letter: 0, skipped: 0 };
  readonly retries = { server: 0, broker: 0, dead_letter: 0, unroutable: 0 };
  /** The server's receipts, by status. */
  readonly events: Record<string, number> = { applied: 0, unchanged: 0, duplicate: 0 };

  readonly countReceipts = (status: string, receipts: number): void => {
    this.events[status] = (this.events[status] ?? 0) + receipts;
  };

  get receipts(): number {
    return Object.values(this.events).reduce((sum, count) => sum + count);
  }
}

export async function serveMetrics(counts: Counts, broker: Broker, host: string, port: number): Promise<Server> {
  const server = createServer(async (request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end();
    const lag = await Promise.race([
      broker.lag().catch(() => undefined),
      setTimeout(LAG_TIMEOUT_MS, undefined, { ref: false }),
    ]);
    const registry = registryOf(counts, lag);
    response.writeHead(200, { "content-type": registry.contentType }).end(await registry.metrics());
  });
  await once(server.listen(port, host), "listening");
  return server;
}

function registryOf(counts: Counts, lag: number | undefined): Registry {
  const registry = new Registry();
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `rankledger_consumer_${name}`,
    help,
    registers: [registry],
  });
  const count = (name: string, help: string, label: string, values: Record<string, number>): void => {
    const counter = new Counter({ ...named(name, help), labelNames: [label] });
    for (const [key, value] of Object.entries(values)) counter.inc({ [label]: key }, value);
  };
  count("messages_total", "Messages that this consumer has finished with.", "outcome", counts.messages);
  count("events_total", "The server's receipts, one for each event and board.", "status", counts.events);
  count("retries_total", "Attempts that failed and are made again.", "cause", counts.retries);
  new Gauge(named("broker_up", "Whether the broker told the lag.")).set(lag === undefined ? 0 : 1);
  if (lag !== undefined) new Gauge(named("lag_messages", "Messages that the group has yet to acknowledge.")).set(lag);
  return registry;
}
