/**
 * Tells how much of the time that the wall clock shows has certainly passed. An outage and a clock that jumps look the
 * same: the wall clock moves further than the service has run. Such a leap is doubted until the service has run for a
 * week without the clock going back. Seasons close by the wall clock, since that can be undone. Deleting waits for
 * `trusted`.
 */

import type { Engine } from "../../engine/index.ts";
import { DAY_MS } from "../../rules/time.ts";
import type { Placement } from "../placement.ts";

const [KIND, KEY] = ["install", "clock"];
const WEEK_MS = 7 * DAY_MS;
const SAVE_MS = 60_000;
/** Clocks that are in step differ by less. */
export const SKEW_MS = 5000;
/** After a longer leap, the service counts as having been away. */
const OUTAGE_MS = 60_000;

interface State {
  seenAt: number;
  /** The sum of the leaps in doubt. It is negative while the clock is behind. */
  doubtMs: number;
  /** The part of `doubtMs` from before this week, which is trusted once `ranMs` reaches a week. */
  olderDoubtMs: number;
  /** How long the service has run in this week of running time. */
  ranMs: number;
  /** The clock has gone back, and what it did while it was ahead has yet to be undone. */
  wentBack: boolean;
}

export class ClockWatch {
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #state: State;
  #uptime: number;
  #savedAt: number;

  private constructor(engine: Engine, placement: Placement, state: State, saved: boolean) {
    this.#engine = engine;
    this.#placement = placement;
    this.#state = state;
    this.#uptime = engine.context.uptime();
    this.#savedAt = saved ? state.seenAt : -Infinity;
    this.#measureLeap();
  }

  static async open(engine: Engine, placement: Placement): Promise<ClockWatch> {
    const { store, clock } = engine.context;
    const stored = await store.documents.get(KIND, KEY);
    if (stored?.body) return new ClockWatch(engine, placement, JSON.parse(stored.body), true);
    // With no record of the clock, all that is known is that the newest board has been made.
    const seenAt = engine.boards.entries.values().reduce((newest, { createdAt }) => Math.max(newest, createdAt), 0);
    const state = { seenAt: seenAt || clock(), doubtMs: 0, olderDoubtMs: 0, ranMs: 0, wentBack: false };
    return new ClockWatch(engine, placement, state, false);
  }

  /** The wall clock less the leaps in doubt: the true time is at least this. */
  get trusted(): number {
    this.#measureLeap();
    return this.#state.seenAt - this.#state.doubtMs;
  }

  /** Records any leap. Call it before acting on the clock, so that the leap is still known after a restart. */
  async observe(): Promise<void> {
    this.#measureLeap();
    const moved = this.#state.seenAt - this.#savedAt;
    if (moved >= SAVE_MS || moved < -SKEW_MS) await this.#save();
  }

  /** Runs `undo` if the clock has gone back to a time that can be true, and again until that has succeeded. */
  async afterGoingBack(undo: () => Promise<void>): Promise<void> {
    await this.observe();
    if (!this.#state.wentBack || this.#state.doubtMs < -OUTAGE_MS || !(await this.#placement.ownsChore(KEY))) return;
    await undo();
    this.#state.wentBack = false;
    await this.#save();
  }

  #measureLeap(): void {
    const { context } = this.#engine;
    const state = this.#state;
    const [now, uptime] = [context.clock(), context.uptime()];
    const ranMs = uptime - this.#uptime;
    const leapMs = now - state.seenAt - ranMs;
    this.#uptime = uptime;
    state.seenAt = now;
    state.ranMs += ranMs;
    if (state.ranMs >= WEEK_MS) {
      state.doubtMs -= state.olderDoubtMs;
      [state.olderDoubtMs, state.ranMs] = [state.doubtMs, 0];
    }
    if (Math.abs(leapMs) <= SKEW_MS) return;
    state.doubtMs += leapMs;
    if (Math.abs(state.olderDoubtMs) > Math.abs(state.doubtMs)) state.olderDoubtMs = state.doubtMs;
    state.wentBack ||= leapMs < 0;
    if (Math.abs(leapMs) > OUTAGE_MS && !context.store.shared) context.servingSince = now;
  }

  async #save(): Promise<void> {
    if (!(await this.#placement.ownsChore(KEY))) return;
    const { seenAt } = this.#state;
    await this.#engine.context.store.documents.write([{ kind: KIND, key: KEY, body: JSON.stringify(this.#state) }]);
    this.#savedAt = seenAt;
  }
}
