/** What has been deleted is out of reach at once, and its rows are swept up here, a little at a time. */
import { type Context, type Engine, PRELOAD, SEASON, seasonPrefix, streamsOf, WIDE_BAN } from "../../engine/index.ts";
import type { Opening, SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { DocumentChange } from "../../store/store.ts";
import { BULK_ID } from "../moderation/bulk/bulk-ids.ts";
import { CLAIM_COUNT } from "../rewards/claim-counts.ts";
import { CLAIM, CLAIMED_SEASON, claimPrefix } from "../rewards/claim-documents.ts";
import { FEED } from "../series/feeds.ts";

const TRASH = "trash";

type Trash = { readonly boardId: number } | { readonly streams: readonly number[] };

/** Goes in the transaction that deletes the board's own document. */
export function trashBoard(boardId: number): DocumentChange {
  return { kind: TRASH, key: `board ${boardId}`, body: JSON.stringify({ boardId }), dueAt: 0 };
}

/** Goes in the transaction that deletes the season's own document. */
export function trashSeason(season: Opening, dueAt = 0): DocumentChange {
  return {
    kind: TRASH,
    key: `season ${season.stream}`,
    body: JSON.stringify({ streams: streamsOf(season) }),
    dueAt,
  };
}

export async function emptyTrash(engine: Engine): Promise<void> {
  const { store } = engine.context;
  for await (const page of engine.context.catalog.pages(TRASH)) {
    for (const { key, body } of page.filter(({ dueAt }) => (dueAt ?? 0) <= engine.context.clock())) {
      const trash = JSON.parse(body as string) as Trash;
      if ("boardId" in trash) await sweepBoard(engine, trash.boardId);
      else await sweepSeason(engine, trash.streams);
      await store.documents.purge(TRASH, key);
    }
  }
}

/** The first stream is the season's own. */
async function sweepSeason({ context }: Engine, streams: readonly number[]): Promise<void> {
  for (const stream of streams) await context.store.ledger.drop(stream);
  for (const kind of [CLAIM, CLAIM_COUNT]) await deleteAll(context, kind, claimPrefix(streams[0]));
}

async function deleteAll({ catalog, store }: Context, kind: string, prefix: string): Promise<void> {
  for await (const page of catalog.pages(kind, prefix))
    await store.documents.write(page.map(({ key }) => ({ kind, key, body: null })));
}

async function sweepBoard(engine: Engine, boardId: number): Promise<void> {
  const { store, catalog, wideBans, lastBans, adjusters } = engine.context;
  for await (const page of catalog.pages(SEASON, seasonPrefix(boardId))) {
    for (const { key, body } of page) {
      const season = JSON.parse(body as string) as SeasonEntry;
      await sweepSeason(engine, streamsOf(season));
      if (!engine.boards.entries.get(boardOf(season.seasonId))) await store.documents.purge(PRELOAD, season.seasonId);
      await store.documents.purge(SEASON, key);
    }
  }
  for await (const page of catalog.pages(BULK_ID, seasonPrefix(boardId)))
    for (const { key } of page) await store.documents.purge(BULK_ID, key);
  for (const kind of [CLAIMED_SEASON, FEED]) await deleteAll(engine.context, kind, seasonPrefix(boardId));
  // The ids of its adjustments are filed under the board's own number.
  await store.ledger.drop(boardId);
  const bans = wideBans.ofBoard(boardId).map(({ key }) => ({ kind: WIDE_BAN, key, body: null }));
  const markers = [lastBans, adjusters].filter((table) => table.get(`${boardId}`));
  const changes = [...bans, ...markers.map((table) => table.change(`${boardId}`, undefined))];
  if (changes.length > 0) await catalog.write(changes);
}
