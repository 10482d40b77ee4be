/** A season's present state for work that may change it, without loading partitions that belong on other nodes. */
import { type Annotation, type Board, catchUp, type Engine, type Season } from "../../engine/index.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { GatheredSeason } from "./gathered-season.ts";

/** A `Season` moves on with the ledger, but a gathered one does not: ask again to see what has come since. */
export type LiveSeason = Season | GatheredSeason;

export function liveSeason(board: Board, entry: SeasonEntry): LiveSeason | Promise<LiveSeason> {
  return board.context.spread.isSpread(entry) ? GatheredSeason.of(board, entry) : board.load(entry);
}

/** With everything that any node has committed to it. */
export async function caughtUp(board: Board, entry: SeasonEntry): Promise<LiveSeason> {
  const { store } = board.context;
  const season = await liveSeason(board, entry);
  if (store.shared && !(season instanceof GatheredSeason)) await catchUp(store.ledger, season);
  return season;
}

/** Like `caughtUp`, once the season has every wide ban that reaches it. */
export async function withBans(engine: Engine, board: Board, entry: SeasonEntry): Promise<LiveSeason> {
  const { spread, store } = engine.context;
  if (spread.isSpread(entry)) return spread.copyBans(board, entry).then(() => GatheredSeason.of(board, entry));
  const season = await board.load(entry);
  await engine.writer.bans.copyTo(board, season);
  if (store.shared) await catchUp(store.ledger, season);
  return season;
}

/** Whether a season has several partitions, and some of them belong on other nodes only. */
export function isDivided({ context }: Engine, entry: SeasonEntry): boolean {
  return entry.rules.partitions > 1 && context.spread.isSpread(entry);
}

/** Like `Writer.annotate`. A divided season is gathered while its writers wait, so `decide` sees every partition. */
export async function annotate(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  decide: (season: LiveSeason) => Annotation | undefined,
): Promise<LiveSeason> {
  if (!isDivided(engine, entry)) return engine.writer.annotate(board, entry, decide);
  let gathered: GatheredSeason;
  await engine.writer.annotate(
    board,
    entry,
    () => decide(gathered),
    async () => {
      gathered = await GatheredSeason.of(board, entry);
    },
  );
  return GatheredSeason.of(board, entry);
}
