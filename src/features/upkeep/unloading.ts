/** Unloads seasons and boards that are not in use. They come back from the ledger when they are asked for. */

import { type Board, type Engine, PRELOAD, type Season } from "../../engine/index.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Placement } from "../placement.ts";
import { dropUnreadCopies } from "../standings/past-versions.ts";
import { heapLimitBytes, roomLeft } from "./memory-guard.ts";

export const IDLE_MS: number = 10 * 60_000;
/** A season stays loaded at least this long, since whoever asked for it may not have begun to use it. */
const SHORTEST_STAY_MS = 500;
/** What a busy process takes whatever it holds: code, young generations, caches and requests. */
const BASE_BYTES = 640 * 2 ** 20;
/** Small seasons' share of the memory that all else leaves, and their objects' share of the heap. The rest is for garbage. */
const MEMORY_SHARE = 0.8;
const HEAP_SHARE = 0.4;
/** Unloading goes on down to this fraction of those shares, so that it runs rarely. */
const LOW_WATER = 0.85;
/** Above this fraction, loading is outrunning unloading, so unloading stops pausing for other work. */
const HIGH_WATER = 1.05;
const SAMPLED_SEASONS = 1000;

export function unloadIdle(engine: Engine, placement: Placement): Promise<void> {
  const { loadedSeasons, pacer, clock } = engine.context;
  loadedSeasons.tables.closeUnusedSince(clock() - IDLE_MS);
  engine.context.spread.closeUnusedSince(clock() - IDLE_MS);
  return unloadUnusedSince(engine, placement, clock() - IDLE_MS, pacer.start());
}

export async function unloadIfUnusedSince(engine: Engine, season: Season, since: number): Promise<void> {
  const board = await engine.boards.get(boardOf(season.seasonId));
  if (!season.disposed && season.usedAt <= since && !season.versions.holds && isIdle(board))
    await engine.context.loadedSeasons.unload(season.entry.stream);
}

/** Unloads the least recently used small seasons when there are more than fit. */
export async function unloadSurplus(engine: Engine, placement: Placement, memoryBytes: number): Promise<void> {
  const { home, loadedSeasons, duplicateBudget, clock } = engine.context;
  const usable = Math.min(memoryBytes, home.pool.usedBytes + home.pool.spareBytes);
  const mostBytes = Math.max(usable - bytesOfAllElse(engine), usable / 8) * MEMORY_SHARE;
  const mostHeapBytes = heapLimitBytes() * HEAP_SHARE;
  const smallBytes = (): number => home.accounting.smallBytes + duplicateBudget.smallBytes;
  const fullness = (): number => Math.max(smallBytes() / mostBytes, home.accounting.smallHeapBytes / mostHeapBytes);
  if (fullness() <= 1) return;
  const step = Math.ceil(loadedSeasons.size / SAMPLED_SEASONS);
  const sample = [...loadedSeasons.allParts()].filter((_, i) => i % step === 0);
  const usedAt = Float64Array.from(sample, (season) => season.usedAt).sort();
  const cutoff = usedAt[Math.floor(usedAt.length * (1 - LOW_WATER / fullness()))];
  const pause = engine.context.pacer.start();
  const since = Math.min(cutoff, clock() - SHORTEST_STAY_MS);
  await unloadUnusedSince(engine, placement, since, () => (fullness() > HIGH_WATER ? undefined : pause()));
}

/** Seasons that were loaded only to be read give way to writes. */
export async function unloadForWrites(engine: Engine, limitBytes: number): Promise<void> {
  const { bytes } = roomLeft(engine.context.home, limitBytes);
  if (bytes < 0) await makeRoom(engine, -bytes);
}

/**
 * Frees about this much if it can, and gives whether it freed anything. Copies of past versions go first, then tables'
 * blocks and the big frozen seasons that were used longest ago. For a season that is being loaded, small and idle ones
 * may go too.
 */
export async function makeRoom(engine: Engine, bytes: number, loading?: Season): Promise<boolean> {
  if (dropUnreadCopies(engine)) return true;
  const { home, loadedSeasons, clock } = engine.context;
  loadedSeasons.tables.emptyCaches();
  const mayGo = (season: Season, board: Board): boolean => {
    const unusedMs = clock() - season.usedAt;
    if (season.disposed || unusedMs < SHORTEST_STAY_MS || season.versions.holds || !isIdle(board)) return false;
    if (season.entry.stream === loading?.entry.stream) return false;
    if (!home.accounting.big.has(season)) return loading !== undefined;
    return isFrozen(season.entry.life) || (loading !== undefined && unusedMs > IDLE_MS);
  };
  const seasons = [...(loading ? loadedSeasons.allParts() : home.accounting.big)].sort((a, b) => a.usedAt - b.usedAt);
  if (seasons.length === 0) return false;
  const boards = new Map(Array.from(engine.boards.inUse(), (board) => [board.id, board]));
  const pause = engine.context.pacer.start();
  let freed = 0;
  for (const season of seasons) {
    const board = boards.get(season.entry.boardId);
    if (!board || !mayGo(season, board)) continue;
    freed += season.memoryBytes;
    await loadedSeasons.unload(season.entry.stream);
    if (freed >= bytes) break;
    await pause();
  }
  return freed > 0;
}

function isIdle(board: Board): boolean {
  return board.partitionWriters.every((partitionWriter) => partitionWriter.idle);
}

function bytesOfAllElse({ context: { home, duplicateBudget, loadedSeasons } }: Engine): number {
  let bytes = BASE_BYTES + home.publisher.keptBytes + duplicateBudget.usedBytes - duplicateBudget.smallBytes;
  for (const season of home.accounting.big) bytes += season.memoryBytes;
  return bytes + loadedSeasons.tables.cachedBytes;
}

/** A big season stays while it is open, and for a while after, since loading it again would keep its players waiting. */
async function unloadUnusedSince(
  engine: Engine,
  placement: Placement,
  since: number,
  pause: () => Promise<void> | undefined,
): Promise<void> {
  const { home, loadedSeasons, store, clock } = engine.context;
  for (const board of [...engine.boards.inUse()]) {
    for (const { stream } of board.seasons) {
      const season = loadedSeasons.peekPart(stream);
      if (!season || season.usedAt > since || season.versions.holds || !isIdle(board)) continue;
      const big = home.accounting.big.has(season);
      if (big && (!isFrozen(season.entry.life) || season.usedAt > clock() - IDLE_MS)) continue;
      await loadedSeasons.unload(stream);
      if (big && (await placement.ownsBoard(board.id))) await store.documents.purge(PRELOAD, season.seasonId);
    }
    const unused = board.usedAt <= since && isIdle(board) && !board.listing;
    if (unused && !board.seasons.some(({ stream }) => loadedSeasons.peekPart(stream))) engine.boards.release(board);
    await pause();
  }
}
