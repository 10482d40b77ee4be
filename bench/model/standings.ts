import { scramble } from "./scramble.ts";
import type { Workload } from "./workloads.ts";

/** Events to send, in columns. They were all completed at one time. */
export interface Batch {
  readonly players: number[];
  /** What each event says: a whole score, or on a `sum` board the points to add. */
  readonly scores: number[];
  /** Events are numbered from this, and their ids are made from their numbers. */
  readonly firstEvent: number;
  readonly completedAt: number;
}

export const STARTED_AT = Date.now();
const LONGEST_STEP = 5000;
/** A prime, so that steps of this size visit every player once before any of them again. */
const STRIDE = 2_654_435_761;

/** What one server's board must hold. Each event is made here, and taken into account as it is made. */
export class Standings {
  readonly workload: Workload;
  readonly scores: Int32Array;
  /** Milliseconds since `STARTED_AT`. */
  readonly reached: Int32Array;
  #events = 0;
  #lastMoved = 0;

  constructor(workload: Workload, players: number) {
    this.workload = workload;
    this.scores = new Int32Array(players);
    this.reached = new Int32Array(players);
  }

  get players(): number {
    return this.scores.length;
  }

  get events(): number {
    return this.#events;
  }

  get lastMoved(): number {
    return this.#lastMoved;
  }

  /** These players' first events. */
  join(players: number[]): Batch {
    return this.raise(players, this.workload.firstScore);
  }

  /** Events that each raise a player, spread over the whole board, in matches of players with neighbouring numbers. */
  move(count: number, matchSize = 1): Batch {
    const stride = STRIDE % this.players;
    const players: number[] = [];
    while (players.length < count) {
      this.#lastMoved = (this.#lastMoved + stride) % this.players;
      const first = this.#lastMoved - (this.#lastMoved % matchSize);
      for (let player = first; player < first + matchSize; player++) players.push(player);
    }
    return this.raise(players, (player) => 1 + (scramble(player + this.#events) % LONGEST_STEP));
  }

  raise(players: number[], pointsOf: (player: number) => number): Batch {
    const completedAt = Date.now();
    const adds = this.workload.operator === "sum";
    const scores = players.map((player) => {
      const points = pointsOf(player);
      this.scores[player] += points;
      this.reached[player] = completedAt - STARTED_AT;
      return adds ? points : this.scores[player];
    });
    const firstEvent = this.#events;
    this.#events += players.length;
    return { players, scores, firstEvent, completedAt };
  }

  /** The listing order: negative if `a` comes first. */
  compare(a: number, b: number): number {
    const byTime = this.workload.ties === "earliest" ? this.reached[a] - this.reached[b] : 0;
    return this.scores[b] - this.scores[a] || byTime || scramble(a) - scramble(b);
  }

  anyPlayer(): number {
    return Math.floor(Math.random() * this.players);
  }

  anyPlayers(count: number): number[] {
    const players: number[] = [];
    while (players.length < count) players.push(this.anyPlayer());
    return players;
  }

  copy(): Standings {
    const copy = new Standings(this.workload, this.players);
    copy.scores.set(this.scores);
    copy.reached.set(this.reached);
    return copy;
  }
}

/** A run of players by number, without its end. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

export function playersIn({ from, to }: Span): number[] {
  const players: number[] = [];
  for (let player = from; player < to; player++) players.push(player);
  return players;
}
