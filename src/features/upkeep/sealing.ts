/** Seals old rows in rounds. A round goes through the streams that are known to have rows waiting. */
import { setTimeout } from "node:timers/promises";
import type { Context } from "../../engine/index.ts";
import type { Placement } from "../placement.ts";
import { yieldToStart } from "./sweeps.ts";

/** Followers, retries and moderators mostly read rows younger than this. It is also the time between two rounds. */
const AGE_MS = 5 * 60_000;
/** A short block is made again when more rows come, so a stream's last rows wait until it has been quiet this long. */
const QUIET_MS = 60 * 60_000;
/** A node knows of its own appends. Those from before it started, of dead nodes and of repairs take a search. */
const SEARCH_EVERY_MS = 24 * 60 * 60_000;
const STREAMS_PER_STEP = 256;

/** Sealing takes half of an idle thread, and less as other work takes more. */
const [LEAST_SHARE, MOST_SHARE] = [0.04, 0.5];
const SHARE_LOST_PER_LOAD = 1.25;
const TURN_MS = 4;
const LONGEST_REST_MS = 1000;
const NAP_MS = 2;

/** Gives a chore. */
export function sealingChore(context: Context, placement: Placement, stopping: AbortSignal): () => Promise<void> {
  const { store, clock, uptime } = context;
  let [roundAt, searchAt] = [-Infinity, -Infinity];
  const search = async (): Promise<void> => {
    const pause = pacedByLoad(uptime, stopping);
    for (let after: number | undefined = -1, seen = 0; after !== undefined; seen += STREAMS_PER_STEP) {
      await yieldToStart(context, seen, stopping);
      await pause();
      after = await store.sealing.findWaiting(after, STREAMS_PER_STEP);
    }
  };
  const run = async (): Promise<void> => {
    const now = clock();
    if (Math.abs(now - roundAt) < AGE_MS) return;
    if (Math.abs(now - searchAt) >= SEARCH_EVERY_MS && (await placement.ownsChore("sealing"))) {
      await search();
      searchAt = now;
    }
    const pause = pacedByLoad(uptime, stopping);
    const streams = store.sealing.waitingStreams();
    const bounds = { committedBy: now - AGE_MS, quietSince: now - QUIET_MS };
    for (let from = 0; from < streams.length; from += STREAMS_PER_STEP, await pause())
      await store.sealing.seal(streams.slice(from, from + STREAMS_PER_STEP), bounds, pause);
    roundAt = now;
  };
  return () => run().catch((error) => (stopping.aborted ? undefined : Promise.reject(error)));
}

/** The share of the time that sealing may take when other work keeps the thread busy for `load` of it, from 0 to 1. */
export function shareAt(load: number): number {
  return Math.max(LEAST_SHARE, MOST_SHARE - SHARE_LOST_PER_LOAD * load);
}

/** Rests after each turn, and measures the load while it rests. It throws once the node is stopping. */
function pacedByLoad(uptime: () => number, stopping: AbortSignal): () => Promise<void> {
  let turnStartedAt = uptime();
  let load = 0;
  return async () => {
    const workedMs = uptime() - turnStartedAt;
    if (workedMs < TURN_MS) return;
    const restMs = Math.min(workedMs * (1 / shareAt(load) - 1), LONGEST_REST_MS);
    load = (load + (await loadDuring(restMs, stopping))) / 2;
    turnStartedAt = uptime();
  };
}

/** Rests in short naps. The time that they overrun is what other work had of the thread, and its share is the result. */
async function loadDuring(restMs: number, stopping: AbortSignal): Promise<number> {
  const startedAt = performance.now();
  for (let nappedMs = NAP_MS; ; nappedMs += NAP_MS) {
    await setTimeout(NAP_MS, undefined, { signal: stopping });
    const passedMs = performance.now() - startedAt;
    if (passedMs >= restMs) return Math.max(0, 1 - nappedMs / passedMs);
  }
}
