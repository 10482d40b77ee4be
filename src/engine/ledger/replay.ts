import type { Seed } from "../../index/players/id-batch.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { Store } from "../../store/store.ts";
import type { Log } from "../log.ts";
import { LoadMeter } from "../seasons/load-meter.ts";
import { type IndexHome, Season } from "../seasons/season.ts";
import { checkpointedVersion, readCheckpoint } from "./checkpoint.ts";
import type { ReadonlyLedger } from "./paced-ledger.ts";
import {
  isPartitioned,
  partitionStream,
  partitionsOf,
  type SeasonCommit,
  type StreamCommit,
  seasonCommits,
  streamCommits,
} from "./season-log.ts";

/** What a ledger can be replayed into: a season, or an audit's trace of one. */
export type Replayed = Pick<Season, "entry" | "version" | "position" | "pacer" | "apply"> &
  Partial<Pick<Season, "adopting">> & { readonly held?: readonly { readonly number: number }[] };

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
  const { held } = season;
  const reads = held && ((partition: number) => held.some(({ number }) => number === partition));
  for await (const commit of seasonCommits(ledger, season.entry, season.position, known, reads)) {
    if (inspect) await inspect(commit, season);
    while (season.adopting) await season.adopting;
    // What was read is for other partitions than the season has now.
    if (season.held !== held) return replay(ledger, season, options);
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

export interface BuildOptions extends ReplayOptions {
  readonly fromCheckpoint: boolean;
  /** By default, all. */
  readonly partitions?: readonly number[];
}

/**
 * Builds a season that nobody reads yet: from its checkpoints, if they may be used and are sound, and then its ledger.
 * It refuses if the season does not fit in memory.
 */
export async function buildSeason(
  sources: Sources,
  entry: SeasonEntry,
  seed: Seed,
  options: BuildOptions,
): Promise<Season> {
  const { store } = sources;
  const mayHaveOwn = options.fromCheckpoint && !options.inspect && store.shared && isPartitioned(entry);
  if (!mayHaveOwn) return build(sources, entry, seed, options, entry.stream);
  const [first, ...others] = await startingPoints(store, entry, options.partitions ?? partitionsOf(entry));
  const buildFrom = ({ stream, partitions }: StartingPoint): Promise<Season> =>
    build(sources, entry, seed, { ...options, partitions }, stream);
  const season = await buildFrom(first);
  try {
    for (const point of others) await joinParts(store.ledger, season, await buildFrom(point));
    return season;
  } catch (error) {
    await season.dispose();
    throw error;
  }
}

/** Moves a newly built part's partitions into a season that lacks them. The season waits only for the part's last step. */
export async function joinParts(ledger: ReadonlyLedger, season: Season, part: Season): Promise<void> {
  const adopt = async (): Promise<void> => {
    await catchUp(ledger, part, { upToVersion: season.version });
    season.adopt(part);
  };
  try {
    await catchUp(ledger, part, { upToVersion: season.version });
    await catchUp(ledger, season, { upToVersion: part.version });
    const adopted = adopt().finally(() => {
      season.adopting = undefined;
    });
    season.adopting = adopted.catch(() => {});
    await adopted;
  } finally {
    await part.dispose();
  }
}

/** Partitions that are built together, from the checkpoint under one stream. */
interface StartingPoint {
  readonly stream: number;
  readonly partitions: readonly number[];
}

/** A partition starts from its own checkpoint if that is newer than the season's. */
async function startingPoints(store: Store, entry: SeasonEntry, wanted: readonly number[]): Promise<StartingPoint[]> {
  const streams = [entry.stream, ...wanted.map((number) => partitionStream(entry, number))];
  const [common, ...own] = await Promise.all(streams.map((stream) => checkpointedVersion(store, stream)));
  const together = wanted.filter((_, i) => own[i] <= common);
  const alone = wanted.flatMap((number, i) =>
    own[i] > common ? { stream: streams[i + 1], partitions: [number] } : [],
  );
  return together.length > 0 ? [{ stream: entry.stream, partitions: together }, ...alone] : alone;
}

async function build(
  { home, store, log }: Sources,
  entry: SeasonEntry,
  seed: Seed,
  options: BuildOptions,
  checkpointStream: number,
): Promise<Season> {
  const season = new Season(home, entry, seed, options.partitions);
  const meter = new LoadMeter(season, home.accounting.loadGuard);
  let reading = options.fromCheckpoint;
  try {
    if (reading) await readCheckpoint(store, season, checkpointStream, options.upToVersion ?? Infinity, meter);
    reading = false;
    await catchUp(store.ledger, season, { ...options, meter });
    return season;
  } catch (error) {
    await season.dispose();
    if (!reading || !(error instanceof Damage)) throw error;
    log.warn({ season: entry.seasonId }, `passing over a checkpoint: ${error.fault}`);
    return build({ home, store, log }, entry, seed, { ...options, fromCheckpoint: false }, checkpointStream);
  }
}
