import type { Answer } from "../../contract/operations.ts";
import { type Board, type Engine, fetching, type Held } from "../../engine/index.ts";
import type { Segment } from "../../index/query/season-view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardTerms, TERM_NAMES, type Terms, termsProblem } from "../../rules/rewards/terms.ts";
import { graceEndOf, isFrozen, type SeasonEntry, type Snapshot } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf, requireSeasonId } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import { seasonSummary } from "../boards/handlers.ts";
import { movePointer } from "../boards/pointer.ts";
import { awaitsCorrection } from "../carry-over/carry-over.ts";
import type { Feature, Parts } from "../feature.ts";
import { type LiveSeason, liveSeason, withBans } from "../holders/live-season.ts";
import { dropIdleCopies, snapshotOf } from "../standings/past-versions.ts";
import { rankedPages, standingLines } from "../standings/standings.ts";
import { holdReadable, type ReadableSeason, readable } from "../standings/stored-seasons.ts";
import { teamLines } from "../standings/teams.ts";
import { ClockWatch } from "./clock-watch.ts";
import { closeSeason, seasonToApprove, seasonToClose } from "./close-season.ts";
import { Closer, MISMATCH } from "./closer.ts";
import { undoEarlyClosing } from "./reopening.ts";
import { Retention } from "./retention.ts";
import { approve, currentSnapshot, revise, termsOf } from "./snapshots.ts";

export async function seasonFeature({ engine, placement, stopping }: Parts): Promise<Feature> {
  const clockWatch = await ClockWatch.open(engine, placement);
  const closer = new Closer(engine, placement, clockWatch, stopping);
  const retention = new Retention(engine, placement, clockWatch);
  const watchClock = (): Promise<void> =>
    clockWatch.afterGoingBack(async () => {
      await undoEarlyClosing(engine);
      retention.forgetChecks();
      await retention.run(stopping);
    });

  return {
    handlers: {
      async getSeason({ params }) {
        const { board, season } = await readable(engine, params.season);
        return describeSeason(engine, board, season);
      },
      async closeSeason({ params, body }, caller) {
        await engine.context.catalog.refresh();
        const board = await engine.boards.get(boardOf(params.season));
        const request = { cutoff: body.cutoff, graceSeconds: body.grace_seconds };
        const label = labelOf(params.season);
        const entry = await (label === undefined ? seasonToClose(board, request) : board.resolve(label, "change"));
        await closeSeason(engine, board, entry, request, caller.name);
        await board.current();
        return describeSeason(engine, board, await liveSeason(board, entry)).finally(() => closer.wake());
      },

      async approveSeason({ params, body }, caller) {
        const { board, season } = await toChange(engine, params.season);
        if (await awaitsCorrection(engine, board, season.entry))
          throw new Refusal(
            "conflict",
            `a correction to an earlier season is still being carried into ${season.seasonId}`,
          );
        return describeSeason(engine, board, await approve(engine, board, season.entry, body.revision, caller.name));
      },

      async createSnapshot({ params, body }) {
        const { board, season } = await toChange(engine, params.season);
        const terms = TERM_NAMES.some((name) => body[name]) ? body : forgottenTerms(board, season);
        const snapshot = await revise(engine, board, season, stopping, terms);
        return describeSnapshot(board, (await liveSeason(board, season.entry)).entry, snapshot);
      },

      async movePointer({ params: { board }, body }) {
        await movePointer(engine, board, body.season_id);
        return { board, current_season: body.season_id };
      },
      async *snapshotStandings({ params, query }) {
        const { season } = await readable(engine, params.season);
        yield* streamStandings(await holdSnapshot(engine, season, params.revision), query.segment);
      },
      async *snapshotTeams({ params }) {
        const { season } = await readable(engine, params.season);
        const hold = await holdSnapshot(engine, season, params.revision);
        try {
          yield* teamLines(hold);
        } finally {
          hold.release();
        }
      },
      async *exportSeason({ params, query: { version, at, segment } }) {
        if (version !== undefined) requireSeasonId(params.season, "version");
        const { season } = await readable(engine, params.season);
        const wanted = at === undefined ? (version ?? season.version) : await versionAt(engine, season, at);
        yield* streamStandings(await holdReadable(engine, season, wanted), segment);
      },
    },
    start: watchClock,
    chores: [
      { name: "watch the clock", everyMs: 250, run: watchClock },
      { name: "close seasons", everyMs: 250, run: () => closer.run() },
      { name: "close big seasons", everyMs: 250, run: () => closer.runBig() },
      { name: "retention", everyMs: 60_000, run: () => retention.run(stopping) },
      { name: "drop past versions", everyMs: 5000, run: () => dropIdleCopies(engine) },
    ],
    // The closer does no new work once the node is stopping, so this only waits for what is under way.
    finish: () => closer.run().catch(() => {}),
  };
}

/** A season with everything that any node has committed to it. */
export async function latest(engine: Engine, target: string): Promise<{ board: Board; season: LiveSeason }> {
  const { store, catalog } = engine.context;
  if (store.shared) await catalog.refresh();
  const board = await engine.boards.get(boardOf(target));
  return { board, season: await withBans(engine, board, await board.resolve(labelOf(target))) };
}

/** Like `latest`, for a request that may be a retry. */
async function toChange(engine: Engine, target: string): ReturnType<typeof latest> {
  const board = await engine.boards.get(boardOf(target));
  const label = labelOf(target);
  return latest(
    engine,
    (await (label === undefined ? seasonToApprove(board) : board.resolve(label, "change"))).seasonId,
  );
}

export function revisionOf({ entry }: ReadableSeason, revision: number | "latest"): number {
  return revision === "latest" ? Math.max(1, entry.life.snapshots.length) : revision;
}

function holdSnapshot(engine: Engine, season: ReadableSeason, revision: number | "latest"): Promise<Held> {
  return holdReadable(engine, season, snapshotOf(season, revisionOf(season, revision)).version);
}

/** With nothing else to gather, a season that ran with no brackets, or no prizes, takes the board's, if they fit. */
function forgottenTerms(board: Board, season: LiveSeason): Partial<Terms> | undefined {
  const snapshot = currentSnapshot(season);
  if (!snapshot) return undefined;
  const [had, present] = [termsOf(board, season.entry, snapshot.revision), boardTerms(board.plan.present)];
  const isForgotten = (term: keyof Terms): boolean => !snapshot[term] && !had[term]?.length && !!present[term]?.length;
  const forgotten = TERM_NAMES.filter(
    (term) => isForgotten(term) && !termsProblem(season.rules, { [term]: present[term] }),
  );
  return forgotten.length > 0 ? Object.fromEntries(forgotten.map((term) => [term, present[term]])) : undefined;
}

async function versionAt({ context }: Engine, season: ReadableSeason, time: number): Promise<number> {
  const next = await context.ledger.firstRowAfter(season.entry.stream, { committedAt: time });
  return Math.min(season.version, (next?.version ?? Infinity) - 1);
}

async function* streamStandings(hold: Held, segment: Segment | undefined): AsyncGenerator<Buffer> {
  try {
    yield* standingLines(hold, rankedPages(hold, segment));
  } finally {
    hold.release();
  }
}

async function describeSeason({ context }: Engine, board: Board, season: ReadableSeason): Promise<Answer<"getSeason">> {
  const { entry } = season;
  const { status, snapshots } = entry.life;
  const graceEnd = graceEndOf(entry, board.settingsOf(entry).grace_seconds, context.servingSince);
  const described = {
    ...seasonSummary(board, entry),
    leaderboard_version: season.version,
    total_players: await fetching(() => season.view().total),
    grace_ends_at: graceEnd === null ? null : timeText(graceEnd),
    watermark: snapshots.findLast(({ withdrawn }) => !withdrawn)?.version ?? null,
    snapshots: snapshots.map((snapshot) => describeSnapshot(board, entry, snapshot)),
    needs_revision: (isFrozen(entry.life) && !currentSnapshot(season)) || undefined,
  };
  const blocked = status === "CLOSING" ? await context.store.documents.get(MISMATCH, `${entry.stream}`) : undefined;
  return blocked?.body ? { ...described, mismatch: JSON.parse(blocked.body) as string } : described;
}

function describeSnapshot(board: Board, entry: SeasonEntry, snapshot: Snapshot): Answer<"createSnapshot"> {
  const erasures = snapshot.erasures.map(({ at, before, after }) => ({
    erased_at: timeText(at),
    sha256_before: before,
    sha256_after: after,
  }));
  return {
    revision: snapshot.revision,
    leaderboard_version: snapshot.version,
    total_players: snapshot.totalPlayers,
    sha256: snapshot.sha256,
    teams_sha256: snapshot.teamsSha256,
    approved: snapshot.approval !== undefined,
    ...termsOf(board, entry, snapshot.revision),
    withdrawn: snapshot.withdrawn,
    created_at: timeText(snapshot.createdAt),
    erasures: erasures.length > 0 ? erasures : undefined,
  };
}
