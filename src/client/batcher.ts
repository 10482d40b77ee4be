import { countThatFits } from "./body-size.ts";
import { RankledgerError } from "./error.ts";

/** Further calls queue once this many requests are in flight, so batches grow as the server slows. */
const REQUESTS_IN_FLIGHT = 4;

interface PendingCall<Item, Result> {
  readonly item: Item;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
}

type SendBatch<Item, Result> = (items: Item[]) => Promise<Result[]>;

interface BatchQueue<Item, Result> {
  readonly key: string;
  readonly send: SendBatch<Item, Result>;
  readonly waiting: PendingCall<Item, Result>[];
  inFlight: number;
}

/** Joins concurrent calls into one request. It uses no timer: a call that is alone leaves in the same tick. */
export class Batcher<Item, Result> {
  readonly #queues = new Map<string, BatchQueue<Item, Result>>();
  readonly #batchSize: number;

  constructor(batchSize: number) {
    this.#batchSize = batchSize;
  }

  /**
   * Queues an item. Items with one key may share a request, so their `send` must be interchangeable and answer in
   * order.
   */
  add(key: string, item: Item, send: SendBatch<Item, Result>): Promise<Result> {
    const queue = this.#queues.get(key) ?? { key, send, waiting: [], inFlight: 0 };
    if (queue.waiting.length === 0) {
      this.#queues.set(key, queue);
      queueMicrotask(() => this.#flush(queue));
    }
    return new Promise((resolve, reject) => queue.waiting.push({ item, resolve, reject }));
  }

  #flush(queue: BatchQueue<Item, Result>): void {
    while (queue.waiting.length > 0 && queue.inFlight < REQUESTS_IN_FLIGHT) {
      queue.inFlight++;
      const count = countThatFits(Math.min(queue.waiting.length, this.#batchSize), (i) => queue.waiting[i].item);
      settle(queue.waiting.splice(0, count), queue.send).then(() => {
        queue.inFlight--;
        this.#flush(queue);
      });
    }
    if (queue.inFlight === 0 && this.#queues.get(queue.key) === queue) this.#queues.delete(queue.key);
  }
}

async function settle<Item, Result>(batch: PendingCall<Item, Result>[], send: SendBatch<Item, Result>): Promise<void> {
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
