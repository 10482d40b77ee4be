/** The metrics that only the engine's thread knows. All are read on a scrape, so they cost nothing in between. */

import { type Engine, type Season, within } from "../../engine/index.ts";
import { auditCounts } from "../audit/audit-counts.ts";
import type { Feature, Parts } from "../feature.ts";
import { PendingReviews } from "../moderation/pending-reviews.ts";
import type { ClusterReport, CopiesReport } from "../placement.ts";
import { rankedHere } from "./copies.ts";
import { healthOf } from "./health.ts";
import { largestSeasons, ledgerBytesOf } from "./largest-seasons.ts";
import { memoryOf } from "./status.ts";

export interface Sample {
  readonly metricName?: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

/** A metric in the form that prom-client aggregates. */
export interface Metric {
  readonly name: string;
  readonly help: string;
  readonly type: "counter" | "gauge" | "histogram";
  /** How the threads' values combine, if not as a sum. */
  readonly aggregator?: "max";
  readonly values: readonly Sample[];
}

/** Only this many seasons get a label, however many there are. */
const LABELLED_SEASONS = 20;
/** Below this many records, uneven partitions are chance. */
const SKEW_RECORDS = 10_000;
const DATABASE_WAIT_MS = 2000;

export function metricFeature({ engine, placement }: Parts): Feature {
  const reviews = new PendingReviews(engine.context.ledger);
  let reading: Promise<Metric[]> | undefined;
  const metrics = async (): Promise<Metric[]> => {
    const largest = largestSeasons(engine, LABELLED_SEASONS);
    const inMemory = [
      ...nodeMetrics(engine),
      ...auditMetrics(engine),
      ...healthMetrics(engine),
      ...clusterMetrics(placement.report?.()),
      ...copyMetrics(placement.copies?.(), placement.peers?.self, largest),
      ...seasonMetrics(engine, largest),
    ];
    reading ??= ledgerMetrics(engine, reviews, largest).finally(() => {
      reading = undefined;
    });
    // The metrics in memory are given even if the database does not answer, which is when they are needed most.
    return [...inMemory, ...(await within(DATABASE_WAIT_MS, reading, "").catch(() => []))];
  };
  return { handlers: { metrics } };
}

function nodeMetrics(engine: Engine): Metric[] {
  const { loadedSeasons } = engine.context;
  const { resident_bytes, ...parts } = memoryOf(engine);
  const { user, system } = process.cpuUsage();
  let [freshness, skew] = [0, 1];
  for (const season of loadedSeasons.allParts()) {
    freshness = Math.max(freshness, engine.freshnessSeconds(season));
    if (season.partitions.length > 1) skew = Math.max(skew, skewOf(season));
  }
  return [
    metric("boards", "Boards that exist.", engine.boards.entries.size),
    metric("loaded_seasons", "Seasons in memory.", loadedSeasons.size),
    metric("queued_records", "Events and adjustments that wait for a commit.", engine.writer.queued),
    metric("writes_refused", "1 while this node refuses every write.", engine.writer.refusal ? 1 : 0),
    metric("freshness_seconds", "How far the stalest loaded season may be behind the ledger.", freshness),
    metric("partition_skew", "The fullest partition's records over the mean, in the most uneven season.", skew),
    metric("cpu_seconds_total", "CPU time of all threads.", (user + system) / 1e6),
    metric("resident_bytes", "Memory of the whole process.", resident_bytes),
    metric(
      "memory_bytes",
      "Memory of the index, the kept versions and the duplicate tables.",
      Object.entries(parts).map(([name, value]) => ({ labels: { part: name.replace("_bytes", "") }, value })),
    ),
  ];
}

function auditMetrics(engine: Engine): Metric[] {
  const { failures, rebuilds } = auditCounts(engine);
  const sum = (field: "done" | "total"): number => [...rebuilds].reduce((total, rebuild) => total + rebuild[field], 0);
  return [
    metric("audit_failures_total", "Samples, freezes, verifies and rebuilds that found a difference.", failures),
    metric("rebuilds", "Rebuilds under way.", rebuilds.size),
    metric(
      "rebuild_progress_ratio",
      "The share of their records that they have read, or 1.",
      sum("total") > 0 ? sum("done") / sum("total") : 1,
    ),
  ];
}

function healthMetrics(engine: Engine): Metric[] {
  const { clockSkewMs, failedDeliveries } = healthOf(engine);
  const failed = [...failedDeliveries.values()].reduce((sum, count) => sum + count, 0);
  return [
    metric("clock_skew_seconds", "How far this node's clock is from PostgreSQL's.", Math.abs(clockSkewMs) / 1000),
    metric("webhook_failed_deliveries", "Deliveries that were given up and not sent again.", failed),
  ];
}

/** A node that is alone writes everything and follows nobody. */
function clusterMetrics(report: ClusterReport | undefined): Metric[] {
  const { lagSeconds = 0, gaps = 0, writers = 1, leaseShare = 1 } = report ?? {};
  return [
    metric("follower_lag_seconds", "Time since this node was last known to be level with the database.", lagSeconds),
    metric("follower_gaps", "Loaded seasons with commits that are missing, damaged or in no version.", gaps),
    metric("writer_nodes", "Live nodes that take writes.", writers),
    metric("lease_ratio", "The share of all leases that this node holds.", leaseShare),
  ];
}

/** Without `--copies`, a node holds everything. */
function copyMetrics(report: CopiesReport | undefined, self = "", seasons: readonly Season[]): Metric[] {
  const shortIn = ({ entry, partitions }: Season): number =>
    report
      ? partitions.filter(({ number }) => report.holdersOf(entry.boardId, number).length < report.wanted).length
      : 0;
  return [
    metric(
      "held_ratio",
      "The share of all partitions and plain boards that this node serves.",
      report ? (report.shares.get(self) ?? 0) : 1,
    ),
    metric(
      "short_of_copies_ratio",
      "The share of them that has fewer copies than --copies asks for.",
      report?.shortShare ?? 0,
    ),
    metric(
      "season_held_partitions",
      "Partitions that this node has.",
      bySeason(seasons, ({ held }) => held.length),
    ),
    metric(
      "season_short_partitions",
      "Partitions with fewer copies than --copies asks for.",
      bySeason(seasons, shortIn),
    ),
  ];
}

function seasonMetrics(engine: Engine, seasons: readonly Season[]): Metric[] {
  const now = engine.context.clock();
  const ageSeconds = ({ versions }: Season): number => Math.max(0, now - versions.newest.committedAt) / 1000;
  return [
    metric("season_players", "Ranked players in the partitions that this node has.", bySeason(seasons, rankedHere)),
    metric("season_version_age_seconds", "Time since the newest version was committed.", bySeason(seasons, ageSeconds)),
    metric(
      "season_memory_bytes",
      "Memory of the index.",
      bySeason(seasons, (season) => season.memoryBytes),
    ),
  ];
}

async function ledgerMetrics(engine: Engine, reviews: PendingReviews, seasons: readonly Season[]): Promise<Metric[]> {
  const { store, loadedSeasons } = engine.context;
  const bytes = await Promise.all(seasons.map((season) => ledgerBytesOf(store, season)));
  const pending = await reviews.count([...loadedSeasons.allParts()]);
  const sealing = await store.sealing.report();
  return [
    metric("sealed_bytes", "Size of the sealed rows as they were written.", sealing.rowBytes),
    metric("sealed_block_bytes", "Size of the blocks that hold them.", sealing.blockBytes),
    metric("sealing_waiting_bytes", "Rows that this node has yet to seal.", sealing.waitingBytes),
    metric("sealing_held", "1 while sealing waits for nodes of 0.1.0 to go.", sealing.held ? 1 : 0),
    metric(
      "season_ledger_bytes",
      "Size of the ledger.",
      bySeason(seasons, (_, i) => bytes[i]),
    ),
    metric("pending_reviews", "Late and held events that wait for a moderator, in loaded seasons.", pending),
  ];
}

function skewOf({ partitions, records }: Season): number {
  if (records < SKEW_RECORDS) return 1;
  return (Math.max(...partitions.map((partition) => partition.records)) * partitions.length) / records;
}

function bySeason(seasons: readonly Season[], read: (season: Season, index: number) => number): Sample[] {
  return seasons.map((season, i) => ({ labels: { season: season.seasonId }, value: read(season, i) }));
}

function metric(name: string, help: string, value: number | readonly Sample[]): Metric {
  return {
    name: `rankledger_${name}`,
    help,
    type: name.endsWith("_total") ? "counter" : "gauge",
    values: typeof value === "number" ? [{ labels: {}, value }] : value,
  };
}
