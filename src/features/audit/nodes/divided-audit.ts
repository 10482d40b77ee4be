/**
 * `verify` and `rebuild` of a season that no node holds whole. Each holder checks its partitions against the ledger. This
 * node checks what spans them, through the holders: the catalog, each snapshot's hash, and the claims.
 */
import { type Board, type Engine, fetching } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { Damage } from "../../../store/ledger/row-reader.ts";
import { GatheredSeason } from "../../holders/gathered-season.ts";
import { REMAINDER } from "../../players/erasure/season-erasure.ts";
import { hashStandings, rankedPages } from "../../standings/standings.ts";
import { checkCatalog, type Findings, refuseOtherStandings } from "../audit.ts";
import { auditCounts } from "../audit-counts.ts";
import { ClaimCheck } from "../claim-check.ts";
import { Mismatch } from "../mismatch.ts";
import { refuseIfErasedSince } from "../rankings/comparison.ts";
import { LedgerTrace } from "../rankings/ledger-trace.ts";
import { nodeChecksOf } from "./node-checks.ts";

export async function auditDivided(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  depth: "verify" | "rebuild",
  tick: () => Promise<void>,
): Promise<Findings> {
  const { context } = engine;
  const { documents } = context.store;
  const erasing = (await documents.get(REMAINDER, `${entry.stream}`)) !== undefined;
  const claimsUpTo = await documents.latestRevision();
  const copies = await nodeChecksOf(engine).run(board, entry, depth, tick, true);
  const season = await GatheredSeason.of(board, entry);
  const claims = new ClaimCheck(context, season, claimsUpTo, tick);
  const checks = [
    async () => {
      const trace = new LedgerTrace(context, entry, tick, []);
      await trace.readOn(season.version);
      await checkCatalog(context, trace);
    },
    () => claims.checkAll(),
    () => claims.checkCounts(),
    ...season.entry.life.snapshots.map((snapshot) => async () => {
      const hold = season.hold(snapshot.version);
      async function* pages(): ReturnType<typeof rankedPages> {
        for await (const page of rankedPages(hold)) yield tick().then(() => page);
      }
      const [sha256, totalPlayers] = [await hashStandings(hold, pages()), await fetching(() => hold.view().total)];
      refuseOtherStandings(snapshot, { sha256, totalPlayers });
      await claims.checkRevision(hold, snapshot);
    }),
  ];
  const differences: string[] = [];
  // What a wrong index answers says nothing of the snapshots.
  for (const check of copies.isSound ? checks : checks.slice(0, 1)) {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
      if (erasing) throw new Refusal("unavailable", `an erasure has yet to end in ${entry.seasonId}`);
      refuseIfErasedSince(await GatheredSeason.of(board, entry), season.version);
      differences.push(error.message);
    }
  }
  if (differences.length > 0) auditCounts(engine).failures++;
  const now = await GatheredSeason.of(board, entry);
  return {
    ok: copies.isSound && differences.length === 0,
    version: now.version,
    totalPlayers: await fetching(() => now.view().total),
    differences: [...copies.differences, ...differences],
  };
}
