/**
 * A serving thread's end of the write path. The requests of one turn go to the engine as one batch.
 *
 * A sync costs as much as dozens of events. So while many requests are under way, a batch waits a moment for more of
 * them. With few, it leaves at the end of the turn.
 */
import type { Write, WriteOptions } from "../../engine/gateway.ts";
import { EventPacker } from "../../engine/write/event-batch.ts";
import { type Result, unpackOutcomes } from "../../engine/write/outcome-batch.ts";
import type { AnswerBatch, WriteBatch } from "./messages.ts";
import { WritePacker } from "./packed-writes.ts";

const FILL_MS = 2;
/** A batch waits only if this many requests were under way at once, within the last `RECENT_MS`. */
const BUSY_REQUESTS = 8;
const RECENT_MS = 100;
/** It is full with this part of those requests, or with this many events. */
const FULL_PART = 0.75;
const FULL_EVENTS = 1000;

class OpenBatch {
  readonly events = new EventPacker();
  readonly writes = new WritePacker();
  readonly options: WriteOptions[] = [];
  requests = 0;
  /** Set while it is due to leave at the end of this turn. */
  leaving = false;
  timer: NodeJS.Timeout | undefined;

  add(writes: readonly Write[], options: WriteOptions): void {
    if (!sameOptions(options, this.options.at(-1))) this.options.push(options);
    this.writes.add(writes, this.options.length - 1, this.events);
    this.requests++;
  }
}

export class WriteSender {
  readonly #post: (batch: WriteBatch) => void;
  /** By request number. */
  readonly #underWay = new Map<number, { readonly writes: number; resolve(results: Result[]): void }>();
  #open: OpenBatch | undefined;
  #nextRequest = 0;
  /** The most requests that were under way at once of late, and when. */
  #peak = 0;
  #peakAt = 0;

  constructor(post: (batch: WriteBatch) => void) {
    this.#post = post;
  }

  submit(writes: readonly Write[], options: WriteOptions): Promise<Result[]> {
    this.#open ??= new OpenBatch();
    this.#open.add(writes, options);
    const answered = this.#expect(writes.length);
    this.#schedule(this.#open);
    return answered;
  }

  take({ answered, outcomes }: AnswerBatch): void {
    const results = unpackOutcomes(outcomes);
    let at = 0;
    for (const request of answered) {
      const waiter = this.#underWay.get(request);
      if (!waiter) throw new Error(`the engine answered write ${request} twice`);
      this.#underWay.delete(request);
      waiter.resolve(results.slice(at, at + waiter.writes));
      at += waiter.writes;
    }
  }

  /** Apart from `submit`, so that what waits does not keep the events alive. */
  #expect(writes: number): Promise<Result[]> {
    return new Promise((resolve) => this.#underWay.set(this.#nextRequest++, { writes, resolve }));
  }

  #schedule(batch: OpenBatch): void {
    const now = performance.now();
    if (this.#underWay.size >= this.#peak || now - this.#peakAt > RECENT_MS) {
      this.#peak = this.#underWay.size;
      this.#peakAt = now;
    }
    if (batch.leaving) return;
    const isFull = batch.requests >= this.#peak * FULL_PART || batch.events.count >= FULL_EVENTS;
    batch.leaving = isFull || this.#peak < BUSY_REQUESTS;
    if (batch.leaving) process.nextTick(() => this.#send(batch));
    else batch.timer ??= setTimeout(() => this.#send(batch), FILL_MS);
  }

  #send(batch: OpenBatch): void {
    if (batch !== this.#open) return;
    this.#open = undefined;
    clearTimeout(batch.timer);
    this.#post({
      type: "writes",
      firstRequest: this.#nextRequest - batch.requests,
      events: batch.events.finish(),
      layout: new Int32Array(batch.writes.layout),
      targets: batch.writes.targets,
      options: JSON.stringify(batch.options),
    });
  }
}

function sameOptions(a: WriteOptions, b: WriteOptions | undefined): boolean {
  return (
    a.writer === b?.writer &&
    a.rank === b.rank &&
    a.replay === b.replay &&
    a.atomic === b.atomic &&
    a.dryRun === b.dryRun
  );
}
