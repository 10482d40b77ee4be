import { countThatFits } from "./body-size.ts";
import { RankledgerError } from "./error.ts";

/** Under load, calls gather behind this many requests, so batches grow as the server slows. */
const REQUESTS_IN_FLIGHT = 4;

interface Waiter<Item, Result> {
  readonly item: Item;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
}

type Send<Item, Result> = (items: Item[]) => Promise<Result[]>;

interface Lane<Item, Result> {
  readonly key: string;
  readonly send: Send<Item, Result>;
  readonly waiting: Waiter<Item, Result>[];
  inFlight: number;
}

/** Joins concurrent calls into one request. It uses no timer: a call that is alone leaves in the same tick. */
export class Batcher<Item, Result> {
  readonly #lanes = new Map<string, Lane<Item, Result>>();
  readonly #batchSize: number;

  constructor(batchSize: number) {
    this.#batchSize = batchSize;
  }

  /** Items with one key may share a request, so their `send` must be interchangeable. It answers in order. */
  add(key: string, item: Item, send: Send<Item, Result>): Promise<Result> {
    const lane = this.#lanes.get(key) ?? { key, send, waiting: [], inFlight: 0 };
    if (lane.waiting.length === 0) {
      this.#lanes.set(key, lane);
      queueMicrotask(() => this.#flush(lane));
    }
    return new Promise((resolve, reject) => lane.waiting.push({ item, resolve, reject }));
  }

  #flush(lane: Lane<Item, Result>): void {
    while (lane.waiting.length > 0 && lane.inFlight < REQUESTS_IN_FLIGHT) {
      lane.inFlight++;
      const count = countThatFits(Math.min(lane.waiting.length, this.#batchSize), (i) => lane.waiting[i].item);
      settle(lane.waiting.splice(0, count), lane.send).then(() => {
        lane.inFlight--;
        this.#flush(lane);
      });
    }
    if (lane.inFlight === 0 && this.#lanes.get(lane.key) === lane) this.#lanes.delete(lane.key);
  }
}

async function settle<Item, Result>(batch: Waiter<Item, Result>[], send: Send<Item, Result>): Promise<void> {
  try {
    const results = await send(batch.map(({ item }) => item));
    for (let i = 0; i < batch.length; i++) batch[i].resolve(results[i]);
  } catch (error) {
    if (batch.length > 1 && error instanceof RankledgerError && (error.status === 400 || error.status === 413)) {
      // One caller's bad item must not fail the others, so halve the batch until it stands alone.
      await settle(batch.slice(0, batch.length >> 1), send);
      await settle(batch.slice(batch.length >> 1), send);
    } else {
      for (const { reject } of batch) reject(error);
    }
  }
}
