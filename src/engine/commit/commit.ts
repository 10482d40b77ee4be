import type { IndexEntry } from "../../store/store.ts";
import type { Context } from "../context.ts";
import type { Draft } from "../decide/draft.ts";
import { indexEntriesOf } from "../ledger/ledger-index.ts";
import { catchUp } from "../ledger/replay.ts";
import { isPartitioned, manifestItem, type StreamCommit, versionOfRecord } from "../ledger/season-log.ts";
import type { Partition } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";
import { include, noteManifest, recover } from "./manifests.ts";
import { NextManifest } from "./next-manifest.ts";
import { type Content, prepare } from "./prepare.ts";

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
    if (sequel?.isMade) noteManifest(context, season);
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
