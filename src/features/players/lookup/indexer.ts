/** Keeps the player index up with the ledger, in the background, so that writes do nothing for it. */
import type { Engine } from "../../../engine/index.ts";
import { Damage } from "../../../store/ledger/row-reader.ts";
import type { Arrival } from "../../../store/player-index/chunks.ts";
import type { Tail } from "../../../store/player-index/progress.ts";
import type { Feature, Parts } from "../../feature.ts";
import { arrivalsOf, hashesOf, rowsOf, UNREADABLE } from "./arrivals.ts";

const CHORE = "player index";
/** A round looks at this many streams, which bounds what an idle server with many boards spends on looking. */
export const STREAMS_PER_ROUND = 2000;
const ARRIVALS_PER_WRITE = 32_768;
const ROWS_PER_WRITE = 16_384;

export function playerIndexFeature({ engine, placement, stopping }: Parts): Feature {
  let after = 0;
  const index = async (): Promise<void> => {
    if (await placement.ownsChore(CHORE)) after = (await indexStreams(engine, after, stopping)) ?? 0;
  };
  const sweep = async (): Promise<void> => {
    if (await placement.ownsChore(CHORE)) await engine.context.store.playerIndex.sweep();
  };
  return {
    chores: [
      { name: CHORE, everyMs: 1000, run: index },
      { name: "player index sweep", everyMs: 30_000, run: sweep },
    ],
  };
}

/**
 * Indexes the streams after `after`, round by round until one finds no new player, so that a backlog is gone as soon as
 * the thread has time. Gives where the next round starts, unless these were the last.
 */
export async function indexStreams(engine: Engine, after: number, stopping?: AbortSignal): Promise<number | undefined> {
  const { playerIndex } = engine.context.store;
  for (let from = after; !stopping?.aborted; ) {
    const revision = await playerIndex.revision();
    const { tails, next } = await playerIndex.tails(from, STREAMS_PER_ROUND);
    const { arrivals, left, isFull } = await readArrivals(engine, tails);
    const isAdded = left.length === 0 || (await playerIndex.add(revision, arrivals, left));
    if (!isAdded) return from;
    if (isFull) from = left[left.length - 1].stream - 1;
    else if (arrivals.length > 0 && next !== undefined) from = next;
    else return next;
  }
  return after;
}

/** Reads tails in order, until they end or there is enough for one write. A damaged stream is left to the search. */
async function readArrivals(
  engine: Engine,
  tails: readonly Tail[],
): Promise<{ arrivals: Arrival[]; left: Tail[]; isFull: boolean }> {
  const arrivals: Arrival[] = [];
  const left = new Map<number, Tail>();
  const pause = engine.context.pacer.start();
  let rowCount = 0;
  const isFull = (): boolean => arrivals.length >= ARRIVALS_PER_WRITE || rowCount >= ROWS_PER_WRITE;
  for (const tail of tails) {
    const { stream } = tail;
    const end = endIfNobodyArrived(engine, tail);
    if (end !== undefined) {
      left.set(stream, { stream, from: end });
      continue;
    }
    try {
      for await (const rows of rowsOf(engine, tail)) {
        for (const row of rows) {
          const playerIds = arrivalsOf(row);
          if (playerIds?.length === 0) continue;
          for (const hash of playerIds ? hashesOf(engine, playerIds) : [UNREADABLE])
            arrivals.push({ hash, stream, first: row.first });
        }
        left.set(stream, { stream, from: rows[rows.length - 1].first + 1 });
        rowCount += rows.length;
        await pause();
        if (isFull()) break;
      }
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
    }
    if (isFull()) break;
  }
  return { arrivals, left: [...left.values()], isFull: isFull() };
}

/** Most rows bring no new player, and a season in memory can say so without their being read. */
function endIfNobodyArrived({ context }: Engine, { stream, from }: Tail): number | undefined {
  const partition = context.loadedSeasons.peek(stream)?.partitions[0];
  if (partition?.stream !== stream || partition.arrivalsEnd > from) return undefined;
  const end = (partition.head.row?.first ?? -1) + 1;
  return end > from ? end : undefined;
}
