import type { Client, Result as Outcome } from "../client/index.ts";
import type { BoardShape } from "../files/columns.ts";
import { baselineOf, EventMaker } from "../files/records.ts";
import type { Fault, Result, ResultBlock } from "../files/results.ts";
import { clearProgress, drawProgress } from "./progress.ts";
import { counted, tell } from "./terminal.ts";

/** Sends results to a season, and answers in their order. */
export interface Sender {
  readonly send: (results: readonly Result[]) => Promise<readonly Outcome[]>;
  readonly inFlight: (results: readonly Result[]) => number;
}

export interface Source {
  readonly blocks: AsyncIterable<ResultBlock>;
  /** How much has been read, from 0 to 1, if that is known. */
  readonly share: () => number | undefined;
}

/** One batch is read here while another is parsed by the server and a third is committed. */
const BATCHES_IN_FLIGHT = 3;

export function eventSender(client: Client, season: string, board: BoardShape, label: string): Sender {
  const maker = new EventMaker(board.operator, label, Date.now());
  const isUndated = (results: readonly Result[]): boolean => results.some((result) => result.time === undefined);
  return {
    // It does not await, which would keep the events alive for the collector to copy.
    send(results) {
      const body = { events: results.map((result) => maker.make(result)) };
      const query = { replay: isUndated(results) || undefined };
      return client.call("applyScores", { params: { season }, query, body }).then(outcomesOf);
    },
    // A batch that failed behind one that landed would get a later time on the rerun, and wrongly be the latest.
    inFlight: (results) => (board.operator === "latest" && isUndated(results) ? 1 : BATCHES_IN_FLIGHT),
  };
}

export function baselineSender(client: Client, season: string, name: string, effectiveAt: () => number): Sender {
  return {
    async send(results) {
      const body = { adjustments: results.map((result) => baselineOf(result, effectiveAt(), name)) };
      return outcomesOf(await client.call("adjust", { params: { season }, body }));
    },
    inFlight: () => BATCHES_IN_FLIGHT,
  };
}

function outcomesOf(answer: object): Outcome[] {
  return (answer as { results: Outcome[] }).results;
}

/** Moves a source into a season, and keeps count. The counts stay true if it stops part of the way. */
export class Import {
  /** Rows by what became of them. */
  readonly counts: Partial<Record<Outcome["status"], number>> = {};
  readonly #source: Source;
  readonly #sender: Sender;
  readonly #pending: Promise<() => void>[] = [];
  readonly #startedAt = performance.now();
  #rows = 0;
  #hasLookalikes = false;

  constructor(source: Source, sender: Sender) {
    this.#source = source;
    this.#sender = sender;
  }

  get rows(): number {
    return this.#rows;
  }

  /** Whether a row was taken for a duplicate by its content, having no event id. */
  get hasLookalikes(): boolean {
    return this.#hasLookalikes;
  }

  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  async run(): Promise<void> {
    try {
      for await (const block of this.#source.blocks) {
        await this.#settleDownTo(this.#sender.inFlight(block.results) - 1);
        this.#pending.push(this.#start(block));
      }
    } finally {
      await this.#settleDownTo(0).finally(clearProgress);
    }
  }

  /** Batches are reported in the file's order, so an answer or a failure waits as a step to be taken in its turn. */
  async #start(block: ResultBlock): Promise<() => void> {
    try {
      const outcomes = block.results.length === 0 ? [] : await this.#sender.send(block.results);
      return () => this.#report(block, outcomes);
    } catch (error) {
      return () => {
        throw error;
      };
    }
  }

  async #settleDownTo(count: number): Promise<void> {
    while (this.#pending.length > count) (await this.#pending.shift())?.();
  }

  #report({ unit, results, faults }: ResultBlock, outcomes: readonly Outcome[]): void {
    const bad: Fault[] = [...faults];
    for (const [i, outcome] of outcomes.entries()) {
      if (outcome.status === "rejected") bad.push({ place: results[i].place, message: outcome.detail });
      else this.counts[outcome.status] = (this.counts[outcome.status] ?? 0) + 1;
      if (outcome.status === "duplicate") this.#hasLookalikes ||= results[i].eventId === undefined;
    }
    for (const { place, message } of bad.sort((a, b) => a.place - b.place)) tell(`${unit} ${place}: ${message}`);
    if (bad.length > 0) this.counts.rejected = (this.counts.rejected ?? 0) + bad.length;
    this.#rows += results.length + faults.length;
    const rate = counted(Math.round(this.#rows / this.seconds), "row");
    drawProgress(`${counted(this.#rows, "row")}, ${rate} a second`, this.#source.share());
  }
}
