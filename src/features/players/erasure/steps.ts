import type { PacedLedger } from "../../../engine/index.ts";
import {
  awaitPause,
  type Content,
  type Context,
  commit,
  follow,
  type Partition,
  type Season,
} from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { type LedgerRecord, NO_RECORD } from "../../../rules/scores/record.ts";
import { emptyStanding } from "../../../rules/scores/standing.ts";
import { isFrozen } from "../../../rules/seasons/lifecycle.ts";
import { sha256 } from "../../../store/ledger/row-format.ts";
import { RowReader } from "../../../store/ledger/row-reader.ts";
import type { DocumentChange } from "../../../store/store.ts";

/** One commit of an erasure. Both kinds give a player a stand-in for their id; `asOf` is the version it was chosen at. */
export type ErasureStep = { readonly player: number; readonly standIn: string } & (
  | { readonly type: "hide"; readonly asOf: number; documents(season: Season): Promise<DocumentChange[]> }
  | { readonly type: "rewrite"; readonly records: readonly number[] }
);

/** Commits one step of an erasure. The caller has the partition's writer to itself. */
export async function commitStep(
  context: Context,
  season: Season,
  partition: Partition,
  step: ErasureStep,
  writer: string,
): Promise<void> {
  for (; ; await awaitPause(context, season)) {
    const end = partition.records;
    const content =
      step.type === "hide" ? { documents: await step.documents(season) } : await rewriting(context, partition, step);
    if (!content) return;
    if (season.disposed || (step.type === "hide" && isOvertaken(season, step.asOf)))
      throw new Refusal("unavailable", `${season.seasonId} changed meanwhile`);
    if (partition.records !== end || season.milestones.paused) continue;
    const records = [erasureRecord(season, partition, step, writer, context.clock())];
    if ((await commit(context, season, partition, { ...content, records })) !== undefined) return;
  }
}

/** Another erasure changes the neighbours' ids, and a new snapshot may hold a neighbour who has only just joined. */
function isOvertaken({ milestones, entry }: Season, asOf: number): boolean {
  return milestones.erased > asOf || entry.life.snapshots.some(({ version }) => version > asOf);
}

/** The rewritten rows of a step, and their note. Undefined if the rows have been rewritten already. */
async function rewriting(
  { ledger }: Context,
  partition: Partition,
  { player, standIn, records }: ErasureStep & { type: "rewrite" },
): Promise<Content | undefined> {
  const stored = await ledger.rowsHolding(partition.stream, records);
  const readers = stored.map((row) => new RowReader(partition.stream, row));
  await refuseIfChanged(ledger, partition, readers);
  const rewrites = readers
    .map((row) => ({ first: row.first, personal: row.personalWithout(player, standIn) }))
    .filter(({ personal }, i) => !personal.equals(stored[i].personal));
  const rows = rewrites.map(({ first, personal }) => [first, sha256(personal).toString("hex")] as const);
  return rewrites.length === 0 ? undefined : { rewrites, note: { type: "erase", rows } };
}

/**
 * A row's new digest vouches for all its texts, so one that was rewritten before must still be as that erasure left it.
 * An erased player's last records are the steps of their erasure, whose notes have the digests.
 */
async function refuseIfChanged(
  ledger: PacedLedger,
  { stream, index }: Partition,
  rows: readonly RowReader[],
): Promise<void> {
  const changed = new Map(rows.flatMap((row) => (row.changedDigest ? [[row.first, row]] : [])));
  const erased = [...changed.values()].flatMap((row) => row.records().filter((record) => record.erased));
  const visit = (step: RowReader): boolean => {
    const { note } = step.texts;
    for (const [first, digest] of note?.type === "erase" ? note.rows : [])
      if (changed.get(first)?.changedDigest === digest) changed.delete(first);
    return changed.size > 0;
  };
  const lasts = new Set(erased.map(({ player }) => index.shape.layout.stamp(index.handleOf(player)) - 1));
  const walks = Array.from(lasts, (next) => ({ next, stop: NO_RECORD, visit }));
  await follow(ledger, stream, walks);
  for (const row of changed.values()) throw row.unexplainedChange();
}

/** Once a season is frozen the standing stays, since other players' ranks depend on it. */
function erasureRecord(
  season: Season,
  { index }: Partition,
  { type, player, standIn }: ErasureStep,
  writer: string,
  time: number,
): LedgerRecord {
  const handle = index.handleOf(player);
  const leaves = type === "hide" && !isFrozen(season.entry.life);
  return {
    kind: "erasure",
    status: leaves ? "applied" : "unchanged",
    player,
    previous: index.shape.layout.stamp(handle) - 1,
    newPlayerId: undefined,
    erased: true,
    standIn,
    id: "",
    fingerprint: 0,
    writer,
    time,
    score: undefined,
    before: index.standingOf(handle),
    after: leaves ? emptyStanding() : undefined,
    extras: undefined,
    adjustment: undefined,
  };
}
