/** Refuses writes while memory is short, before the kernel or the runtime ends the process. */
import { freemem, totalmem } from "node:os";
import { getHeapSpaceStatistics, getHeapStatistics } from "node:v8";
import { resourceLimits } from "node:worker_threads";
import type { Engine, IndexHome } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";

const MIB = 2 ** 20;
const MOST_RESERVE_BYTES = 128 * MIB;
/** Writes that are under way, and small seasons that readers load, still need addresses. */
const INDEX_RESERVE_BYTES = 1024 * MIB;
/** Only the index can reuse what it has freed, so this much of the reserve must be left whatever is idle. */
const UNTOUCHED_SHARE = 0.5;
/** Releasing less than this is not worth a full collection on every thread. */
const LEAST_RELEASE_BYTES = 16 * MIB;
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

/** The limit of the heap's old generation, which is the one that runs out. Bun has no such limit, and reports a made-up one. */
export function heapLimitBytes(): number {
  if (process.versions.bun) return Infinity;
  return getHeapStatistics().heap_size_limit - (resourceLimits.maxYoungGenerationSizeMb ?? 0) * MIB;
}

/** Bytes that can be taken before the nearest bound is reached, and that bound. Negative once it is passed. */
export interface Room {
  readonly bytes: number;
  readonly cause: string;
}

export function guardMemory({ writer, context }: Engine, limitBytes: number): void {
  const { bytes, cause } = roomLeft(context.home, limitBytes);
  if (bytes < 0 && !writer.refusal) {
    context.log.error({ short: cause }, OUT_OF_MEMORY.message);
    writer.refusal = OUT_OF_MEMORY;
  } else if (bytes >= 0 && writer.refusal === OUT_OF_MEMORY) writer.refusal = undefined;
}

/** Makes the chore that returns freed index memory to the system when the process is near its limit. */
export function memoryReleaser({ context: { home } }: Engine, limitBytes: () => number): () => void {
  let leastIdleBytes = 0;
  return () => {
    const { idleBytes } = home.pool;
    leastIdleBytes = Math.min(leastIdleBytes, idleBytes);
    if (idleBytes - leastIdleBytes < LEAST_RELEASE_BYTES) return;
    // Nothing is released if there would be room even after the index reused all that is idle.
    if (roomLeft(home, limitBytes(), 1, idleBytes).bytes >= 0) return;
    home.publisher.releaseMemory();
    leastIdleBytes = home.pool.idleBytes;
  };
}

/**
 * What would be left after the index took `comingBytes` more, with this share of each reserve kept back. Memory that the
 * index has freed counts as room, though the process's size does not fall.
 *
 * `process.availableMemory()` will not do: in a container it counts the page cache as used, and a database fills that.
 * `freemem()` does the same outside Linux.
 */
export function roomLeft({ pool }: IndexHome, limitBytes: number, reserveShare = 1, comingBytes = 0): Room {
  const reserve = Math.min(MOST_RESERVE_BYTES, limitBytes / 8) * reserveShare;
  const reusable = pool.idleBytes - comingBytes;
  const within = (freeBytes: number): number =>
    Math.min(freeBytes + reusable - reserve, freeBytes - reserve * UNTOUCHED_SHARE);
  const bounds: Room[] = [
    { bytes: within(limitBytes - process.memoryUsage.rss()), cause: "the process has nearly reached its memory limit" },
    { bytes: process.platform === "linux" ? within(freemem()) : Infinity, cause: "the machine has little memory left" },
    {
      bytes: pool.spareBytes - comingBytes - INDEX_RESERVE_BYTES * reserveShare,
      cause: "the index has used nearly all its addresses",
    },
    { bytes: heapLimitBytes() * FULLEST_HEAP - oldHeapBytes(), cause: "the JavaScript heap is nearly full" },
  ];
  return bounds.reduce((least, bound) => (bound.bytes < least.bytes ? bound : least));
}

function oldHeapBytes(): number {
  const old = getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith("new_"));
  return old.reduce((bytes, space) => bytes + space.space_used_size, 0);
}
