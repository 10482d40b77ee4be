import { awaitPause, type Content, commit } from "../../engine/commit.ts";
import type { Context } from "../../engine/context.ts";
import type { Partition } from "../../engine/partition.ts";
import type { Season } from "../../engine/season.ts";
import { isFrozen } from "../../rules/lifecycle.ts";
import type { LedgerRecord } from "../../rules/record.ts";
import { Refusal } from "../../rules/refusal.ts";
import { emptyStanding } from "../../rules/standing.ts";
import { sha256 } from "../../store/row-format.ts";
import { RowReader } from "../../store/row-reader.ts";
import type { DocumentChange } from "../../store/store.ts";

/** One commit of an erasure. Both kinds give a player a stand-in for their id; `asOf` is the version it was chosen at. */
export type ErasureStep = { readonly player: number; readonly standIn: string } & (
  | { readonly type: "hide"; readonly asOf: number; readonly documents: readonly DocumentChange[] }
  | { readonly type: "rewrite"; readonly records: readonly number[] }
);

/** The caller holds the partition's lane. */
export async function commitStep(
  context: Context,
  season: Season,
  partition: Partition,
  step: ErasureStep,
  writer: string,
): Promise<void> {
  for (; ; await awaitPause(context, season)) {
    const end = partition.records;
    const content = step.type === "hide" ? { documents: step.documents } : await rewriting(context, partition, step);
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

/** Undefined if the rows are as they should be already. */
async function rewriting(
  { store }: Context,
  { stream }: Partition,
  { player, standIn, records }: ErasureStep & { type: "rewrite" },
): Promise<Content | undefined> {
  const stored = await store.ledger.rowsHolding(stream, records);
  const rewrites = stored
    .map((row) => ({ first: row.first, personal: new RowReader(stream, row).personalWithout(player, standIn) }))
    .filter(({ personal }, i) => !personal.equals(stored[i].personal));
  const rows = rewrites.map(({ first, personal }) => [first, sha256(personal).toString("hex")] as const);
  return rewrites.length === 0 ? undefined : { rewrites, note: { type: "erase", rows } };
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
