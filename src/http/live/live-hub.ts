/**
 * Brings every watcher up to date in passes. However many versions came since the last pass, a watcher gets one
 * event, and those who are shown the same share it. A pass gives way to other requests as it goes, and the pause
 * after it grows with its cost, so many watchers get fewer events and never take the thread.
 */

import { setImmediate, setTimeout } from "node:timers/promises";
import { LIMITS } from "../../contract/limits.ts";
import type { Gateway } from "../../engine/gateway.ts";
import { STALE_SECONDS } from "../../engine/gateway.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { EventStream, Frame } from "./event-stream.ts";

export interface Watcher {
  readonly board: string;
  readonly stream: EventStream;
  /** Whether their credential still holds. */
  allowed(): boolean;
  /** Equal for watchers who would be shown the same now. */
  subject(): string;
  read(): Frame | Promise<Frame>;
}

interface WatchedBoard {
  /** Each watcher, and the state of the board that they last saw. */
  readonly watchers: Map<Watcher, string>;
  readonly stop: () => void;
  changes: number;
}

type ReadResult = Frame | "refused";
type Replies = Map<string, ReadResult | Promise<ReadResult>>;

const SHORTEST_PAUSE_MILLISECONDS = 100;
const LONGEST_PAUSE_MILLISECONDS = 1000;
const SLICE_MILLISECONDS = 2;

export class LiveHub {
  readonly #gateway: Gateway;
  readonly #stopping: AbortSignal;
  readonly #log: (error: unknown) => void;
  readonly #boards = new Map<string, WatchedBoard>();
  /** The watchers whose read is waiting for a season to load, or for other nodes. */
  readonly #waiting = new Set<Watcher>();
  #watchers = 0;
  #running = false;

  constructor(gateway: Gateway, stopping: AbortSignal, log: (error: unknown) => void) {
    this.#gateway = gateway;
    this.#stopping = stopping;
    this.#log = log;
    stopping.addEventListener("abort", () => {
      for (const board of this.#boards.values()) for (const { stream } of board.watchers.keys()) stream.end();
    });
  }

  add(watcher: Watcher): void {
    if (this.#stopping.aborted) throw new Refusal("unavailable", "the service is stopping");
    if (this.#watchers >= LIMITS.watchers) {
      throw new Refusal("rate_limited", `over the limit of ${LIMITS.watchers} live streams`);
    }
    (this.#boards.get(watcher.board) ?? this.#watchBoard(watcher.board)).watchers.set(watcher, "");
    this.#watchers++;
    if (!this.#running) this.#run().catch(this.#log);
  }

  #watchBoard(name: string): WatchedBoard {
    const board: WatchedBoard = {
      watchers: new Map(),
      stop: this.#gateway.watch(name, () => board.changes++),
      changes: 0,
    };
    this.#boards.set(name, board);
    return board;
  }

  async #run(): Promise<void> {
    this.#running = true;
    try {
      for (let cost = 0; this.#watchers > 0; ) {
        const pause = Math.min(Math.max(cost, SHORTEST_PAUSE_MILLISECONDS), LONGEST_PAUSE_MILLISECONDS);
        await setTimeout(pause, undefined, { ref: false });
        cost = await this.#pass();
      }
    } finally {
      this.#running = false;
    }
  }

  /** Serves every watcher once, and returns the milliseconds that it took. */
  async #pass(): Promise<number> {
    const startedAt = performance.now();
    let sliceStartedAt = startedAt;
    for (const [name, board] of this.#boards) {
      const replies: Replies = new Map();
      for (const watcher of board.watchers.keys()) {
        const now = performance.now();
        this.#serve(board, watcher, replies, now);
        if (watcher.stream.ended && board.watchers.delete(watcher)) this.#watchers--;
        if (now - sliceStartedAt < SLICE_MILLISECONDS) continue;
        await setImmediate();
        sliceStartedAt = performance.now();
      }
      if (board.watchers.size === 0 && this.#boards.delete(name)) board.stop();
    }
    return performance.now() - startedAt;
  }

  #serve(board: WatchedBoard, watcher: Watcher, replies: Replies, now: number): void {
    const { stream } = watcher;
    if (!watcher.allowed()) stream.end();
    if (!stream.ended) stream.tend(now);
    if (stream.ended || stream.behind || this.#waiting.has(watcher)) return;
    const stale = this.#gateway.freshnessSeconds() > STALE_SECONDS;
    const state = `${this.#gateway.displayRevision()} ${board.changes} ${stale}`;
    if (board.watchers.get(watcher) === state) return;
    const key = state + watcher.subject();
    const reply = replies.get(key) ?? this.#read(watcher);
    replies.set(key, reply);
    if (reply instanceof Promise) void this.#sendLater(board, watcher, state, reply);
    else send(board, watcher, state, reply);
  }

  /** The pass does not wait. The frame is passed over if the watcher would no longer be shown the same, or is behind. */
  async #sendLater(board: WatchedBoard, watcher: Watcher, state: string, reply: Promise<ReadResult>): Promise<void> {
    const subject = watcher.subject();
    this.#waiting.add(watcher);
    const result = await reply;
    this.#waiting.delete(watcher);
    const { stream } = watcher;
    if (!stream.ended && !stream.behind && watcher.allowed() && watcher.subject() === subject)
      send(board, watcher, state, result);
  }

  #read(watcher: Watcher): ReadResult | Promise<ReadResult> {
    const refused = (error: unknown): ReadResult => {
      if (!(error instanceof Refusal)) this.#log(error);
      return "refused";
    };
    try {
      const frame = watcher.read();
      return frame instanceof Promise ? frame.catch(refused) : frame;
    } catch (error) {
      return refused(error);
    }
  }
}

function send(board: WatchedBoard, watcher: Watcher, state: string, result: ReadResult): void {
  // A client that connects again is told why, as a problem document.
  if (result === "refused") watcher.stream.end();
  else watcher.stream.send(result);
  board.watchers.set(watcher, state);
}
