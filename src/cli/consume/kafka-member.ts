/**
 * One member of a Kafka consumer group. The client fetches a partition's next batch while the handler has this one:
 *
 *     client    fetch 1 │ fetch 2 │ wait │ fetch 3 │ wait │
 *     handler           │ record 1       │ record 2       │ record 3
 *     broker                             ▲ commit 1       ▲ commit 2
 *
 * A partition's batches are handled one after the other, and none is committed after one that failed. So everything
 * before a committed offset is done with, whoever has the partition by then.
 */
import { once } from "node:events";
import type { Consumer, EachBatchPayload, KafkaMessage } from "kafkajs";
import type { Handler, Message } from "./broker.ts";
import { readPayload } from "./payload.ts";

/** After these the client joins the group again, and reads on from the last commit. */
const REJOINING = ["REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "UNKNOWN_MEMBER_ID"];
const NO_BYTES = new Uint8Array();

export interface KafkaRecord extends Message {
  readonly partition: number;
  readonly record: KafkaMessage;
}

export class GroupMember {
  readonly #consumer: Consumer;
  readonly #topic: string;
  readonly #heartbeatMs: number;
  readonly #handle: Handler<KafkaRecord>;
  readonly #failure = new AbortController();
  /** For each partition, whether its batches so far were all handled. */
  readonly #handled = new Map<number, Promise<boolean>>();
  /** For each partition, the offset to commit next. The next batch does not wait for that. */
  readonly #uncommitted = new Map<number, string>();
  /** Commits go one at a time, so that none overtakes another. Each takes all the offsets that are waiting. */
  #committed: Promise<void> = Promise.resolve();
  #joins = 0;

  constructor(consumer: Consumer, topic: string, heartbeatMs: number, handle: Handler<KafkaRecord>) {
    this.#consumer = consumer;
    this.#topic = topic;
    this.#heartbeatMs = heartbeatMs;
    this.#handle = handle;
  }

  async run(stop: AbortSignal): Promise<void> {
    const consumer = this.#consumer;
    const { CRASH, GROUP_JOIN, END_BATCH_PROCESS } = consumer.events;
    consumer.on(CRASH, ({ payload }) => this.#failure.abort(payload.error));
    // After a rebalance another member may be further on, and a commit would take the group back.
    consumer.on(GROUP_JOIN, () => {
      this.#joins++;
      this.#uncommitted.clear();
    });
    // The client keeps back a batch that has only a transaction's marker or aborted messages. It is committed too.
    consumer.on(END_BATCH_PROCESS, ({ payload: { partition, batchSize, lastOffset } }) => {
      if (batchSize === 0) this.#enqueue(partition, [], lastOffset);
    });
    const ended = AbortSignal.any([stop, this.#failure.signal]);
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: [this.#topic], fromBeginning: true });
      await consumer.run({ autoCommit: false, eachBatch: (payload) => this.#take(payload) });
      if (!ended.aborted) await once(ended, "abort");
      this.#failure.signal.throwIfAborted();
    } finally {
      if (stop.aborted) await this.#settled();
      await consumer.disconnect();
      await this.#settled();
    }
  }

  /** The client sends no heartbeats while it waits for this, and a heartbeat is how a member hears of a rebalance. */
  async #take({ batch, heartbeat }: EachBatchPayload): Promise<void> {
    const { partition, messages } = batch;
    const records = messages.map((record) => {
      const data = record.value ?? NO_BYTES;
      return { data, payload: readPayload(data), partition, record };
    });
    let timer: NodeJS.Timeout | undefined;
    const rebalanced = new Promise((_, reject) => {
      timer = setInterval(() => heartbeat().catch(reject), this.#heartbeatMs);
    });
    await Promise.race([this.#handled.get(partition), rebalanced]).finally(() => clearInterval(timer));
    this.#enqueue(partition, records, batch.lastOffset());
  }

  #enqueue(partition: number, records: readonly KafkaRecord[], lastOffset: string): void {
    const joins = this.#joins;
    const earlier = this.#handled.get(partition) ?? true;
    const handle = async (): Promise<boolean> => {
      if (!(await earlier) || !(await this.#handle(records))) return false;
      if (joins !== this.#joins) return true;
      if (this.#uncommitted.size === 0) this.#committed = this.#committed.then(() => this.#commit());
      this.#uncommitted.set(partition, `${BigInt(lastOffset) + 1n}`);
      return true;
    };
    this.#handled.set(partition, handle());
  }

  async #settled(): Promise<void> {
    await Promise.all(this.#handled.values());
    await this.#committed;
  }

  async #commit(): Promise<void> {
    const offsets = Array.from(this.#uncommitted, ([partition, offset]) => ({ topic: this.#topic, partition, offset }));
    this.#uncommitted.clear();
    try {
      if (offsets.length > 0) await this.#consumer.commitOffsets(offsets);
    } catch (error) {
      if (!REJOINING.includes(rootOf(error).type ?? "")) this.#failure.abort(error);
    }
  }
}

/** The client wraps the broker's error, whose `type` is the protocol's name for it. */
export function rootOf(error: unknown): Error & { type?: string } {
  const { cause, errors } = error as AggregateError;
  const inner = cause ?? errors?.[0];
  return inner ? rootOf(inner) : (error as Error);
}
