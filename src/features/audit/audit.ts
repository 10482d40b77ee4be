/** `verify` and `rebuild`: both replay a season's ledger beside the index that serves, and say where the two differ. */
import { isDeepStrictEqual } from "node:util";
import {
  type Board,
  buildSeason,
  catchUp,
  type Engine,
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
import { compareWithLive, cutShort, refuseIfErasedSince } from "./comparison.ts";
import { checkInvariants } from "./invariants.ts";
import { LedgerInspector } from "./ledger-inspector.ts";
import { Mismatch } from "./mismatch.ts";
import { checkTeams } from "./team-check.ts";

export interface Findings {
  /** After a rebuild: nothing is wrong any more. */
  readonly ok: boolean;
  /** How far the ledger could be read. */
  readonly version: number;
  readonly totalPlayers: number;
  readonly differences: readonly string[];
}

export class Audit {
  readonly #engine: Engine;
  readonly #board: Board;
  readonly #entry: SeasonEntry;
  readonly #report: (progress: JobProgress) => Promise<void>;
  readonly #progress = { done: 0, total: 0 };
  readonly #differences: string[] = [];
  #reached = { version: 0, totalPlayers: 0 };
  #copy: Season | undefined;

  /** `report` throws when the audit must stop. */
  constructor(engine: Engine, board: Board, entry: SeasonEntry, report: (progress: JobProgress) => Promise<void>) {
    this.#engine = engine;
    this.#board = board;
    this.#entry = entry;
    this.#report = report;
  }

  async verify(): Promise<Findings> {
    try {
      await this.#examine(await this.#loadLive());
      return this.#findings(this.#differences.length === 0);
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
      const sound = await this.#examine(live);
      if (sound) await this.#swap(sound, live !== undefined);
      return this.#findings(sound !== undefined);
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
      this.#differences.push(error.message);
      return undefined;
    }
  }

  /** Runs every check. Gives the replayed copy if it is sound, even if the live index is not. */
  async #examine(live: Season | undefined): Promise<Season | undefined> {
    const since = live?.version ?? 0;
    const { documents, ledger } = this.#engine.context.store;
    const erasing = (await documents.get(REMAINDER, `${this.#entry.stream}`)) !== undefined;
    const claimsUpTo = await documents.latestRevision();
    const copy = (await this.#passes(() => this.#replay(since))) ? this.#copy : undefined;
    if (!copy) return undefined;
    const verdicts = [await this.#passes(() => this.#checkCatalog(copy))];
    if (live) await this.#passes(() => this.#checkLive(live, copy));
    this.#reached = { version: copy.version, totalPlayers: copy.view().total };
    verdicts.push(await this.#passes(() => checkInvariants(copy, this.#tick)));
    const claims = new ClaimCheck(this.#engine.context, copy, claimsUpTo, this.#tick);
    verdicts.push(await this.#passes(() => claims.checkAll()));
    for (const snapshot of copy.entry.life.snapshots) {
      verdicts.push(await this.#passes(() => this.#checkSnapshot(copy, snapshot, claims)));
      // An erasure changes a snapshot's bytes before it records their new hash.
      if (erasing && !verdicts.at(-1))
        throw new Refusal("unavailable", `an erasure has yet to end in ${copy.seasonId}`);
    }
    if (live && this.#differences.length > 0) {
      await this.#passes(() => catchUp(ledger, live));
      refuseIfErasedSince(live, since);
    }
    return verdicts.every(Boolean) ? copy : undefined;
  }

  async #replay(applied: number): Promise<void> {
    const { context } = this.#engine;
    const entry = this.#entry;
    const streams = Array.from({ length: entry.rules.partitions }, (_, number) => partitionStream(entry, number));
    const heads = await context.ledger.heads(streams);
    const estimate = heads.reduce((total, head) => total + (head?.first ?? 0), 0);
    const inspector = new LedgerInspector();
    this.#copy = await buildSeason(context, entry, this.#board.entry.seed, {
      fromCheckpoint: false,
      inspect: (commit, season) => {
        this.#reached = { version: season.version, totalPlayers: season.view().total };
        inspector.inspect(commit, season);
        Object.assign(this.#progress, { done: season.records, total: Math.max(estimate, season.records + 1) });
        return this.#tick();
      },
    });
    if (this.#copy.version < applied) throw cutShort(applied, this.#copy);
    await inspector.conclude(this.#copy);
  }

  /** A note and the catalog change together, so the two agree whenever no commit comes between reading them. */
  async #checkCatalog(copy: Season): Promise<void> {
    const { documents, ledger } = this.#engine.context.store;
    for (;;) {
      const { life } = copy.entry;
      const stored = await documents.get(SEASON, seasonKey(this.#entry));
      if (!stored?.body) throw new Refusal("season_not_found", `${copy.seasonId} was deleted`);
      if (sameData((JSON.parse(stored.body) as SeasonEntry).life, life)) return;
      await catchUp(ledger, copy);
      if (copy.entry.life === life)
        throw new Mismatch("the catalog gives another status or other snapshots than the ledger");
    }
  }

  async #checkLive(live: Season, copy: Season): Promise<void> {
    await compareWithLive(this.#engine, live, copy, this.#tick);
    if (live.version === copy.version && !sameData(live.entry.life, copy.entry.life)) {
      throw new Mismatch("the live index gives another status or other snapshots than the ledger");
    }
    if (live.version === copy.version && !sameData(live.seating, copy.seating))
      throw new Mismatch("the live index counts other seats than the ledger");
    await checkInvariants(live, this.#tick);
  }

  async #checkSnapshot(copy: Season, snapshot: Snapshot, claims: ClaimCheck): Promise<void> {
    const { revision, version, totalPlayers, sha256, teamsSha256 } = snapshot;
    const past = copy.inMemory(version)
      ? copy
      : await buildSeason(this.#engine.context, this.#entry, copy.seed, {
          fromCheckpoint: false,
          upToVersion: version,
          inspect: this.#tick,
        });
    const hold = past.hold();
    try {
      const [hash, { total }] = [await hashStandings(hold), hold.view()];
      const teamsHash = await checkTeams(hold, hold, this.#tick);
      if (hash === sha256 && teamsHash !== teamsSha256)
        throw new Mismatch(
          `revision ${revision} was frozen with the teams' hash ${teamsSha256}, but the ledger gives ${teamsHash}`,
        );
      if (hash === sha256 && total === totalPlayers) return await claims.checkRevision(hold, snapshot);
      throw new Mismatch(
        `revision ${revision} was frozen with ${totalPlayers} players and the hash ${sha256}, but the ledger gives ${total} and ${hash}`,
      );
    } finally {
      hold.release();
      if (past !== copy) await past.dispose();
    }
  }

  /** Swaps in the rebuilt index while every partition writer is between commits, so that none holds the old one. */
  async #swap(copy: Season, serving: boolean): Promise<void> {
    const { store, loadedSeasons } = this.#engine.context;
    const entry = this.#entry;
    // A checkpoint is a copy of the old index, and would bring its faults back.
    await store.checkpoints.drop(entry.stream);
    await catchUp(store.ledger, copy);
    const swapFrom = (partition: number): Promise<void> => {
      if (serving && partition < entry.rules.partitions)
        return this.#board.partitionWriter(partition).exclusively(entry, () => swapFrom(partition + 1));
      Object.assign(copy.outcomes, loadedSeasons.peek(entry.stream)?.outcomes);
      return loadedSeasons.swap(copy);
    };
    await swapFrom(0);
  }

  async #passes(check: () => Promise<void>): Promise<boolean> {
    try {
      await check();
      return true;
    } catch (error) {
      if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
      this.#differences.push(error.message);
      return false;
    }
  }

  readonly #tick = (): Promise<void> => this.#report({ ...this.#progress });

  #findings(ok: boolean): Findings {
    if (this.#differences.length > 0) auditCounts(this.#engine).failures++;
    return { ok, ...this.#reached, differences: this.#differences };
  }
}

/** Makes a lack of memory fail the job. As `unavailable`, it would be retried without a word to whoever waits. */
function finalIfNoRoom(error: unknown): unknown {
  return error instanceof NoRoom ? new Refusal("conflict", error.message) : error;
}

function sameData(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}
