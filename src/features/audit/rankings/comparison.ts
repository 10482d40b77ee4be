/** Compares a version of the index with what its ledger says, and hashes it on the way. */
import type { Context, Hold, Season } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { hashStandings, mergedPages } from "../../standings/standings.ts";
import { insist, type Tick } from "../mismatch.ts";
import type { LedgerTrace } from "./ledger-trace.ts";
import { PartitionCheck } from "./partition-check.ts";
import { checkTeams } from "./team-check.ts";

/** A check that needs less is always let through. */
const GUARDED_BYTES = 4 * 2 ** 20;

export interface Agreement {
  readonly version: number;
  readonly totalPlayers: number;
  readonly sha256: string;
  readonly teamsSha256?: string;
}

/**
 * `trace` is at the held version. A season that is itself a replay of the ledger needs none: its order, its counts and
 * its lookups by id must agree. Throws a `Mismatch`.
 */
export async function compareWithLedger(
  context: Context,
  hold: Hold,
  trace: LedgerTrace | undefined,
  tick: Tick,
): Promise<Agreement> {
  const totalPlayers = trace?.ranked ?? hold.view().total;
  insist(undefined, () => {
    const { total } = hold.view();
    return total === totalPlayers ? undefined : `the live index has ${total} players, and the ledger ${totalPlayers}`;
  });
  const streams = hold.season.partitions.map(({ number }) =>
    new PartitionCheck(context, hold, number, trace?.partitions[number], tick).pages(),
  );
  const sha256 = await hashStandings(hold, streams.length === 1 ? streams[0] : mergedPages(hold, streams));
  const teamsSha256 = await checkTeams(hold, tick);
  const agreement = { version: hold.version.number, totalPlayers, sha256 };
  return teamsSha256 ? { ...agreement, teamsSha256 } : agreement;
}

/** Throws `NoRoom` if the process cannot spare this much for a check of the season. */
export async function reserveForCheck({ home }: Context, season: Season, bytes: number): Promise<void> {
  if (bytes > GUARDED_BYTES) await home.accounting.loadGuard?.reserve(season, bytes);
}

/** An erasure changes the past under a comparison, so a difference proves nothing and the work must start again. */
export function refuseIfErasedSince(live: Pick<Season, "seasonId" | "milestones">, version: number): void {
  if (live.milestones.erased > version) {
    throw new Refusal("unavailable", `a player was erased from ${live.seasonId} while it was being checked`);
  }
}
