/** Kafka: the connections, the topic of dead letters, and the lag. */
import { decompress as decompressZstd } from "fzstd";
import kafkajs, { type Admin, type Producer, type SASLOptions } from "kafkajs";
import snappy from "kafkajs-snappy";
import lz4 from "lz4js";
import pLimit from "p-limit";
import { type Broker, type BrokerOptions, type Handler, SetupError } from "./broker.ts";
import { GroupMember, type KafkaRecord, rootOf } from "./kafka-member.ts";

const { CompressionCodecs, CompressionTypes, Kafka, Partitioners, logLevel } = kafkajs;

/** A stop waits for the fetch that is under way. */
const FETCH_WAIT_MS = 500;
const CONNECT_TIMEOUT_MS = 10_000;
/** The client's own retries are few, since the consuming loop logs, counts and repeats a failure. */
const RETRY = { retries: 2, restartOnFailure: async () => false };
const SETUP_ERRORS = /AUTHORIZATION_FAILED|SASL|INVALID_SESSION_TIMEOUT|INCONSISTENT_GROUP_PROTOCOL/;
const HEARTBEATS_PER_TIMEOUT = 5;

// The client has only gzip built in.
const decoding = (decompress: (bytes: Uint8Array) => Uint8Array) => () => ({
  decompress: async (bytes: Uint8Array) => Buffer.from(decompress(bytes)),
});
CompressionCodecs[CompressionTypes.Snappy] = snappy;
CompressionCodecs[CompressionTypes.LZ4] = decoding(lz4.decompress);
CompressionCodecs[CompressionTypes.ZSTD] = decoding(decompressZstd);

export interface KafkaOptions extends BrokerOptions {
  readonly sasl?: "plain" | "scram-sha-256" | "scram-sha-512";
}

export async function openKafka(options: KafkaOptions): Promise<Broker<KafkaRecord>> {
  const broker = new KafkaBroker(options);
  await broker.prepare();
  return broker;
}

class KafkaBroker implements Broker<KafkaRecord> {
  readonly #options: KafkaOptions;
  readonly #deadTopic: string;
  readonly #kafka: InstanceType<typeof Kafka>;
  readonly #admin: Admin;
  readonly #producer: Producer;

  constructor(options: KafkaOptions) {
    const { servers, source, deadLetter, tls, user, password = "", sasl = "plain" } = options;
    this.#options = options;
    this.#deadTopic = deadLetter ?? `${source}.dead`;
    this.#kafka = new Kafka({
      clientId: "rankledger",
      brokers: [...servers],
      ssl: tls,
      sasl: user ? ({ mechanism: sasl, username: user, password } as SASLOptions) : undefined,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      retry: RETRY,
      logLevel: logLevel.NOTHING,
    });
    this.#admin = this.#kafka.admin();
    this.#producer = this.#kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  }

  /** Checks the topic, and makes the topic of dead letters if it is missing. */
  async prepare(): Promise<void> {
    const { source } = this.#options;
    if (this.#deadTopic === source) throw new SetupError("--dead-letter must not be the topic that is consumed");
    await this.#admin.connect();
    if (!(await this.#exists(source))) throw new SetupError(`there is no topic named ${source}`);
    if (!(await this.#exists(this.#deadTopic))) {
      const topics = [{ topic: this.#deadTopic, configEntries: [{ name: "retention.ms", value: "-1" }] }];
      await this.#admin.createTopics({ topics, waitForLeaders: false }).catch((error) => {
        throw new SetupError(`cannot create the topic ${this.#deadTopic}: ${rootOf(error).message}`);
      });
    }
    await this.#producer.connect();
  }

  #exists(topic: string): Promise<boolean> {
    return this.#admin.fetchTopicMetadata({ topics: [topic] }).then(
      () => true,
      (error) => (rootOf(error).type === "UNKNOWN_TOPIC_OR_PARTITION" ? false : Promise.reject(error)),
    );
  }

  async consume(handle: Handler<KafkaRecord>, stop: AbortSignal): Promise<void> {
    const { source, group, concurrency, timeoutMs } = this.#options;
    const heartbeatMs = timeoutMs / HEARTBEATS_PER_TIMEOUT;
    const consumer = this.#kafka.consumer({
      groupId: group,
      sessionTimeout: timeoutMs,
      heartbeatInterval: heartbeatMs,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      allowAutoTopicCreation: false,
      retry: RETRY,
    });
    const limit = pLimit(concurrency);
    try {
      await new GroupMember(consumer, source, heartbeatMs, (records) => limit(handle, records)).run(stop);
    } catch (error) {
      const { type, name, message } = rootOf(error);
      throw SETUP_ERRORS.test(type ?? name) ? new SetupError(`Kafka refused: ${message}`) : new Error(message);
    }
  }

  hasHeader({ record }: KafkaRecord, name: string): boolean {
    return record.headers?.[name] !== undefined;
  }

  placeOf({ partition, record }: KafkaRecord): string {
    return `${this.#options.source}/${partition}/${record.offset}`;
  }

  async deadLetter(
    { record }: KafkaRecord,
    body: Uint8Array,
    headers: Record<string, string>,
  ): Promise<"stored" | "too large"> {
    const letter = { key: body.length > 0 ? record.key : null, value: Buffer.from(body), headers };
    try {
      await this.#producer.send({ topic: this.#deadTopic, acks: -1, messages: [letter] });
      return "stored";
    } catch (error) {
      if (rootOf(error).type === "MESSAGE_TOO_LARGE") return "too large";
      throw error;
    }
  }

  async lag(): Promise<number> {
    const { source, group } = this.#options;
    // This goes first, since only it makes the client look up a broker that has moved.
    const ends = await this.#admin.fetchTopicOffsets(source);
    const [{ partitions }] = await this.#admin.fetchOffsets({ groupId: group, topics: [source] });
    const committed = new Map(partitions.map(({ partition, offset }) => [partition, Number(offset)]));
    let lag = 0;
    for (const { partition, low, high } of ends) {
      lag += Math.max(0, Number(high) - Math.max(Number(low), committed.get(partition) ?? 0));
    }
    return lag;
  }

  async close(): Promise<void> {
    await Promise.all([this.#admin.disconnect(), this.#producer.disconnect()]);
  }
}
