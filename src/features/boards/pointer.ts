import type { Engine } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { ownChoice } from "../../rules/seasons/board.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";

/** Has a board's name read one of its seasons, until the board next moves on by itself. */
export async function movePointer(engine: Engine, name: string, seasonId: string): Promise<void> {
  const { catalog, clock } = engine.context;
  if (boardOf(seasonId) !== name || labelOf(seasonId) === undefined) {
    throw new Refusal("invalid_request", `season_id must be the full id of a season of ${name}, such as ${name}.1`);
  }
  await catalog.refresh();
  for (;;) {
    const board = await engine.boards.get(name);
    await board.resolve(labelOf(seasonId));
    await board.current();
    const instead = ownChoice(board.entry, board.seasons, clock())?.season.seasonId ?? seasonId;
    const pointer = instead === seasonId ? undefined : { seasonId, instead };
    if (await catalog.write([engine.boards.entries.swap(name, { ...board.entry, pointer })])) return;
  }
}
