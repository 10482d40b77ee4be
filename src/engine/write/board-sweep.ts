/**
 * Requests that each write to many boards wait here, still packed, and are let in a turn's worth at a time. They are not
 * let in one after another, but all together in the order of their boards' ids, round and round like a disk's head:
 *
 *     board ids   0 ────────────[ this turn ]──────────────► and back to 0
 *     request A       ·  ·   ·     ·  ·   ·    ·   ·  ·
 *     request B     ·    ·  ·    · ·    ·   ·    ·    ·      a request is done one lap after it joined
 *
 * So the events that wait for one board share a commit, and a turn's boards are neighbours in memory and in the
 * database's index. The longer the queue, the less each event costs. A board still gets its writes in their order.
 */
import { COMMIT_WEIGHT, type Committer, RECORDS_PER_TURN } from "./committer.ts";

/** Later requests wait for a place, which bounds the work of choosing a turn's writes. */
const MOST_SWEPT = 64;
/** More than the writes of any request. */
const WRITE_PLACES = 2 ** 20;

export interface SweptRequest {
  readonly writes: number;
  readonly events: number;
  /** Undefined for a board that does not exist yet. */
  boardId(write: number): number | undefined;
  deliver(write: number): void;
}

/** A request's writes, in the order in which the sweep will reach them. */
class Lap {
  readonly #request: SweptRequest;
  readonly #start: number;
  /** For each write: how far its board is from the start, times `WRITE_PLACES`, plus its index. */
  readonly #stops: Float64Array;
  #next = 0;

  constructor(request: SweptRequest, start: number) {
    this.#request = request;
    this.#start = start;
    const distanceOf = (write: number): number => ((request.boardId(write) ?? start + write) - start) >>> 0;
    this.#stops = new Float64Array(request.writes).map((_, write) => distanceOf(write) * WRITE_PLACES + write).sort();
  }

  get isDone(): boolean {
    return this.#next === this.#stops.length;
  }

  /** How many writes of this request make up so many records of a turn. */
  writesIn(records: number): number {
    const { writes, events } = this.#request;
    return Math.ceil(records / (COMMIT_WEIGHT + events / writes));
  }

  /** How far from a position the board of a waiting write is, counting from the next. Infinity past the last. */
  distance(position: number, waiting: number): number {
    if (this.#next + waiting >= this.#stops.length) return Infinity;
    return (this.#start + Math.floor(this.#stops[this.#next + waiting] / WRITE_PLACES) - position) >>> 0;
  }

  deliverNext(): void {
    this.#request.deliver(this.#stops[this.#next++] % WRITE_PLACES);
  }
}

export class BoardSweep {
  readonly #committer: Pick<Committer, "admit">;
  readonly #waiting: SweptRequest[] = [];
  #laps: Lap[] = [];
  /** The next board id, modulo 2^32. */
  #position = 0;

  constructor(committer: Pick<Committer, "admit">) {
    this.#committer = committer;
  }

  add(request: SweptRequest): void {
    if (this.#waiting.push(request) + this.#laps.length === 1) void this.#run();
  }

  async #run(): Promise<void> {
    do {
      await this.#committer.admit();
      for (const request of this.#waiting.splice(0, MOST_SWEPT - this.#laps.length))
        this.#laps.push(new Lap(request, this.#position));
      this.#advance();
      this.#laps = this.#laps.filter((lap) => !lap.isDone);
    } while (this.#laps.length + this.#waiting.length > 0);
  }

  /** Goes as far as it can with no request taking more than its share of a turn. */
  #advance(): void {
    const [laps, position] = [this.#laps, this.#position];
    const share = RECORDS_PER_TURN / laps.length;
    const reach = Math.min(2 ** 32, ...laps.map((lap) => lap.distance(position, lap.writesIn(share))));
    const stops: number[] = [];
    for (const [i, lap] of laps.entries())
      for (let waiting = 0; lap.distance(position, waiting) <= reach; waiting++)
        stops.push(lap.distance(position, waiting) * MOST_SWEPT + i);
    for (const stop of Float64Array.from(stops).sort()) laps[stop % MOST_SWEPT].deliverNext();
    this.#position = (position + reach + 1) >>> 0;
  }
}
