import { lifecycleAfter } from "../../rules/seasons/lifecycle.ts";
import { RowReader } from "../../store/ledger/row-reader.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import { type Head, headAfter, isPartitioned } from "../ledger/season-log.ts";
import { sleep } from "../pacer.ts";
import { type Partition, StreamProgress } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";
import { seasonChange } from "../seasons/season-documents.ts";
import { commit } from "./commit.ts";
import { appendToSeason, include, recover } from "./manifests.ts";
import { type Content, commitTime, prepare } from "./prepare.ts";

export interface Annotation extends Pick<Content, "note" | "documents"> {
  /** The closer has nothing to do after this note. Any other makes the season due at once. */
  readonly isLastStep?: boolean;
}

/** A pause that lasts longer was left by a node that died. */
const LONGEST_PAUSE_MS = 5000;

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
      const committedAt = commitTime(context, season.versions.newestCommittedAt);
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

async function appendNote(context: Context, season: Season, content: Content): Promise<boolean> {
  if (isPartitioned(season.entry)) return appendToSeason(context, season, content);
  return (await commit(context, season, season.partitions[0], content)) !== undefined;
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
