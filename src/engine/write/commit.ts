/**
 * Appends to a season and applies what was appended. Each append names its parent, so of two writers one loses, catches
 * up and decides again.
 *
 * With partitions, a commit is appended to its partition's stream, and becomes a version when a manifest names it. Most
 * get theirs in the same transaction. The rest get it afterwards, and a writer that dies in between leaves a tail, which
 * the next one to lose against it includes.
 */

import { Refusal } from "../../rules/refusal.ts";
import { isResult, type LedgerRecord } from "../../rules/scores/record.ts";
import { lifecycleAfter, type Note, type Opening, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { encodeCommit } from "../../store/ledger/row-encoder.ts";
import { idOf, sameRow } from "../../store/ledger/row-format.ts";
import { RowReader } from "../../store/ledger/row-reader.ts";
import type { Append, IndexEntry } from "../../store/store.ts";
import type { Context } from "../context.ts";
import type { Draft } from "../decide/draft.ts";
import { indexEntriesOf } from "../ledger/ledger-index.ts";
import { catchUp } from "../ledger/replay.ts";
import {
  type Head,
  headAfter,
  isPartitioned,
  manifestItem,
  type StreamCommit,
  streamCommits,
  versionOfRecord,
} from "../ledger/season-log.ts";
import { coalesce, sleep } from "../pacer.ts";
import { type Partition, StreamProgress } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";
import { PRELOAD, PRELOAD_RECORDS, seasonChange } from "../seasons/season-documents.ts";
import { NextManifest } from "./next-manifest.ts";

export interface Content extends Pick<Append, "revision" | "indexEntries" | "documents" | "rewrites" | "table"> {
  readonly records?: readonly LedgerRecord[];
  readonly note?: Note;
  readonly wideBans?: number;
  readonly committedAt?: number;
}

export interface Annotation extends Pick<Content, "note" | "documents"> {
  /** The closer has nothing to do after this note. Any other makes the season due at once. */
  readonly isLastStep?: boolean;
}

/** A pause that lasts longer was left by a node that died. */
const LONGEST_PAUSE_MS = 5000;

/** What a draft appends. `moreEntries` go into the ledger index beside those of its own records. */
export function contentOf(draft: Draft, moreEntries: readonly IndexEntry[] = []): Content {
  const { context, partition, records, documents, wideBans } = draft;
  const indexEntries = draft.indexed ? indexEntriesOf(records, partition.records).concat(moreEntries) : undefined;
  const revision = context.players.fenceRevision;
  return { records, note: draft.seater?.note, documents, wideBans, indexEntries, revision };
}

/** Gives the version that holds the commit, or undefined if another writer or a fence came first. */
export function commit(
  context: Context,
  season: Season,
  partition: Partition,
  content: Content,
): Promise<number | undefined> {
  const { made, append } = prepare(context, season, partition, content);
  const sequel =
    isPartitioned(season.entry) && !append.documents?.length
      ? new NextManifest(season, partition.number, made.head, made.committedAt)
      : undefined;
  return context.committer.append(sequel ? { ...append, sequel } : append).then((won) => {
    if (!won) return recover(context, season, partition).then(() => undefined);
    if (sequel?.isMade) unnamedIn(context, season).hasNews = true;
    if (isPartitioned(season.entry)) return includeCommit(context, season, partition, made, content);
    season.apply({ main: made, batches: [{ partition: 0, commit: made }] });
    return content.documents?.length ? context.catalog.refresh().then(() => made.version) : made.version;
  });
}

/** Like `commit`, for several partitions. One transaction takes all their commits and the manifest, or none of them. */
export async function commitTogether(
  context: Context,
  season: Season,
  contents: ReadonlyMap<Partition, Content>,
): Promise<number | undefined> {
  const commits = [...contents].map(([partition, content]) => prepare(context, season, partition, content));
  const known = commits.map(({ made }) => made);
  const heads = season.partitions.map(({ stream, head }) => known.find((made) => made.stream === stream)?.head ?? head);
  const manifest = prepare(context, season, season.main, {
    note: { type: "manifest", heads: heads.map(manifestItem) },
  });
  const [won] = await context.store.ledger.append(
    [...commits, manifest].map(({ append }) => ({ ...append, together: true })),
  );
  if (won) await catchUp(context.ledger, season, { known });
  else for (const partition of contents.keys()) await recover(context, season, partition);
  return won ? manifest.made.version : undefined;
}

async function includeCommit(
  context: Context,
  season: Season,
  { number }: Partition,
  made: StreamCommit,
  { documents }: Content,
): Promise<number> {
  await include(context, season, new Map([[number, made.head]]), made);
  if (documents?.length) await context.catalog.refresh();
  if (season.version === made.version) return made.version;
  return versionOfRecord(context.ledger, season.entry, number, made.first, made.version);
}

/**
 * Appends the note that `decide` gives, at a moment when no write is under way: what it saw is what the note follows.
 * It may be asked more than once. The caller holds the writer of the board's first partition. For a season that is held
 * in part, `look` finds out what `decide` needs of the other partitions, and is awaited before each decision.
 */
export async function annotate(
  context: Context,
  season: Season,
  decide: () => Annotation | undefined,
  look?: () => Promise<void>,
): Promise<void> {
  try {
    for (;;) {
      if (context.store.shared) await catchUp(context.ledger, season);
      if (look) await look();
      if (isPartitioned(season.entry) && !(decide() && (await pauseWriters(context, season)))) {
        if (!decide()) return;
        continue;
      }
      const { version } = season;
      if (look) await look();
      if (season.version !== version) continue;
      const content = decide();
      if (!content?.note) return;
      const committedAt = commitTime(context, season);
      const entry = { ...season.entry, life: lifecycleAfter(season.entry.life, content.note, committedAt) };
      // Due by the clock: after a jump, the time of a commit can be far ahead of it.
      const documents = [
        seasonChange(entry, content.isLastStep ? null : context.clock()),
        ...(content.documents ?? []),
      ];
      if (await appendNote(context, season, { note: content.note, documents, committedAt })) break;
      await context.catalog.refresh();
    }
  } finally {
    if (season.milestones.paused && !season.disposed) await appendNote(context, season, { note: { type: "resume" } });
  }
  await context.catalog.refresh();
}

/** Waits while a note is being made in a partitioned season. */
export async function awaitPause(context: Context, season: Season): Promise<void> {
  const since = context.clock();
  while (season.milestones.paused) {
    if (context.clock() - since > LONGEST_PAUSE_MS) await appendNote(context, season, { note: { type: "resume" } });
    else await sleep(5);
    await catchUp(context.ledger, season);
  }
}

/** Brings a writer up to date with its stream, after it lost an append or could not tell. */
export async function recover(context: Context, season: Season, partition: Partition): Promise<void> {
  const { ledger } = context;
  await catchUp(ledger, season);
  if (isPartitioned(season.entry))
    await include(context, season, new Map([[partition.number, await tailOf(context, partition)]]));
  if (await isStored(context, partition.stream, partition.head)) return;
  await refuseIfDiverged(context, season);
  throw new Refusal("unavailable", `the ledger lacks commits of partition ${partition.number} of ${season.seasonId}`);
}

/** The database may have been restored to an earlier point, or the season deleted. Then this copy must go. */
async function refuseIfDiverged(context: Context, season: Season): Promise<void> {
  if (await isStored(context, season.entry.stream, season.main.head)) return;
  context.log.error({ season: season.seasonId }, "the ledger lacks a commit that this node has applied");
  await context.loadedSeasons.unload(season.entry.stream);
  throw new Refusal("unavailable", `the ledger of ${season.seasonId} has changed under this node`);
}

export async function isStored({ store }: Context, stream: number, { row }: Head): Promise<boolean> {
  if (!row) return true;
  const [stored] = await store.ledger.rowsHolding(stream, [row.first]);
  return stored !== undefined && sameRow(idOf(stored), row);
}

/** A stream's next commit, and how the ledger is to take it. */
export function prepare(
  context: Context,
  season: Season,
  target: StreamProgress,
  content: Content,
): { made: StreamCommit; append: Append } {
  const { records = [], note, revision, indexEntries, rewrites } = content;
  const { stream, head } = target;
  let { newestEventAt } = target;
  for (const record of records) if (record.time > newestEventAt && isResult(record)) newestEventAt = record.time;
  const made = {
    stream,
    version: season.version + 1,
    committedAt: content.committedAt ?? commitTime(context, season),
    newestEventAt,
    wideBans: content.wideBans ?? target.wideBans,
    first: head.records,
    records,
    note,
    opening: head.records === 0 && target === season.main ? openingOf(season.entry) : undefined,
    head,
  };
  const { rows, last } = encodeCommit(season.rules, made, head.row);
  made.head = { records: head.records + Math.max(1, records.length), row: last };
  // A table that is not told of an erasure is voided. That of a partition is filed under its season's stream.
  const table = content.table ?? (rewrites?.length ? { stream: season.entry.stream } : undefined);
  const threshold = PRELOAD_RECORDS / season.partitions.length;
  const grown = head.records < threshold && made.head.records >= threshold;
  const documents = grown
    ? [...(content.documents ?? []), { kind: PRELOAD, key: season.seasonId, body: "1" }]
    : content.documents;
  return { made, append: { stream, parent: head.row, rows, revision, indexEntries, documents, rewrites, table } };
}

function openingOf({ life: _, ...opening }: SeasonEntry): Opening {
  return opening;
}

/** A clock that jumps back cannot make a version older than the one before. */
function commitTime(context: Context, season: Season): number {
  return Math.max(context.clock(), season.versions.newestCommittedAt);
}

async function appendNote(
  context: Context,
  season: Season,
  content: Content,
  known?: StreamCommit[],
): Promise<boolean> {
  if (!isPartitioned(season.entry)) return (await commit(context, season, season.partitions[0], content)) !== undefined;
  const { version } = season;
  const won = await context.committer.append(prepare(context, season, season.main, content).append);
  await catchUp(context.ledger, season, { known });
  if (season.version === version) await refuseIfDiverged(context, season);
  return won;
}

/** The partitions' heads that wait for a manifest, with the commits behind them that need not be read back. */
interface Unnamed {
  readonly heads: Map<number, Head>;
  readonly known: Set<StreamCommit>;
  readonly name: () => Promise<void>;
  /** The ledger has a manifest that names some of them, which has yet to be applied. */
  hasNews: boolean;
}

const unnamedOf = new WeakMap<Season, Unnamed>();

function unnamedIn(context: Context, season: Season): Unnamed {
  const unnamed: Unnamed = unnamedOf.get(season) ?? {
    heads: new Map(),
    known: new Set(),
    name: coalesce(() => appendManifest(context, season, unnamed)),
    hasNews: false,
  };
  unnamedOf.set(season, unnamed);
  return unnamed;
}

/** Appends manifests, by compare-and-swap, until a version holds these heads. This node's partition writers share them. */
export async function include(
  context: Context,
  season: Season,
  heads: ReadonlyMap<number, Head>,
  known?: StreamCommit,
): Promise<void> {
  const unnamed = unnamedIn(context, season);
  for (const [number, head] of heads) unnamed.heads.set(number, later(head, unnamed.heads.get(number)));
  if (known) unnamed.known.add(known);
  try {
    while (season.partitions.some(({ number, records }) => (heads.get(number)?.records ?? 0) > records))
      await unnamed.name();
  } finally {
    if (known) unnamed.known.delete(known);
  }
}

async function appendManifest(context: Context, season: Season, unnamed: Unnamed): Promise<void> {
  const { heads, known, hasNews } = unnamed;
  unnamed.hasNews = false;
  if (hasNews) return catchUp(context.ledger, season, { known: [...known] });
  const named = season.partitions.map(({ number, head }) => later(head, heads.get(number)));
  if (named.every((head, number) => head.records === season.partitions[number].records)) return;
  await appendNote(context, season, { note: { type: "manifest", heads: named.map(manifestItem) } }, [...known]);
}

function later(head: Head, other: Head | undefined): Head {
  return other && other.records > head.records ? other : head;
}

async function tailOf(context: Context, partition: Partition): Promise<Head> {
  let { head } = partition;
  for await (const next of streamCommits(context.ledger, partition.stream, head)) head = next.head;
  return head;
}

/**
 * Tells the partitions' writers to wait, then fences each with an empty commit, so that one who has not heard loses its
 * next append. True if all they had written is in the newest version, and they are still waiting.
 */
async function pauseWriters(context: Context, season: Season): Promise<boolean> {
  const pause = season.version + 1;
  if (!(await appendNote(context, season, { note: { type: "pause" } }))) return false;
  const fence = async ({ number }: Partition): Promise<[number, Head]> => {
    for (;;) {
      const partition = season.partitions[number];
      const { isHeld, stream } = partition;
      const { made, append } = prepare(context, season, isHeld ? partition : await storedEnd(context, stream), {});
      if (await context.committer.append(append)) return [number, made.head];
      if (partition.isHeld) await recover(context, season, partition);
    }
  };
  await include(context, season, new Map(await Promise.all(season.partitions.map(fence))));
  return season.milestones.paused === pause;
}

/** Where a stream ends, by its last row. */
async function storedEnd({ ledger }: Context, stream: number): Promise<StreamProgress> {
  const end = new StreamProgress(stream);
  const [last] = await ledger.heads([stream]);
  const [row] = last ? await ledger.rowsHolding(stream, [last.first]) : [];
  if (!row) return end;
  const { newestEventAt, wideBans } = new RowReader(stream, row);
  return Object.assign(end, { head: headAfter(stream, row), newestEventAt, wideBans });
}
