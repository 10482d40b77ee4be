/** Prometheus text, made on each scrape from the serving threads' tallies and the engine's gauges. */
import { AggregatorRegistry } from "prom-client";
import type { Gateway } from "../../engine/gateway.ts";
import type { Metric, Sample } from "../../features/operations/metrics.ts";
import { BOUNDS_SECONDS, CODES, OPERATION_NAMES, OUTCOMES, Tally } from "./tally.ts";

export async function metricsText(gateway: Gateway, buffers: readonly SharedArrayBuffer[]): Promise<string> {
  const engine = (await gateway.call("metrics", undefined, { name: "metrics" })) as Metric[];
  const threads = [...buffers.map((buffer) => threadMetrics(new Tally(buffer))), engine];
  const named = (metric: Metric): object => ({ aggregator: "sum", ...metric });
  return AggregatorRegistry.aggregate(threads.map((metrics) => metrics.map(named))).metrics();
}

function threadMetrics(tally: Tally): Metric[] {
  const used = OPERATION_NAMES.map((operation) => ({ operation, ...tally.operation(operation) })).filter(
    ({ answers }) => answers.some((count) => count > 0),
  );
  const { oldestWriteAt } = tally;
  return [
    {
      name: "rankledger_events_total",
      help: "Events that were sent to this node, by outcome.",
      type: "counter",
      values: Array.from(tally.events(), (value, i) => ({ labels: { outcome: OUTCOMES[i] }, value })),
    },
    histogram("rankledger_event_visible_seconds", "From handing an applied event to the engine until reads show it.", [
      [{}, tally.visibility()],
    ]),
    {
      name: "rankledger_queue_age_seconds",
      help: "How long the oldest unanswered event has waited.",
      type: "gauge",
      aggregator: "max",
      values: [{ labels: {}, value: oldestWriteAt && Math.max(0, Date.now() - oldestWriteAt) / 1000 }],
    },
    {
      name: "rankledger_requests_total",
      help: "Answers, by operation and class of status.",
      type: "counter",
      values: used.flatMap(({ operation, answers }) =>
        Array.from(answers, (value, i) => ({ labels: { operation, code: CODES[i] }, value })),
      ),
    },
    histogram(
      "rankledger_request_seconds",
      "From routing a request until its answer starts.",
      used.map(({ operation, durations }) => [{ operation }, durations]),
    ),
  ];
}

function histogram(name: string, help: string, series: readonly [Sample["labels"], Float64Array][]): Metric {
  const values = series.flatMap(([labels, cells]): Sample[] => {
    let count = 0;
    const buckets = [...BOUNDS_SECONDS, "+Inf"].map((le, i) => {
      count += cells[i];
      return { metricName: `${name}_bucket`, labels: { ...labels, le: `${le}` }, value: count };
    });
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels, value: cells[buckets.length] },
      { metricName: `${name}_count`, labels, value: count },
    ];
  });
  return { name, help, type: "histogram", values };
}
