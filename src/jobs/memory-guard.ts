/** Refuses writes while memory is short, before the kernel or the runtime ends the process. */
import { freemem, totalmem } from "node:os";
import { getHeapSpaceStatistics, getHeapStatistics } from "node:v8";
import { resourceLimits } from "node:worker_threads";
import type { Engine } from "../engine/engine.ts";
import { Refusal } from "../rules/refusal.ts";

const MIB = 2 ** 20;
const MOST_RESERVE_BYTES = 128 * MIB;
/** Writes that are under way, and seasons that readers load, still need addresses. */
const INDEX_RESERVE_BYTES = 1024 * MIB;
/** V8 collects before garbage takes half of the room that is left, so most of a heap this full is alive. */
const FULLEST_HEAP = 0.85;
const OUT_OF_MEMORY = new Refusal(
  "unavailable",
  "the server is nearly out of memory, so it takes no writes; reads go on",
);

/** The least of the machine's memory, the container's limit, and one that was given. */
export function memoryLimitBytes(givenBytes = Infinity): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity, givenBytes);
}

/** Of the old generation, which is the one that runs out. Bun has no such limit, and reports a made-up one. */
export function heapLimitBytes(): number {
  if (process.versions.bun) return Infinity;
  return getHeapStatistics().heap_size_limit - (resourceLimits.maxYoungGenerationSizeMb ?? 0) * MIB;
}

export function guardMemory({ writer, context }: Engine, limitBytes: number): void {
  const short = shortage(limitBytes, context.home.pool.spareBytes);
  if (short && !writer.refusal) {
    context.log.error({ short }, OUT_OF_MEMORY.message);
    writer.refusal = OUT_OF_MEMORY;
  } else if (!short && writer.refusal === OUT_OF_MEMORY) writer.refusal = undefined;
}

/**
 * `process.availableMemory()` will not do: in a container it counts the page cache as used, and a database fills that.
 * `freemem()` does the same outside Linux.
 */
function shortage(limit: number, spareIndexBytes: number): string | undefined {
  const reserve = Math.min(MOST_RESERVE_BYTES, limit / 8);
  if (limit - process.memoryUsage.rss() < reserve) return "the process has nearly reached its memory limit";
  if (process.platform === "linux" && freemem() < reserve) return "the machine has little memory left";
  if (spareIndexBytes < INDEX_RESERVE_BYTES) return "the index has used nearly all its addresses";
  if (oldHeapBytes() > heapLimitBytes() * FULLEST_HEAP) return "the JavaScript heap is nearly full";
  return undefined;
}

function oldHeapBytes(): number {
  const old = getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith("new_"));
  return old.reduce((bytes, space) => bytes + space.space_used_size, 0);
}
