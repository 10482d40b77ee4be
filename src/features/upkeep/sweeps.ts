/** A sweep through all seasons costs more with each year. It must not compete with the loading that follows a start. */
import { setTimeout } from "node:timers/promises";
import type { Context } from "../../engine/index.ts";

const SEASONS_AT_START = 1000;
const START_MS = 60_000;

/** Call it with how many seasons a sweep has seen. Past the first few, it waits until the node has run for a minute. */
export async function yieldToStart({ uptime }: Context, seen: number, stopping: AbortSignal): Promise<void> {
  if (seen >= SEASONS_AT_START && uptime() < START_MS)
    await setTimeout(START_MS - uptime(), undefined, { signal: stopping }).catch(() => {});
}
