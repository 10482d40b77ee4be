import type { Seed } from "../../index/players/id-batch.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { Store } from "../../store/store.ts";
import type { Log } from "../log.ts";
import { LoadMeter } from "../seasons/load-meter.ts";
import { type IndexHome, Season } from "../seasons/season.ts";
import { readCheckpoint } from "./checkpoint.ts";
import type { ReadonlyLedger } from "./paced-ledger.ts";
import { partitionStream, type SeasonCommit, type StreamCommit, seasonCommits, streamCommits } from "./season-log.ts";

/** What a ledger can be replayed into: a season, or an audit's trace of one. */
export type Replayed = Pick<Season, "entry" | "version" | "position" | "pacer" | "apply">;

export interface ReplayOptions<Target = Season> {
  /** By default, to the end of the ledger. */
  readonly upToVersion?: number;
  /** Sees each version before it is applied. */
  readonly inspect?: (commit: SeasonCommit, season: Target) => Promise<void> | void;
  /** Partitions' commits that need not be read back. */
  readonly known?: readonly StreamCommit[];
  readonly meter?: LoadMeter;
}

const underWay = new WeakMap<Replayed, Promise<unknown>>();

/** Applies what the ledger holds beyond the season's version. It may run twice at once on one season. */
export async function catchUp<Target extends Replayed>(
  ledger: ReadonlyLedger,
  season: Target,
  options: ReplayOptions<Target> = {},
): Promise<void> {
  // Waiting for a run that is under way saves reading the same rows twice.
  await underWay.get(season);
  const run = replay(ledger, season, options);
  const ended = run.catch(() => {});
  underWay.set(season, ended);
  return run.finally(() => underWay.get(season) === ended && underWay.delete(season));
}

async function replay<Target extends Replayed>(
  ledger: ReadonlyLedger,
  season: Target,
  options: ReplayOptions<Target>,
): Promise<void> {
  const { upToVersion = Infinity, inspect, known, meter } = options;
  if (season.version >= upToVersion) return;
  const pause = season.pacer.start();
  const unexplained = new Map<string, string>();
  const heads = [...season.position.partitions];
  for await (const commit of seasonCommits(ledger, season.entry, season.position, known)) {
    if (inspect) await inspect(commit, season);
    for (const stream of new Set([commit.main, ...commit.batches.map((batch) => batch.commit)]))
      explain(unexplained, stream);
    for (const batch of commit.batches) heads[batch.partition] = batch.commit.head;
    season.apply(commit);
    if (season.version >= upToVersion) return;
    if (meter) await meter.step();
    await pause();
  }
  // A partition's rows are rewritten along with its commit, and no manifest may have named that commit yet.
  for (const [number, head] of unexplained.size > 0 ? heads.entries() : [])
    for await (const commit of streamCommits(ledger, partitionStream(season.entry, number), head))
      explain(unexplained, commit);
  for (const row of unexplained.keys())
    throw new Damage(`the personal part of ${row} has changed, and no erasure says so`);
}

/** A personal part may differ from its digest only if a later erasure gives the digest that it has now. */
function explain(unexplained: Map<string, string>, { stream, rewritten = [], note }: StreamCommit): void {
  const name = (first: number): string => `the ledger row at record ${first} of stream ${stream}`;
  for (const [first, digest] of rewritten) unexplained.set(name(first), digest);
  if (note?.type !== "erase") return;
  for (const [first, digest] of note.rows) if (unexplained.get(name(first)) === digest) unexplained.delete(name(first));
}

export interface Sources {
  readonly home: IndexHome;
  readonly store: Store;
  readonly log: Log;
}

/**
 * Builds a season that nobody reads yet: from its checkpoint, if that may be used and is sound, and then its ledger.
 * It refuses if the season does not fit in memory.
 */
export async function buildSeason(
  { home, store, log }: Sources,
  entry: SeasonEntry,
  seed: Seed,
  options: ReplayOptions & { readonly fromCheckpoint: boolean },
): Promise<Season> {
  const season = new Season(home, entry, seed);
  const meter = new LoadMeter(season, home.accounting.loadGuard);
  let reading = options.fromCheckpoint;
  try {
    if (reading) await readCheckpoint(store, season, options.upToVersion ?? Infinity, meter);
    reading = false;
    await catchUp(store.ledger, season, { ...options, meter });
    return season;
  } catch (error) {
    await season.dispose();
    if (!reading || !(error instanceof Damage)) throw error;
    log.warn({ season: entry.seasonId }, `passing over a checkpoint: ${error.fault}`);
    return buildSeason({ home, store, log }, entry, seed, { ...options, fromCheckpoint: false });
  }
}
