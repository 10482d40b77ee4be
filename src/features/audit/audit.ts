/** `verify` and `rebuild`: both compare the index that serves with the season's ledger, and say where the two differ. */

import { isDeepStrictEqual } from "node:util";
import {
  type Board,
  buildSeason,
  type Context,
  catchUp,
  type Engine,
  type Hold,
  NoRoom,
  partitionStream,
  SEASON,
  type Season,
  seasonKey,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry, Snapshot } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { JobProgress } from "../jobs/job-runner.ts";
import { REMAINDER } from "../players/erasure/season-erasure.ts";
import { hashStandings } from "../standings/standings.ts";
import { auditCounts } from "./audit-counts.ts";
import { ClaimCheck } from "./claim-check.ts";
import { checkInvariants } from "./invariants.ts";
import { INSPECTION_BYTES_PER_PLAYER, LedgerInspector } from "./ledger-inspector.ts";
import { Mismatch } from "./mismatch.ts";
import { PlacementCheck } from "./placement-check.ts";
import { type Agreement, compareWithLedger, refuseIfErasedSince, reserveForCheck } from "./rankings/comparison.ts";
import { hashEarlierStandings } from "./rankings/earlier-standings.ts";
import { LedgerTrace, TRACE_BYTES_PER_PLAYER } from "./rankings/ledger-trace.ts";
import { checkTeams } from "./rankings/team-check.ts";
import { swapIn } from "./swap.ts";

export interface Findings {
  /** After a rebuild: nothing is wrong any more. */
  readonly ok: boolean;
  /** How far the ledger could be read. */
  readonly version: number;
  readonly totalPlayers: number;
  readonly differences: readonly string[];
}

/** A version of an index, held level with the trace. */
interface Checked {
  readonly hold: Hold;
  /** Undefined if it differs from the ledger. */
  readonly agreement: Agreement | undefined;
}

type Standings = Omit<Agreement, "version">;

export class Audit {
  readonly #engine: Engine;
  readonly #board: Board;
  readonly #entry: SeasonEntry;
  readonly #report: (progress: JobProgress) => Promise<void>;
  readonly #progress = { done: 0, total: 0 };
  readonly #differences = new Set<string>();
  #reached = { version: 0, totalPlayers: 0 };
  /** Built only to replace the live index, or to go on with the checks when that is wrong. */
  #copy: Season | undefined;
  #hold: Hold | undefined;

  /** `report` throws when the audit must stop. */
  constructor(engine: Engine, board: Board, entry: SeasonEntry, report: (progress: JobProgress) => Promise<void>) {
    this.#engine = engine;
    this.#board = board;
    this.#entry = entry;
    this.#report = report;
  }

  async verify(): Promise<Findings> {
    try {
      await this.#examine(await this.#loadLive(), false);
      return this.#findings(this.#differences.size === 0);
    } catch (error) {
      throw finalIfNoRoom(error);
    } finally {
      await this.#copy?.dispose();
    }
  }

  /** A new index cures what is wrong with the old one. It is not swapped in if anything else is wrong. */
  async rebuild(): Promise<Findings> {
    const { rebuilds } = auditCounts(this.#engine);
    rebuilds.add(this.#progress);
    try {
      const live = await this.#loadLive();
      const isSound = await this.#examine(live, true);
      if (isSound) await swapIn(this.#engine.context, this.#board, this.#copy as Season, live !== undefined);
      return this.#findings(isSound);
    } catch (error) {
      throw finalIfNoRoom(error);
    } finally {
      rebuilds.delete(this.#progress);
      if (!this.#copy?.serving) await this.#copy?.dispose();
    }
  }

  async #loadLive(): Promise<Season | undefined> {
    try {
      return await this.#board.load(this.#entry);
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof NoRoom) throw error;
      this.#differences.add(error.message);
      return undefined;
    }
  }

  /** Runs every check. Gives whether all is sound but perhaps the live index. */
  async #examine(live: Season | undefined, wantsCopy: boolean): Promise<boolean> {
    const { context } = this.#engine;
    const { documents, ledger } = context.store;
    const since = live?.version ?? 0;
    const erasing = (await documents.get(REMAINDER, `${this.#entry.stream}`)) !== undefined;
    const claimsUpTo = await documents.latestRevision();
    const { trace, inspector } = await this.#startTrace(live);
    const read = async (): Promise<void> => {
      await trace.readOn(since);
      await inspector.conclude(context.ledger, trace, this.#tick);
    };
    if (!(await this.#passes(read))) return false;
    const verdicts = [await this.#passes(() => checkCatalog(context, trace))];
    try {
      let checked = live && (await this.#checkIndex(live, trace));
      if (wantsCopy || !checked?.agreement) {
        this.#release();
        await this.#passes(() => this.#buildCopy(wantsCopy || !live));
        checked = this.#copy && (await this.#checkIndex(this.#copy, trace));
        verdicts.push(checked?.agreement !== undefined);
      }
      if (checked) {
        const { hold } = checked;
        const claims = new ClaimCheck(context, hold.season, claimsUpTo, this.#tick);
        const checks = [() => claims.checkAll(), () => claims.checkCounts()];
        for (const snapshot of trace.entry.life.snapshots)
          checks.push(() => this.#checkSnapshot(checked, trace, snapshot, claims));
        for (const check of checks) {
          verdicts.push(await this.#passes(check));
          // An erasure changes a snapshot's bytes before it records their new hash, and it moves claims.
          if (erasing && !verdicts.at(-1))
            throw new Refusal("unavailable", `an erasure has yet to end in ${this.#entry.seasonId}`);
        }
        const placements =
          inspector.seats && new PlacementCheck(this.#engine, this.#board, hold, inspector.seats, this.#tick);
        if (placements) verdicts.push(await this.#passes(() => placements.run()));
      }
    } finally {
      this.#release();
    }
    if (live && this.#differences.size > 0) {
      await this.#passes(() => catchUp(ledger, live));
      refuseIfErasedSince(live, since);
    }
    return verdicts.every(Boolean);
  }

  async #startTrace(live: Season | undefined): Promise<{ trace: LedgerTrace; inspector: LedgerInspector }> {
    const { context } = this.#engine;
    const entry = this.#entry;
    const bytesPerPlayer = TRACE_BYTES_PER_PLAYER + INSPECTION_BYTES_PER_PLAYER;
    if (live) await reserveForCheck(context, live, live.playerCount * bytesPerPlayer);
    const streams = Array.from({ length: entry.rules.partitions }, (_, number) => partitionStream(entry, number));
    const records = (await context.ledger.heads(streams)).map((head) => head?.first ?? 0);
    const estimate = records.reduce((total, count) => total + count, 0);
    const inspector = new LedgerInspector(entry, records);
    const trace = new LedgerTrace(context, entry, (commit) => {
      this.#reached = { version: trace.version, totalPlayers: trace.ranked };
      inspector.inspect(commit, trace);
      Object.assign(this.#progress, { done: trace.records, total: Math.max(estimate, trace.records + 1) });
      return this.#tick();
    });
    return { trace, inspector };
  }

  /** A verify that has found the live index wrong reports that, also if there is no room to go on. */
  async #buildCopy(isNeeded: boolean): Promise<void> {
    const options = { fromCheckpoint: false, inspect: this.#tick };
    try {
      this.#copy = await buildSeason(this.#engine.context, this.#entry, this.#board.entry.seed, options);
    } catch (error) {
      if (isNeeded || !(error instanceof NoRoom)) throw error;
    }
  }

  /** The version stays held until `#release`. Undefined if the season has none that is level with the trace. */
  async #checkIndex(season: Season, trace: LedgerTrace): Promise<Checked | undefined> {
    let agreement: Agreement | undefined;
    await this.#passes(async () => {
      const hold = await trace.holdLevel(season);
      this.#hold = hold;
      const agreed = await compareWithLedger(this.#engine.context, hold, trace, this.#tick);
      if (season.version === trace.version && !sameData(season.entry.life, trace.entry.life))
        throw new Mismatch("the live index gives another status or other snapshots than the ledger");
      if (season.version === trace.version && !sameData(season.seating, trace.seating))
        throw new Mismatch("the live index counts other seats than the ledger");
      await checkInvariants(hold, this.#tick);
      agreement = agreed;
    });
    this.#reached = { version: trace.version, totalPlayers: trace.ranked };
    return this.#hold && { hold: this.#hold, agreement };
  }

  #release(): void {
    this.#hold?.release();
    this.#hold = undefined;
  }

  /** A revision that corrections have overtaken is built again only if its teams or its claims must be looked up in it. */
  async #checkSnapshot(
    { hold, agreement }: Checked,
    trace: LedgerTrace,
    snapshot: Snapshot,
    claims: ClaimCheck,
  ): Promise<void> {
    const { context } = this.#engine;
    const { version } = snapshot;
    const checkIn = async (revision: Hold, known?: Standings): Promise<void> => {
      const sha256 = known?.sha256 ?? (await hashStandings(revision));
      const teamsSha256 = known ? known.teamsSha256 : await checkTeams(revision, this.#tick);
      refuseOtherStandings(snapshot, { sha256, teamsSha256, totalPlayers: revision.view().total });
      await claims.checkRevision(revision, snapshot);
    };
    if (version >= trace.changed) return checkIn(hold, agreement);
    const needsOnlyHash = agreement && !this.#entry.rules.teams && !claims.mayName(snapshot.revision);
    const earlier = needsOnlyHash && (await hashEarlierStandings(context, hold, trace.position, version, this.#tick));
    if (earlier) return refuseOtherStandings(snapshot, earlier);
    const options = { fromCheckpoint: false, upToVersion: version, inspect: this.#tick };
    const past = await buildSeason(context, this.#entry, hold.season.seed, options);
    await checkIn(past.hold()).finally(() => past.dispose());
  }

  async #passes(check: () => Promise<void>): Promise<boolean> {
    try {
      await check();
      return true;
    } catch (error) {
      if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
      this.#differences.add(error.message);
      return false;
    }
  }

  readonly #tick = (): Promise<void> => this.#report({ ...this.#progress });

  #findings(ok: boolean): Findings {
    if (this.#differences.size > 0) auditCounts(this.#engine).failures++;
    return { ok, ...this.#reached, differences: [...this.#differences] };
  }
}

/** A note and the catalog change together, so the two agree whenever no commit comes between reading them. */
export async function checkCatalog({ store }: Context, trace: LedgerTrace): Promise<void> {
  for (;;) {
    const { life, seasonId } = trace.entry;
    const stored = await store.documents.get(SEASON, seasonKey(trace.entry));
    if (!stored?.body) throw new Refusal("season_not_found", `${seasonId} was deleted`);
    if (sameData((JSON.parse(stored.body) as SeasonEntry).life, life)) return;
    await trace.readOn();
    if (trace.entry.life === life)
      throw new Mismatch("the catalog gives another status or other snapshots than the ledger");
  }
}

export function refuseOtherStandings(
  { revision, totalPlayers, sha256, teamsSha256 }: Snapshot,
  given: Standings,
): void {
  if (given.sha256 !== sha256 || given.totalPlayers !== totalPlayers)
    throw new Mismatch(
      `revision ${revision} was frozen with ${totalPlayers} players and the hash ${sha256}, but the ledger gives ${given.totalPlayers} and ${given.sha256}`,
    );
  if (given.teamsSha256 !== teamsSha256)
    throw new Mismatch(
      `revision ${revision} was frozen with the teams' hash ${teamsSha256}, but the ledger gives ${given.teamsSha256}`,
    );
}

/** Makes a lack of memory fail the job. As `unavailable`, it would be retried without a word to whoever waits. */
function finalIfNoRoom(error: unknown): unknown {
  return error instanceof NoRoom ? new Refusal("conflict", error.message) : error;
}

function sameData(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}
