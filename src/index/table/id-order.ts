/**
 * Lists a version's players by id in four bytes each. Runs of neighbouring numbers, which lie close together in memory,
 * are sorted one at a time, and a heap merges them.
 */
import type { Handle, PlayerLayout } from "../players/player-layout.ts";
import type { SeasonView } from "../query/season-view.ts";

const PLAYERS_PER_RUN = 4096;

interface Run {
  readonly partition: number;
  readonly players: Int32Array;
  next: number;
}

export class IdOrder {
  readonly #layout: PlayerLayout;
  readonly #heap: Run[] = [];

  constructor(layout: PlayerLayout) {
    this.#layout = layout;
  }

  /** Takes in so many of each partition's players, and pauses between runs. */
  *sort(parts: readonly SeasonView[], counts: readonly number[]): Generator<void> {
    for (const [partition, part] of parts.entries()) {
      for (let from = 0; from < counts[partition]; from += PLAYERS_PER_RUN) {
        const length = Math.min(PLAYERS_PER_RUN, counts[partition] - from);
        const players = Array.from({ length }, (_, i) => part.handleOf(from + i));
        players.sort((a, b) => this.#layout.compareIds(a, b));
        this.#heap.push({ partition, players: Int32Array.from(players), next: 0 });
        yield;
      }
    }
    // A sorted array is a heap.
    this.#heap.sort((a, b) => this.#compare(a, b));
  }

  /** Visits up to `count` more players. Gives whether any are left. */
  take(count: number, visit: (partition: number, player: Handle) => void): boolean {
    const heap = this.#heap;
    for (let i = 0; i < count && heap.length > 0; i++) {
      const run = heap[0];
      visit(run.partition, run.players[run.next++]);
      const moving = run.next < run.players.length ? run : (heap.pop() as Run);
      if (heap.length > 0) this.#sink(moving);
    }
    return heap.length > 0;
  }

  /** Puts a run at the top of the heap, and lets it sink to its place. */
  #sink(run: Run): void {
    const heap = this.#heap;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = at * 2 + 1) {
      if (child + 1 < heap.length && this.#compare(heap[child + 1], heap[child]) < 0) child++;
      if (this.#compare(heap[child], run) >= 0) break;
      heap[at] = heap[child];
    }
    heap[at] = run;
  }

  #compare(a: Run, b: Run): number {
    return this.#layout.compareIds(a.players[a.next], b.players[b.next]);
  }
}
