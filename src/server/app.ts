import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { Gateway } from "../engine/gateway.ts";
import type { Log } from "../engine/log.ts";
import { createApp } from "../http/app.ts";
import type { App } from "../http/transport/exchange.ts";
import type { HttpConfig } from "./config.ts";
import { MeteredIntake } from "./metrics/metered-intake.ts";
import { metricsText } from "./metrics/metrics.ts";
import { type Tallies, Tally } from "./metrics/tally.ts";
import { trafficOf } from "./metrics/traffic.ts";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
const CONSOLE_FOLDER = fileURLToPath(new URL("../console", import.meta.url));

/** The HTTP application of one thread. */
export function appFor(
  gateway: Gateway,
  tallies: Tallies,
  config: Partial<HttpConfig>,
  log: Log,
  stopping: AbortSignal,
): App {
  const { workloadIssuer, rateLimit } = config;
  const tally = new Tally(tallies.buffers[tallies.own]);
  return createApp(gateway, {
    version,
    stopping,
    workloadIssuer,
    rateLimits: rateLimit === undefined ? undefined : { player: rateLimit, address: rateLimit },
    consoleFolder: existsSync(CONSOLE_FOLDER) ? CONSOLE_FOLDER : undefined,
    intake: new MeteredIntake(gateway, tally),
    observe: (operation, status, seconds) => tally.countAnswer(operation, status, seconds),
    noteFailure: (detail) => tally.noteFailure(detail),
    traffic: () => trafficOf(tallies.buffers),
    metrics: () => metricsText(gateway, tallies.buffers),
    log: (error, operation) => log.error({ operation, stack: (error as Error).stack }, "a request failed"),
  });
}
