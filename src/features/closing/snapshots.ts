/** Freezing a season as a revision, and approving one. */

import {
  type Board,
  type Engine,
  EVERY_BOARD,
  positionAt,
  SEASON,
  seasonCommits,
  seasonKey,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardTerms, changesTerms, type Terms, termsProblem, withTerms } from "../../rules/rewards/terms.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { endOf, isFrozen, type SeasonEntry, type Snapshot } from "../../rules/seasons/lifecycle.ts";
import { Mismatch } from "../audit/mismatch.ts";
import type { Agreement } from "../audit/rankings/comparison.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import { annotate, type LiveSeason, liveSeason, withBans } from "../holders/live-season.ts";
import { awaitedSource } from "../series/awaited-sources.ts";
import { snapshotOf } from "../standings/past-versions.ts";
import type { ReadableSeason } from "../standings/stored-seasons.ts";
import { announced } from "./announcements.ts";
import { proveStandings } from "./proof.ts";

export const AUTO_APPROVER = "auto_approve";

const ATTEMPTS = 5;
const YIELDING_TRIES = 2;
const SOURCE_WAIT_MS = 1000;

/** By board and stream: how often a freeze has been tried. */
const freezeTries = new WeakMap<Board, Map<number, number>>();

/**
 * Makes what was proved into the next revision, unless something that counts has come since. A steady flow of bans would
 * put off a big season's freeze for ever, so in the end adjustments are let pass: the revision then cannot be approved,
 * and the next one has them. `isLastStep` says, as the note is made, whether the closer is done with the season.
 */
export async function freeze(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  proved: Agreement,
  { terms, isLastStep }: { terms?: Partial<Terms>; isLastStep?: () => boolean } = {},
): Promise<LiveSeason> {
  const { store, catalog } = engine.context;
  if (store.shared) await catalog.refresh();
  const live = await withBans(engine, board, entry);
  const tried = freezeTries.get(board) ?? new Map<number, number>();
  const tries = tried.get(entry.stream) ?? 0;
  freezeTries.set(board, tried.set(entry.stream, tries + 1));
  const yields = isFrozen(entry.life) || tries < YIELDING_TRIES;
  const horizon = yields ? proved.version : await lastBeforeResult(engine, live, proved.version);
  const frozen = await annotate(engine, board, entry, (season) => {
    const { changed, adjusted, erased } = season.milestones;
    const { snapshots, discarded } = season.entry.life;
    if (Math.max(changed, adjusted) > horizon || erased > proved.version) return undefined;
    if (discarded || snapshots.length > entry.life.snapshots.length || (!terms && currentSnapshot(season)))
      return undefined;
    // The season may have been given a later cutoff, or reopened, since it fell due.
    if (endOf(season.entry) !== endOf(entry) || season.entry.life.status !== entry.life.status) return undefined;
    return { ...announced(engine, season, { type: "freeze", ...proved, ...terms }), isLastStep: isLastStep?.() };
  });
  if (isFrozen(frozen.entry.life) && tried.delete(entry.stream) && tried.size === 0) freezeTries.delete(board);
  return frozen;
}

/** The newest version up to which, from this one on, no result came in time to count. */
async function lastBeforeResult({ context }: Engine, season: LiveSeason, version: number): Promise<number> {
  const { ledger } = context;
  const counts = ({ kind, status }: LedgerRecord): boolean => kind === "event" && status !== "late";
  let last = version;
  const start = await positionAt(ledger, season.entry, version, season.position);
  for await (const { main, batches } of seasonCommits(ledger, season.entry, start)) {
    if (batches.some(({ commit }) => commit.records.some(counts))) break;
    last = main.version;
  }
  return last;
}

/** The newest revision, if no adjustment came after it. */
export function currentSnapshot({ entry, milestones }: ReadableSeason): Snapshot | undefined {
  const newest = entry.life.snapshots.at(-1);
  return newest && !newest.withdrawn && newest.version >= milestones.adjusted ? newest : undefined;
}

export function isApprovedByPerson({ approval }: Snapshot): boolean {
  return approval !== undefined && approval.by !== AUTO_APPROVER;
}

/** The terms that a revision pays by, or that approving it would pin: an admin's, or else those that the season ran under. */
export function termsOf(board: Board, entry: SeasonEntry, revision: number): Terms {
  let terms = boardTerms(board.settingsOf(entry));
  for (const snapshot of entry.life.snapshots.slice(0, revision))
    terms = withTerms(snapshot.approval ?? terms, snapshot);
  return terms;
}

/** Gathers the adjustments since the newest revision, or other terms, into another. With neither, it gives that one. */
export async function revise(
  engine: Engine,
  board: Board,
  loaded: LiveSeason,
  stopping: AbortSignal,
  terms?: Partial<Terms>,
): Promise<Snapshot> {
  let season = loaded;
  refuseUnlessFrozen(season);
  const problem = terms && termsProblem(season.rules, terms);
  if (problem) throw new Refusal("invalid_request", problem);
  const wanted = (): Snapshot | undefined => {
    const snapshot = currentSnapshot(season);
    return snapshot && !changesTerms(termsOf(board, season.entry, snapshot.revision), terms) ? snapshot : undefined;
  };
  for (let attempt = 0; attempt < ATTEMPTS && !wanted(); attempt++) {
    const proved = await proveStandings(engine, board, season.entry, stopping).catch((error) => {
      if (!(error instanceof Mismatch)) throw error;
      throw new Refusal("conflict", `${season.seasonId} differs from its ledger: ${error.message}`);
    });
    season = await freeze(engine, board, season.entry, proved, { terms });
  }
  const snapshot = wanted();
  if (!snapshot) throw new Refusal("conflict", `${season.seasonId} is still being adjusted; try again afterwards`);
  return snapshot;
}

/** The season first takes every ban that reaches it, and the note is appended only if none has come since. */
export async function approve(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  revision: number,
  by: string,
): Promise<LiveSeason> {
  const { writer, context } = engine;
  const source = await awaitedSource(engine, board, entry, by === AUTO_APPROVER);
  if (source !== undefined && by === AUTO_APPROVER) return putOff(engine, board, entry);
  if (source !== undefined)
    throw new Refusal("conflict", `the points of ${source} are still on their way to ${entry.seasonId}`);
  for (let hasBans = false; ; ) {
    const newestBan = context.wideBans.latest(board.id);
    await withBans(engine, board, entry);
    const approved = await annotate(engine, board, entry, (season) => {
      hasBans =
        season instanceof GatheredSeason ? context.wideBans.latest(board.id) === newestBan : writer.bans.hasAll(season);
      if (!hasBans || isApproved(season, revision)) return undefined;
      const terms = termsOf(board, season.entry, revision);
      const { note, documents = [] } = announced(engine, season, { type: "approve", revision, by, ...terms });
      const noNewBan = [board.id, EVERY_BOARD].map((scope) => context.lastBans.check(`${scope}`));
      return { note, documents: [...documents, ...noNewBan] };
    });
    if (hasBans) return approved;
  }
}

/** Has the closer come back to a season shortly. */
async function putOff({ context }: Engine, board: Board, entry: SeasonEntry): Promise<LiveSeason> {
  const { documents } = context.store;
  const stored = await documents.get(SEASON, seasonKey(entry));
  if (stored) await documents.write([{ ...stored, dueAt: context.clock() + SOURCE_WAIT_MS, expect: stored.revision }]);
  return liveSeason(board, entry);
}

/** Refuses unless the revision is the one that may be approved now. */
function isApproved(season: LiveSeason, revision: number): boolean {
  refuseUnlessFrozen(season);
  const snapshot = snapshotOf(season, revision);
  if (snapshot === currentSnapshot(season)) return snapshot.approval !== undefined;
  const overtaken = snapshot.version < season.milestones.adjusted ? "an adjustment" : "another revision";
  const state = snapshot.approval ? "was approved, but" : "cannot be approved:";
  const detail = `revision ${revision} of ${season.seasonId} ${state} ${overtaken} came after it, so a newer snapshot is needed`;
  throw new Refusal("conflict", detail);
}

function refuseUnlessFrozen({ seasonId, entry: { life } }: LiveSeason): void {
  if (!isFrozen(life))
    throw new Refusal("conflict", `${seasonId} is ${life.status}, and has no snapshot until it is FROZEN`);
}
