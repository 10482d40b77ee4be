/**
 * Appends to a frozen season that is not loaded. Its table knows the heads, and follows commits that change no standing.
 * Each function gives false if another writer came first, and the season must then be loaded.
 */
import { NEVER } from "../../rules/scores/standing.ts";
import { lifecycleAfter, type Note } from "../../rules/seasons/lifecycle.ts";
import { encodeCommit } from "../../store/ledger/row-encoder.ts";
import type { Append } from "../../store/store.ts";
import { type Content, commitTime } from "../commit/prepare.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import { type Head, isPartitioned, manifestItem } from "../ledger/season-log.ts";
import { SEASON, seasonChange, seasonKey } from "../seasons/season-documents.ts";
import type { SeasonTable, TablePartition } from "./season-table.ts";

/** What an append must know of its season. */
type Known = Pick<SeasonTable, "entry" | "rules" | "version" | "committedAt" | "partitions">;
type Stream = Pick<TablePartition, "stream" | "head" | "newestEventAt" | "wideBans">;

/** Makes one version from the contents of some partitions. Their documents must expect nothing. */
export async function commitToTable(
  context: Context,
  table: SeasonTable,
  contents: ReadonlyMap<number, Content>,
): Promise<boolean> {
  const committedAt = commitTime(context, table.committedAt);
  const heads = table.partitions.map(({ head }) => head);
  const appends = Array.from(contents, ([number, content]) => {
    const [append, head] = prepare(table, table.partitions[number], content, committedAt);
    heads[number] = head;
    return append;
  });
  if (!isPartitioned(table.entry)) return append(context, table, appends);
  const note = { type: "manifest", heads: heads.map(manifestItem) } as const;
  return append(context, table, [...appends, prepare(table, mainOf(table), { note }, committedAt)[0]]);
}

/** Like `commitToTable`, but names the commits in no manifest. Gives the partitions' new heads, if it won. */
export async function appendToPartitions(
  context: Context,
  season: Known,
  contents: ReadonlyMap<number, Content>,
): Promise<Map<number, Head> | undefined> {
  const committedAt = commitTime(context, season.committedAt);
  const made = Array.from(contents, ([number, content]) =>
    prepare(season, season.partitions[number], content, committedAt),
  );
  const won = await append(
    context,
    season,
    made.map(([one]) => one),
  );
  return won ? new Map(Array.from(contents.keys(), (number, i) => [number, made[i][1]])) : undefined;
}

/** For a note that need not wait for the partitions' writers, and gives the closer nothing new to do. */
export async function noteInTable(context: Context, table: SeasonTable, note: Note): Promise<boolean> {
  const stored = await context.store.documents.get(SEASON, seasonKey(table.entry));
  if (!stored) return false;
  const committedAt = commitTime(context, table.committedAt);
  const entry = { ...table.entry, life: lifecycleAfter(table.entry.life, note, committedAt) };
  const documents = [{ ...seasonChange(entry, stored.dueAt), expect: stored.revision }];
  const won = await append(context, table, [prepare(table, mainOf(table), { note, documents }, committedAt)[0]]);
  await context.catalog.refresh();
  return won;
}

async function append(context: Context, { entry }: Known, appends: readonly Append[]): Promise<boolean> {
  const { store, committer, loadedSeasons } = context;
  try {
    if (appends.length === 1) return await committer.append(appends[0]);
    return (await store.ledger.append(appends.map((one) => ({ ...one, together: true }))))[0];
  } finally {
    loadedSeasons.tables.close(entry.stream);
    // The season may have been loaded meanwhile.
    await loadedSeasons.loading(entry.stream)?.catch(() => {});
    const loaded = loadedSeasons.peekPart(entry.stream);
    if (loaded) await catchUp(store.ledger, loaded);
    await context.spread.peek(entry.stream)?.refresh();
  }
}

function prepare(table: Known, target: Stream, content: Content, committedAt: number): [Append, Head] {
  const { stream, head, newestEventAt, wideBans } = target;
  const { records = [], note, ...rest } = content;
  const header = { stream, version: table.version + 1, committedAt, newestEventAt, wideBans };
  const { rows, last } = encodeCommit(table.rules, { ...header, first: head.records, records, note }, head.row);
  return [
    { ...rest, stream, parent: head.row, rows },
    { records: head.records + Math.max(1, records.length), row: last },
  ];
}

function mainOf({ entry, partitions, position }: SeasonTable): Stream {
  if (!isPartitioned(entry)) return partitions[0];
  return { stream: entry.stream, head: position.main, newestEventAt: NEVER, wideBans: 0 };
}
