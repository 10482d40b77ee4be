/**
 * What one serving thread has counted, in shared memory: it counts with plain additions, and whichever thread is
 * scraped reads everyone's.
 *
 *   | oldest write | events by outcome | visibility | for each operation: answers by code, durations | last failure |
 *
 * A histogram is a count for each bound, one for the rest, and the sum. The last failure is its time, and its text
 * padded with zeros.
 */
import { ROUTES } from "../../contract/routes.ts";
import { RECORDED_STATUSES } from "../../rules/scores/commands.ts";

export const OUTCOMES = [...RECORDED_STATUSES, "duplicate", "rejected"] as const;
export const OPERATION_NAMES: readonly string[] = [...Object.keys(ROUTES), "metrics"];
export const CODES = ["2xx", "3xx", "4xx", "5xx", "429"] as const;
export const BOUNDS_SECONDS = [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10] as const;

const HISTOGRAM_CELLS = BOUNDS_SECONDS.length + 2;
const OPERATION_CELLS = CODES.length + HISTOGRAM_CELLS;
const OLDEST_WRITE = 0;
const EVENTS = 1;
const VISIBILITY = EVENTS + OUTCOMES.length;
const OPERATIONS = VISIBILITY + HISTOGRAM_CELLS;
const FAILED_AT = OPERATIONS + OPERATION_NAMES.length * OPERATION_CELLS;
const FAILURE_BYTES = 256;
const STARTS = new Map(OPERATION_NAMES.map((name, i) => [name, OPERATIONS + i * OPERATION_CELLS]));

/** The tallies of all serving threads, and which is this thread's. */
export interface Tallies {
  readonly buffers: readonly SharedArrayBuffer[];
  readonly own: number;
}

export function tallyBuffer(): SharedArrayBuffer {
  return new SharedArrayBuffer((FAILED_AT + 1) * 8 + FAILURE_BYTES);
}

export class Tally {
  readonly #cells: Float64Array;
  readonly #failure: Buffer;

  constructor(buffer: SharedArrayBuffer) {
    this.#cells = new Float64Array(buffer);
    this.#failure = Buffer.from(buffer, (FAILED_AT + 1) * 8);
  }

  /** When the oldest unanswered write went to the engine, or 0. */
  get oldestWriteAt(): number {
    return this.#cells[OLDEST_WRITE];
  }

  set oldestWriteAt(time: number) {
    this.#cells[OLDEST_WRITE] = time;
  }

  /** Its time is 0 if there has been none. */
  get lastFailure(): { at: number; detail: string } {
    return { at: this.#cells[FAILED_AT], detail: this.#failure.toString().replaceAll("\0", "") };
  }

  noteFailure(detail: string): void {
    this.#failure.fill(0, this.#failure.write(detail));
    this.#cells[FAILED_AT] = Date.now();
  }

  countAnswer(operation: string, status: number, seconds: number): void {
    const start = STARTS.get(operation) as number;
    this.#cells[start + (status === 429 ? 4 : ((status / 100) | 0) - 2)]++;
    this.#observe(start + CODES.length, seconds, 1);
  }

  countEvents(outcome: (typeof OUTCOMES)[number], count: number): void {
    this.#cells[EVENTS + OUTCOMES.indexOf(outcome)] += count;
  }

  countVisible(seconds: number, events: number): void {
    this.#observe(VISIBILITY, seconds, events);
  }

  events(): Float64Array {
    return this.#cells.slice(EVENTS, VISIBILITY);
  }

  visibility(): Float64Array {
    return this.#cells.slice(VISIBILITY, OPERATIONS);
  }

  operation(name: string): { answers: Float64Array; durations: Float64Array } {
    const start = STARTS.get(name) as number;
    const cells = this.#cells.slice(start, start + OPERATION_CELLS);
    return { answers: cells.subarray(0, CODES.length), durations: cells.subarray(CODES.length) };
  }

  #observe(histogram: number, seconds: number, count: number): void {
    let bucket = 0;
    while (bucket < BOUNDS_SECONDS.length && seconds > BOUNDS_SECONDS[bucket]) bucket++;
    this.#cells[histogram + bucket] += count;
    this.#cells[histogram + HISTOGRAM_CELLS - 1] += seconds * count;
  }
}
