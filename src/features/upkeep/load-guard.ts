/** Lets a large season into memory only as far as there is room, whether it is to serve or is a copy. */
import { type Engine, type LoadGuard, NoRoom, type Season, sleep } from "../../engine/index.ts";
import { type Room, roomLeft } from "./memory-guard.ts";
import { makeRoom } from "./unloading.ts";

/** Loads may use half of the reserve that stops writes, so that a node can load again whatever it was able to write. */
const RESERVE_SHARE = 0.5;
/** Freed memory can be reused once every reading thread has heard, which takes a moment. */
const RECLAIM_WAITS = 10;
const RECLAIM_WAIT_MS = 50;
/** For this long after a load ran out of room, another try starts only with more room than that load had taken. */
const REMEMBER_MS = 30_000;
const RETRY_GROWTH = 1.25;

export class MemoryLoadGuard implements LoadGuard<Season> {
  readonly #engine: Engine;
  readonly #limitBytes: () => number;
  readonly #tooLarge = new Map<number, { readonly bytes: number; readonly at: number }>();

  constructor(engine: Engine, limitBytes: () => number) {
    this.#engine = engine;
    this.#limitBytes = limitBytes;
  }

  async reserve(season: Season, bytes: number): Promise<void> {
    const { home, log, clock } = this.#engine.context;
    const { stream } = season.entry;
    for (const [key, { at }] of this.#tooLarge) if (Math.abs(clock() - at) > REMEMBER_MS) this.#tooLarge.delete(key);
    const needed = Math.max(bytes, (this.#tooLarge.get(stream)?.bytes ?? 0) - season.memoryBytes);
    const room = (): Room => roomLeft(home, this.#limitBytes(), RESERVE_SHARE, needed);
    let left = room();
    while (left.bytes < 0 && (await makeRoom(this.#engine, -left.bytes, season))) {
      for (let waits = 0; left.bytes < 0 && waits < RECLAIM_WAITS; waits++, left = room()) {
        await sleep(RECLAIM_WAIT_MS);
        home.publisher.flush();
      }
    }
    if (left.bytes >= 0) return;
    const detail = `${season.seasonId} does not fit in memory: ${left.cause}`;
    if (!this.#tooLarge.has(stream)) {
      this.#tooLarge.set(stream, { bytes: Math.max(season.memoryBytes * RETRY_GROWTH, bytes), at: clock() });
      log.error({ season: season.seasonId }, detail);
    }
    throw new NoRoom(detail);
  }
}
