import type { Answer } from "../contract/operations.ts";
import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import { catchUp } from "../engine/replay.ts";
import type { Hold, Season } from "../engine/season.ts";
import { closeSeason } from "../jobs/close-season.ts";
import { Closer, MISMATCH } from "../jobs/closer.ts";
import { dropIdleCopies, holdRevision, holdVersion } from "../jobs/past-versions.ts";
import { movePointer } from "../jobs/pointer.ts";
import { Retention } from "../jobs/retention.ts";
import { approve, revise } from "../jobs/snapshots.ts";
import { rankedPages, standingLines } from "../jobs/standings.ts";
import type { Segment } from "../ranking/season-view.ts";
import { graceEndOf, type Snapshot } from "../rules/lifecycle.ts";
import { boardOf, labelOf, requireSeasonId } from "../rules/season-id.ts";
import { timeText } from "../rules/time.ts";
import { seasonSummary } from "./boards.ts";
import type { Feature, Parts } from "./feature.ts";

export function seasonFeature({ engine, placement, stopping }: Parts): Feature {
  const closer = new Closer(engine, placement, stopping);
  const retention = new Retention(engine, placement);
  return {
    handlers: {
      async getSeason({ params }) {
        const { board, season } = await latest(engine, params.season);
        return describeSeason(engine, board, season);
      },
      async closeSeason({ params, body }, caller) {
        await engine.context.catalog.refresh();
        const board = await engine.boards.get(boardOf(params.season));
        const request = { cutoff: body.cutoff, graceSeconds: body.grace_seconds };
        const entry = await board.resolve(labelOf(params.season));
        const season = await closeSeason(engine, board, entry, request, caller.name);
        await board.current();
        return describeSeason(engine, board, season).finally(() => closer.wake());
      },
      async approveSeason({ params, body }, caller) {
        const { board, season } = await latest(engine, params.season);
        return describeSeason(engine, board, await approve(engine, board, season.entry, body.revision, caller.name));
      },
      async createSnapshot({ params }) {
        const { board, season } = await latest(engine, params.season);
        return describeSnapshot(await revise(engine, board, season, stopping));
      },
      async movePointer({ params: { board }, body }) {
        await movePointer(engine, board, body.season_id);
        return { board, current_season: body.season_id };
      },
      async *snapshotStandings({ params, query }) {
        const { season } = await latest(engine, params.season);
        yield* streamStandings(await holdRevision(engine, season, params.revision), query.segment);
      },
      async *exportSeason({ params, query: { version, at, segment } }) {
        if (version !== undefined) requireSeasonId(params.season, "version");
        const { season } = await latest(engine, params.season);
        const wanted = at === undefined ? (version ?? season.version) : await versionAt(engine, season, at);
        yield* streamStandings(await holdVersion(engine, season, wanted), segment);
      },
    },
    chores: [
      { name: "close seasons", everyMs: 250, run: () => closer.run() },
      { name: "close big seasons", everyMs: 250, run: () => closer.runBig() },
      { name: "retention", everyMs: 60_000, run: () => retention.run(stopping) },
      { name: "drop past versions", everyMs: 5000, run: () => dropIdleCopies(engine) },
    ],
    // Once the node is stopping a round does nothing, so this only waits for the one under way.
    finish: () => closer.run().catch(() => {}),
  };
}

/** A season with everything that any node has committed to it. */
export async function latest(engine: Engine, target: string): Promise<{ board: Board; season: Season }> {
  const { store, catalog } = engine.context;
  if (store.shared) await catalog.refresh();
  const found = await engine.season(target);
  if (store.shared) await catchUp(store.ledger, found.season);
  return found;
}

async function versionAt({ context }: Engine, season: Season, time: number): Promise<number> {
  const next = await context.store.ledger.firstRowAfter(season.entry.stream, { committedAt: time });
  return Math.min(season.version, (next?.version ?? Infinity) - 1);
}

async function* streamStandings(hold: Hold, segment: Segment | undefined): AsyncGenerator<Buffer> {
  try {
    yield* standingLines(hold, rankedPages(hold, segment));
  } finally {
    hold.release();
  }
}

async function describeSeason({ context }: Engine, board: Board, season: Season): Promise<Answer<"getSeason">> {
  const { entry } = season;
  const { status, snapshots } = entry.life;
  const graceEnd = graceEndOf(entry, board.entry.settings.grace_seconds, context.servingSince);
  const described = {
    ...seasonSummary(entry),
    leaderboard_version: season.version,
    total_players: season.view().total,
    grace_ends_at: graceEnd === null ? null : timeText(graceEnd),
    watermark: snapshots.at(-1)?.version ?? null,
    snapshots: snapshots.map(describeSnapshot),
  };
  const blocked = status === "CLOSING" ? await context.store.documents.get(MISMATCH, `${entry.stream}`) : undefined;
  return blocked?.body ? { ...described, mismatch: JSON.parse(blocked.body) as string } : described;
}

function describeSnapshot(snapshot: Snapshot): Answer<"createSnapshot"> {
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
    approved: snapshot.approval !== undefined,
    created_at: timeText(snapshot.createdAt),
    erasures: erasures.length > 0 ? erasures : undefined,
  };
}
