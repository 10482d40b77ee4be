import { type Context, SEASON, streamsOf } from "../../../engine/index.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import type { RowPlace } from "../../../store/store.ts";

const ROWS_PER_READ = 128;

/** The seasons that may know a player: the big ones in memory, which are quick to ask, and any whose ledger has the id. */
export async function* seasonsMentioning(context: Context, playerId: string): AsyncGenerator<SeasonEntry[]> {
  const big = [...context.home.accounting.big];
  const streams = new Set(big.flatMap((season) => streamsOf(season.entry)));
  await addStreamsMentioning(context, playerId, streams);
  if (streams.size === 0) return;
  const pause = context.pacer.start();
  for await (const page of context.catalog.pages(SEASON)) {
    const seasons = page.map(({ body }) => JSON.parse(body as string) as SeasonEntry);
    yield seasons.filter((season) => streamsOf(season).some((stream) => streams.has(stream)));
    await pause();
  }
}

/** A stream that is in the set already is read no further. */
async function addStreamsMentioning({ store, pacer }: Context, playerId: string, streams: Set<number>): Promise<void> {
  const text = Buffer.from(JSON.stringify(playerId));
  const pause = pacer.start();
  for (let from: RowPlace = { stream: 0, first: 0 }; ; await pause()) {
    const rows = await store.ledger.scanPersonal(text, from, ROWS_PER_READ);
    for (const { stream, found } of rows) if (found) streams.add(stream);
    if (rows.length < ROWS_PER_READ) return;
    const { stream, first } = rows[ROWS_PER_READ - 1];
    from = streams.has(stream) ? { stream: stream + 1, first: 0 } : { stream, first: first + 1 };
  }
}
