/**
 * With partitions, a commit is appended to its partition's stream, and becomes a version when a manifest names it. Most
 * get theirs in the same transaction. The rest get it afterwards, and a writer that dies in between leaves a tail, which
 * the next one to lose against it includes.
 */
import { Refusal } from "../../rules/refusal.ts";
import { idOf, sameRow } from "../../store/ledger/row-format.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import { type Head, isPartitioned, manifestItem, type StreamCommit, streamCommits } from "../ledger/season-log.ts";
import { coalesce } from "../pacer.ts";
import type { Partition } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";

import { type Content, prepare } from "./prepare.ts";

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

/** Tells of a manifest that came with a commit, so that `include` applies it and makes no other. */
export function noteManifest(context: Context, season: Season): void {
  unnamedIn(context, season).hasNews = true;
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
  await appendToSeason(context, season, { note: { type: "manifest", heads: named.map(manifestItem) } }, [...known]);
}

function later(head: Head, other: Head | undefined): Head {
  return other && other.records > head.records ? other : head;
}

async function tailOf(context: Context, partition: Partition): Promise<Head> {
  let { head } = partition;
  for await (const next of streamCommits(context.ledger, partition.stream, head)) head = next.head;
  return head;
}

/** Appends to the stream of a partitioned season's versions. */
export async function appendToSeason(
  context: Context,
  season: Season,
  content: Content,
  known?: StreamCommit[],
): Promise<boolean> {
  const { version } = season;
  const won = await context.committer.append(prepare(context, season, season.main, content).append);
  await catchUp(context.ledger, season, { known });
  if (season.version === version) await refuseIfDiverged(context, season);
  return won;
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
