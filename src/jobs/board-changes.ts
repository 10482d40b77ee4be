import { isDeepStrictEqual } from "node:util";
import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import type { Season } from "../engine/season.ts";
import { streamsOf } from "../engine/season-log.ts";
import type { BoardEntry } from "../rules/board.ts";
import { endOf } from "../rules/lifecycle.ts";
import { Refusal } from "../rules/refusal.ts";
import { type BoardSettings, rulesOf } from "../rules/settings.ts";
import { trashBoard, trashSeason } from "./trash.ts";

/** Creates a board or replaces its settings. Deferred, all but `public` waits for the next season. */
export async function putBoard(engine: Engine, name: string, sent: BoardSettings, deferred: boolean): Promise<void> {
  const { boards, context } = engine;
  const settings = JSON.parse(JSON.stringify(sent)) as BoardSettings;
  if (context.store.shared) await context.catalog.refresh();
  for (;;) {
    const stored = boards.entries.get(name);
    if (!stored) {
      if (await boards.create(name, settings)) return;
      continue;
    }
    const { next: _, ...board } = stored;
    const now = deferred ? { ...stored.settings, public: settings.public } : settings;
    const entry = isDeepStrictEqual(now, settings)
      ? { ...board, settings }
      : { ...board, settings: now, next: settings };
    if (isDeepStrictEqual(entry, stored)) return;
    const reranks = !isDeepStrictEqual(
      [rulesOf(now), now.schedule],
      [rulesOf(stored.settings), stored.settings.schedule],
    );
    if (reranks && (await replaceOpenSeasons(engine, await boards.get(name), entry))) return;
    if (boards.entries.get(name) === stored && (await context.catalog.write([boards.entries.swap(name, entry)])))
      return;
  }
}

/** A season's rules never change. An empty one is discarded, and opens again under the new rules. False if none is open. */
async function replaceOpenSeasons(engine: Engine, board: Board, entry: BoardEntry): Promise<boolean> {
  const now = engine.context.clock();
  const open = board.seasons.filter((season) => !season.life.closing && (endOf(season) ?? Infinity) > now);
  const refuseIfScored = (season: Season): void => {
    if (season.playerCount === 0) return;
    throw new Refusal(
      "rules_locked",
      `${season.seasonId} has scores, so how it is ranked cannot change; ?from=next waits for the next season`,
    );
  };
  for (const season of open) refuseIfScored(await board.load(season));
  for (const season of open) {
    await engine.writer.annotate(board, season, (loaded) => {
      refuseIfScored(loaded);
      const documents = [
        trashSeason(season),
        ...(season === open.at(-1) ? [engine.boards.entries.change(board.name, entry)] : []),
      ];
      return { note: { type: "discard" }, documents };
    });
  }
  return open.length > 0;
}

export async function deleteBoard(engine: Engine, name: string, confirmed: boolean): Promise<void> {
  const { boards, context } = engine;
  for (;;) {
    const board = await boards.get(name);
    if (!confirmed && (await context.store.ledger.heads(board.seasons.flatMap(streamsOf))).some(Boolean)) {
      throw new Refusal(
        "confirmation_required",
        `board ${name} has scores; to delete them for good, add ?confirm=${name}`,
      );
    }
    if (await context.catalog.write([boards.entries.swap(board.entry.name, undefined), trashBoard(board.id)])) return;
  }
}
