/**
 * Turns the zones of a league's frozen season into the divisions of the next:
 *
 *     placements above the lowest division ─► a note that they are placed ─► seats for those who waited
 *       ─► the previous results of the lowest division ─► a note that names the revision
 *
 * The lowest division is the default, and often holds most players, so nobody's seat waits for its records.
 * The writer records only what differs, so after a restart or a later revision the same steps are simply taken again.
 * The last note makes the next season due, and if that is frozen too, it hands the change on in its turn.
 */
import { isDeepStrictEqual } from "node:util";
import { type Board, catchUp, type Engine, SEASON, type Season, seasonKey } from "../../engine/index.ts";
import type { PlacingSource, Seating } from "../../rules/leagues/seats.ts";
import { isRejection, refusalOf } from "../../rules/refusal.ts";
import type { Placing } from "../../rules/scores/commands.ts";
import { seasonBefore } from "../../rules/seasons/board.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { successorOf } from "../carry-over/carry-over.ts";
import type { Feature, Parts } from "../feature.ts";
import { perEngine } from "../per-engine.ts";
import { holdRevision } from "../standings/past-versions.ts";
import { underNewIds } from "./merged-placings.ts";
import { placingsOf, waitingPlayers } from "./placings.ts";

/** The streams of the frozen seasons whose players this node is placing. Work that is in no hurry waits for that. */
export const placingFrom = perEngine(() => new Set<number>());

export function leagueFeature({ engine, stopping }: Parts): Feature {
  async function run(): Promise<void> {
    for (const season of engine.context.home.accounting.leagues) {
      if (!lacksPlacements(season)) continue;
      const name = boardOf(season.seasonId);
      if (engine.boards.entries.get(name)?.id !== season.entry.boardId) continue;
      await askForPlacements(engine, await engine.boards.get(name), season.entry, stopping);
    }
  }
  return { chores: [{ name: "ask for placements", everyMs: 1000, run }] };
}

/** Places a frozen season's players in the next. If that has yet to begin, it gives the time to come back. */
export async function placePlayers(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
): Promise<number | null> {
  const season = await loadCaughtUp(engine, board, entry);
  // A board that nobody has played opens no season by itself.
  const next =
    season.playerCount > 0
      ? await successorOf(board, entry, engine.context.clock())
      : board.seasons[board.seasons.findIndex(({ stream }) => stream === entry.stream) - 1];
  if (typeof next === "number") return next;
  if (!next?.rules.league) return null;
  const { stream, startsAt, life } = season.entry;
  const source: PlacingSource = {
    stream,
    startsAt,
    revision: life.snapshots.length,
    placings: season.seating.placings,
  };
  const { seating } = await loadCaughtUp(engine, board, next);
  const last = seating.source;
  // A later source is a season in between, which retention has since deleted.
  if (isDeepStrictEqual(last, source) || (last?.startsAt ?? -Infinity) > (startsAt ?? -Infinity)) return null;

  const { league } = next.rules;
  const hold = await holdRevision(engine, season, source.revision);
  placingFrom(engine).add(stream);
  try {
    const place = async (steps: Iterable<Placing[]>): Promise<void> =>
      write(engine, board, next, underNewIds(engine.context, await board.load(next), steps), stopping);
    if (!seating.placed) {
      await place(placingsOf(season, hold, league, league.divisions[0]));
      await seatWaiting(engine, board, next, stopping);
    }
    await place(placingsOf(season, hold, league));
  } finally {
    placingFrom(engine).delete(stream);
    hold.release();
  }
  await endPlacing(engine, board, next, source, stopping);
  return null;
}

/** Whether a season's freeze must wait, since it may have players who are ranked and not seated. */
export async function awaitsPlacements(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
): Promise<boolean> {
  if (!entry.follows || !lacksPlacements(await loadCaughtUp(engine, board, entry))) return false;
  await askForPlacements(engine, board, entry, stopping);
  return true;
}

function lacksPlacements({ entry, seating }: Season): boolean {
  return entry.follows !== undefined && seating.placings === 0 && !entry.life.discarded;
}

/** The season before may have taken its last step before this one opened, and is then made due again. */
async function askForPlacements(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
): Promise<void> {
  const { store, clock } = engine.context;
  if (!board.seasonOfStream(entry.stream)) return;
  const previous = seasonBefore(board.seasons, entry);
  if (!previous?.rules.league) return endPlacing(engine, board, entry, undefined, stopping);
  const stored = isFrozen(previous.life) ? await store.documents.get(SEASON, seasonKey(previous)) : undefined;
  if (stored?.body && stored.dueAt === null)
    await store.documents.write([{ ...stored, dueAt: clock(), expect: stored.revision }]);
}

async function endPlacing(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  source: PlacingSource | undefined,
  stopping: AbortSignal,
): Promise<void> {
  await seatWaiting(engine, board, entry, stopping);
  await note(engine, board, entry, ({ placings }) => ({ placings: placings + 1, ...(source && { source }) }));
}

/** From here on, a player with no division is in the lowest. */
async function seatWaiting(engine: Engine, board: Board, entry: SeasonEntry, stopping: AbortSignal): Promise<void> {
  const season = await note(engine, board, entry, ({ placed }) => (placed ? undefined : { placed: true }));
  await write(engine, board, entry, waitingPlayers(season), stopping);
}

function note(
  { writer }: Engine,
  board: Board,
  entry: SeasonEntry,
  changesOf: (seating: Seating) => Partial<Seating> | undefined,
): Promise<Season> {
  return writer.annotate(board, entry, (season) => {
    const changes = season.entry.life.discarded ? undefined : changesOf(season.seating);
    return changes && { note: { type: "seating", ...changes } };
  });
}

async function write(
  { context, writer }: Engine,
  board: Board,
  entry: SeasonEntry,
  steps: Iterable<Placing[]> | AsyncIterable<Placing[]>,
  stopping: AbortSignal,
): Promise<void> {
  const pause = context.pacer.start();
  for await (const items of steps) {
    stopping.throwIfAborted();
    if (writer.refusal) throw writer.refusal;
    const work = { kind: "placements", items, writer: "league" } as const;
    const [outcome] = items.length > 0 ? await writer.dispatch(board, entry, 0, work) : [];
    if (outcome && isRejection(outcome)) throw refusalOf(outcome);
    await pause();
  }
}

export async function loadCaughtUp({ context }: Engine, board: Board, entry: SeasonEntry): Promise<Season> {
  const season = await board.load(entry);
  if (context.store.shared) await catchUp(context.ledger, season);
  return season;
}
