import type { AddressInfo } from "node:net";
import { type Run, show } from "../command.ts";
import { connect } from "../connection.ts";
import { interruption, tell } from "../terminal/terminal.ts";
import { Consumer } from "./consumer.ts";
import { Counts, serveMetrics } from "./metrics.ts";
import { type BrokerValues, openBroker } from "./open-broker.ts";
import { Recorder } from "./recorder.ts";

export interface ConsumeValues extends BrokerValues {
  readonly season?: string;
  readonly maxUnroutable: number;
  readonly metricsPort?: number;
  readonly metricsHost: string;
}

const STOP_TIMEOUT_SECONDS = 8;

export async function runConsume(run: Run<ConsumeValues>): Promise<void> {
  const { season, maxUnroutable, metricsHost, metricsPort } = run.values;
  const stop = interruption();
  stop.addEventListener("abort", () => setTimeout(abandon, STOP_TIMEOUT_SECONDS * 1000).unref());
  const counts = new Counts();
  const recorder = new Recorder(connect(run.connection, 0), season, counts.countReceipts);
  const broker = await openBroker(run.values, process.env);
  const metrics = metricsPort === undefined ? undefined : await serveMetrics(counts, broker, metricsHost, metricsPort);
  if (metrics) tell(`metrics are on port ${(metrics.address() as AddressInfo).port}`);
  try {
    await new Consumer({ broker, recorder, counts, maxUnroutable, log: tell }, stop).run();
  } finally {
    metrics?.close();
    await broker.close();
  }
  show(run, counts.messages);
}

function abandon(): never {
  tell(`stopped after waiting ${STOP_TIMEOUT_SECONDS} s; what was not acknowledged will be delivered again`);
  process.exit();
}
