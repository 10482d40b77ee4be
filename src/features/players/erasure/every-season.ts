import type { Engine } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../../rules/seasons/season-id.ts";
import { seasonsMentioning } from "./search.ts";
import { type ErasureRequest, REMAINDER, type Remainder, SeasonErasure } from "./season-erasure.ts";

/** Seasons are erased from this many at a time, so that their commits share transactions. */
const SEASONS_AT_ONCE = 64;

/** Gives the number of seasons that knew the player. If one fails, the others are still done before it throws. */
export async function eraseFromSeasons(
  engine: Engine,
  playerId: string,
  erasureRequest: ErasureRequest,
  stopping: AbortSignal,
): Promise<number> {
  const { context } = engine;
  const failures: unknown[] = [];
  let count = 0;
  const visit = async (season: Pick<SeasonEntry, "seasonId" | "stream">, left?: Remainder): Promise<void> => {
    const wasLoaded = context.loadedSeasons.peek(season.stream) !== undefined;
    const erasure = await erasureIn(engine, season, erasureRequest);
    if (!erasure) return left && context.store.documents.purge(REMAINDER, `${season.stream}`);
    const renamings = left?.renamings ?? (await erasure.hide(playerId));
    if (renamings) {
      await erasure.finish(playerId, renamings);
      count++;
    }
    // One that was loaded only for this counts as idle, and is let go at the next round of upkeep.
    const loaded = context.loadedSeasons.peek(season.stream);
    if (loaded && !wasLoaded) loaded.usedAt = 0;
  };
  const visitAll = async <T>(items: T[], run: (item: T) => Promise<void>): Promise<void> => {
    while (items.length > 0) {
      refuseIfStopping(stopping);
      await Promise.all(
        items.splice(0, SEASONS_AT_ONCE).map((item) => run(item).catch((error) => failures.push(error))),
      );
    }
  };

  for await (const page of context.catalog.pages(REMAINDER)) {
    const remainders = page.map(({ body }) => JSON.parse(body as string) as Remainder);
    await visitAll(
      remainders.filter(({ request }) => request === erasureRequest.key),
      (remainder) => visit(remainder, remainder),
    );
  }
  for await (const entries of seasonsMentioning(context, playerId)) await visitAll(entries, visit);
  if (failures.length > 0) throw failures[0];
  return count;
}

/** Undefined for a season that has been deleted, which is left to the trash. */
async function erasureIn(
  engine: Engine,
  { seasonId, stream }: Pick<SeasonEntry, "seasonId" | "stream">,
  erasureRequest: ErasureRequest,
): Promise<SeasonErasure | undefined> {
  if (!engine.boards.entries.get(boardOf(seasonId))) return undefined;
  const board = await engine.boards.get(boardOf(seasonId));
  const entry = board.seasonOfStream(stream);
  return entry && new SeasonErasure(engine, board, entry, erasureRequest);
}

export function refuseIfStopping(stopping: AbortSignal): void {
  if (stopping.aborted) throw new Refusal("unavailable", "the server is stopping; the erasure will be resumed");
}
