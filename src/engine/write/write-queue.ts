/**
 * The bound on what waits for a commit. Each partition's writer holds its own part of the queue and gets one commit a
 * turn, so a board waits only for its own backlog. This class decides who may join: a request joins whole or not at all.
 */
import { Refusal } from "../../rules/refusal.ts";

/** Once this many events and adjustments wait, over all boards, only small writes to quiet boards may join them. */
export const QUEUE_LIMIT = 200_000;
/**
 * Work that another node has let in is refused only past this. The rest of its request is being written elsewhere, so a
 * refusal wastes that, and with every retry meeting one full queue or another, no request would ever succeed.
 */
export const FORWARDED_LIMIT = 1_000_000;
/** The room past `QUEUE_LIMIT` for small writes to quiet boards, and how many a board may have waiting and still be quiet. */
const RESERVE = 20_000;
const QUIET_BOARD = 100;
/** A board may have as much waiting as it commits in this time, and always `LEAST_SHARE`. */
const BACKLOG_MS = 2000;
const LEAST_SHARE = 30_000;
/** A board with less than this part of a request is counted only in the total. That hides about 3,000 of its events at most. */
const SLIGHT_PART = 1 / 64;

/** One board's part of the queue. It exists while the board has anything waiting. */
interface Share {
  readonly board: string;
  waiting: number;
  limit: number;
}

/** What one request holds of the queue. */
export interface Ticket {
  readonly joinedAt: number;
  readonly total: number;
  readonly places: readonly { readonly share: Share; readonly count: number; readonly ahead: number }[];
}

export interface Demand {
  readonly board: string;
  readonly count: number;
}

export class WriteQueue {
  waiting = 0;
  readonly #shares = new Map<string, Share>();
  readonly #uptime: () => number;

  constructor(uptime: () => number) {
    this.#uptime = uptime;
  }

  /** Gives the refusal if there is no room. */
  join(all: readonly Demand[], isForwarded = false): Ticket | Refusal {
    const total = all.reduce((sum, { count }) => sum + count, 0);
    const demands = all.filter(({ count }) => count > total * SLIGHT_PART);
    const refusal = isForwarded && this.waiting < FORWARDED_LIMIT ? undefined : this.#refusalOf(demands, total);
    if (refusal) return refusal;
    this.waiting += total;
    const places = demands.map(({ board, count }) => {
      const share = this.#shares.get(board) ?? { board, waiting: 0, limit: QUEUE_LIMIT };
      if (share.waiting === 0) this.#shares.set(board, share);
      share.waiting += count;
      return { share, count, ahead: share.waiting };
    });
    return { joinedAt: this.#uptime(), total, places };
  }

  /** How long the request waited, and behind how much, tells how fast each of its boards commits. */
  leave({ joinedAt, total, places }: Ticket): void {
    const waitedMs = Math.max(1, this.#uptime() - joinedAt);
    this.waiting -= total;
    for (const { share, count, ahead } of places) {
      share.waiting -= count;
      if (share.waiting === 0) this.#shares.delete(share.board);
      else share.limit = Math.max(LEAST_SHARE, Math.floor((ahead * BACKLOG_MS) / waitedMs));
    }
  }

  #refusalOf(demands: readonly Demand[], total: number): Refusal | undefined {
    if (this.waiting < LEAST_SHARE) return undefined;
    let load = total;
    for (const { board } of demands) {
      const share = this.#shares.get(board);
      if (share && share.waiting >= share.limit)
        return new Refusal("queue_full", `${share.waiting} events are waiting to be written to ${board}`);
      load += share?.waiting ?? 0;
    }
    if (this.waiting < QUEUE_LIMIT + (load <= QUIET_BOARD ? RESERVE : 0)) return undefined;
    return new Refusal("queue_full", `${this.waiting} events are waiting to be written`);
  }
}
