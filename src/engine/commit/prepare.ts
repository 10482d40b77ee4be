import { isResult, type LedgerRecord } from "../../rules/scores/record.ts";
import type { Note, Opening, SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { encodeCommit } from "../../store/ledger/row-encoder.ts";
import type { Append } from "../../store/store.ts";
import type { Context } from "../context.ts";
import type { StreamCommit } from "../ledger/season-log.ts";
import type { StreamProgress } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";
import { PRELOAD, PRELOAD_RECORDS } from "../seasons/season-documents.ts";

export interface Content extends Pick<Append, "revision" | "indexEntries" | "documents" | "rewrites" | "table"> {
  readonly records?: readonly LedgerRecord[];
  readonly note?: Note;
  readonly wideBans?: number;
  readonly committedAt?: number;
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
    committedAt: content.committedAt ?? commitTime(context, season.versions.newestCommittedAt),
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
export function commitTime({ clock }: Context, lastCommittedAt: number): number {
  return Math.max(clock(), lastCommittedAt);
}
