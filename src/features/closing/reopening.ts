/** Undoes what a clock did to seasons while it was ahead. Every step can be repeated. */

import { type Board, type Engine, ROW_WITH_ADJUSTMENTS, SEASON } from "../../engine/index.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { leadingValue, type Score } from "../../rules/scores/score.ts";
import { NEVER } from "../../rules/scores/standing.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { needsReview } from "../../rules/settings.ts";
import { isOpenedAhead, replan } from "../boards/replan.ts";
import { CARRY_AUTHOR } from "../carry-over/carry-over.ts";
import { playerIdsIn } from "../holders/gathered-season.ts";
import { annotate, type LiveSeason, liveSeason } from "../holders/live-season.ts";
import { indexedRecords } from "../moderation/indexed-records.ts";
import { type Ends, endsOf, reviewPage } from "../moderation/record-pages.ts";
import { SKEW_MS } from "./clock-watch.ts";
import { reschedule } from "./closer.ts";
import { isApprovedByPerson } from "./snapshots.ts";

const AUTHOR = "clock";
const ADMITS_PER_COMMIT = 1000;

export async function undoEarlyClosing(engine: Engine): Promise<void> {
  const { boards, context } = engine;
  const pause = context.pacer.start();
  const names = new Set<string>();
  for await (const page of context.catalog.pages(SEASON)) {
    for (const document of page) {
      const entry = JSON.parse(document.body as string) as SeasonEntry;
      const [name, now] = [boardOf(entry.seasonId), context.clock()];
      if (boards.entries.get(name)?.id !== entry.boardId) continue;
      // A postponed step was scheduled by the wrong clock, and could be due far in the future.
      if (entry.life.closing && (document.dueAt ?? now) > now) await reschedule(engine, document, now);
      if (closedEarly(entry, now) || (entry.startsAt ?? now) > now) names.add(name);
    }
    await pause();
  }
  for (const name of names) await reopenBoard(engine, await boards.get(name));
}

/** Whether the clock closed a season whose end has not come. One that a person has approved stays closed. */
function closedEarly({ life }: SeasonEntry, now: number): boolean {
  const { closing, snapshots } = life;
  if (!closing || closing.switchAt <= now + SKEW_MS || !(closing.scheduled || isFrozen(life))) return false;
  return !snapshots.some(isApprovedByPerson);
}

async function reopenBoard(engine: Engine, board: Board): Promise<void> {
  const { context } = engine;
  await discardUnplayed(engine, board);
  for (const entry of board.seasons.filter((season) => closedEarly(season, context.clock()))) {
    // Late results are admitted before reopening too: after a crash, an open season would not be visited again.
    await admitLateResults(engine, board, entry);
    await annotate(engine, board, entry, (season) =>
      closedEarly(season.entry, context.clock()) ? { note: { type: "reopen" } } : undefined,
    );
    await admitLateResults(engine, board, entry);
    context.log.warn({ season: entry.seasonId }, "reopened, since it was closed by a clock that was ahead");
  }
}

/** Discards future seasons that hold only what was carried into them. They open again when their time comes. */
async function discardUnplayed(engine: Engine, board: Board): Promise<void> {
  for (;;) {
    const unplayed = new Map<number, number>();
    for (const entry of board.seasons.filter((season) => isOpenedAhead(board, season, engine.context.clock()))) {
      const season = await liveSeason(board, entry);
      const { version } = season;
      if (await isUnplayed(engine, season)) unplayed.set(entry.stream, version);
    }
    const isUnused = ({ entry, milestones }: LiveSeason): boolean =>
      milestones.changed <= (unplayed.get(entry.stream) ?? -1);
    const { entry, plan } = board;
    if (unplayed.size === 0 || (await replan(engine, board, { entry, plan }, isUnused))) return;
  }
}

async function isUnplayed({ context }: Engine, season: LiveSeason): Promise<boolean> {
  if (season.newestEventAt !== NEVER) return false;
  const matches = ({ adjustment, writer }: LedgerRecord): boolean =>
    !adjustment?.inheritedFrom && writer !== CARRY_AUTHOR;
  const found = indexedRecords(context.ledger, season.entry, { tag: ROW_WITH_ADJUSTMENTS, matches }, endsOf(season));
  return (await found.next()).done === true;
}

/** Admits the results that were recorded as late. The season was really still running, so they came in time. */
async function admitLateResults({ context, writer }: Engine, board: Board, entry: SeasonEntry): Promise<void> {
  let ends: Ends | undefined;
  do {
    const season = await liveSeason(board, entry);
    const page = await reviewPage(context.ledger, { season, ends, limit: ADMITS_PER_COMMIT }, "late");
    const players = page.records.map(({ partition, record }) => ({ partition, player: record.player }));
    const playerIds = await playerIdsIn(season, players);
    const admits = page.records.flatMap(({ partition, number, record }, i): Adjustment[] => {
      const playerId = playerIds[i];
      const value = leadingValue(season.columns, record.score as Score);
      if (playerId === null || needsReview(board.settingsOf(entry), value)) return [];
      const adjustmentId = `${AUTHOR}:${partition}:${number}`;
      return [{ kind: "admit", playerId, eventId: record.id, adjustmentId, reason: "the server's clock was ahead" }];
    });
    if (admits.length > 0) await writer.adjust(entry.seasonId, admits, { writer: AUTHOR });
    ends = page.next;
  } while (ends);
}
