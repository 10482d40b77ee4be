/** One pass of erasure over the seasons, for any number of requests. A season is visited once for all their players. */
import pLimit from "p-limit";
import { groupBy } from "../../../contract/group-by.ts";
import type { Engine } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { boardOf } from "../../../rules/seasons/season-id.ts";
import type { JobProgress } from "../../jobs/job-runner.ts";
import { playerSeasons } from "../lookup/player-seasons.ts";
import { REMAINDER, type Remainder, SeasonErasure, type Served } from "./season-erasure.ts";

/** Seasons are erased from this many at a time, so that their commits share transactions. */
const SEASONS_AT_ONCE = 64;

/** A request on its way through a pass. If one of its seasons fails, the others are still done. */
export interface Erasure extends Served {
  readonly playerIds: readonly string[];
  /** The streams of the seasons that knew any of its players. */
  readonly seasons: Set<number>;
  failure?: Error;
}

export interface Pass {
  readonly erasures: readonly Erasure[];
  readonly author: string;
  readonly stopping: AbortSignal;
  report(progress: JobProgress): Promise<void>;
}

export async function eraseFromSeasons(engine: Engine, { erasures, author, stopping, report }: Pass): Promise<void> {
  const { catalog, loadedSeasons, store } = engine.context;
  const named = erasures.flatMap((erasure) => erasure.playerIds.map((playerId) => ({ playerId, erasure })));
  const byPlayer = groupBy(named, ({ playerId }) => playerId);
  const erasuresOf = (playerIds: readonly string[]): Erasure[] => [
    ...new Set(playerIds.flatMap((playerId) => byPlayer.get(playerId) ?? []).map(({ erasure }) => erasure)),
  ];
  const limited = pLimit(SEASONS_AT_ONCE);
  const visit = (stream: number, affected: readonly Erasure[], run: () => Promise<Erasure[]>): Promise<void> =>
    limited(async () => {
      const wasLoaded = loadedSeasons.peek(stream) !== undefined;
      try {
        refuseIfStopping(stopping);
        for (const erasure of await run()) erasure.seasons.add(stream);
      } catch (error) {
        for (const erasure of affected) erasure.failure ??= error as Error;
      }
      // One that was loaded only for this counts as idle, and is let go at the next round of upkeep.
      const loaded = loadedSeasons.peek(stream);
      if (loaded && !wasLoaded) loaded.usedAt = 0;
    });

  const resume = async (remainder: Remainder): Promise<void> => {
    const { seasonId, stream, request, otherRequests = [] } = remainder;
    const served = erasures.filter(({ key }) => key === request || otherRequests.includes(key));
    if (served.length === 0) return;
    await visit(stream, served, async () => {
      const board = engine.boards.entries.get(boardOf(seasonId)) && (await engine.boards.get(boardOf(seasonId)));
      const entry = board?.seasonOfStream(stream);
      // A season that has been deleted is left to the trash.
      if (!board || !entry) return store.documents.purge(REMAINDER, `${stream}`).then(() => []);
      await new SeasonErasure(engine, board, entry, author).finish(remainder, served[0].playerIds);
      return served;
    });
  };
  for await (const page of catalog.pages(REMAINDER))
    await Promise.all(page.map(({ body }) => resume(JSON.parse(body as string) as Remainder)));

  const found = await playerSeasons(engine).find([...byPlayer.keys()]);
  let done = 0;
  const visits = found.map(async ({ board, entry, playerIds }) => {
    await visit(entry.stream, erasuresOf(playerIds), async () =>
      erasuresOf(await new SeasonErasure(engine, board, entry, author).erase(playerIds, erasuresOf)),
    );
    // Progress is only for show, so a failure to store it must not leave the other visits unawaited.
    await report({ done: ++done, total: found.length }).catch(() => {});
  });
  await Promise.all(visits);
  refuseIfStopping(stopping);
}

export function refuseIfStopping(stopping: AbortSignal): void {
  if (stopping.aborted) throw new Refusal("unavailable", "the server is stopping; the erasure will be resumed");
}
