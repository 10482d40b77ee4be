/** NATS JetStream: a durable pull consumer that the group shares, with an acknowledgement for each message. */
import { setTimeout } from "node:timers/promises";
import {
  AckPolicy,
  type Consumer,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  type JsMsg,
  jetstreamManager,
  RetentionPolicy,
} from "@nats-io/jetstream";
import {
  connect,
  credsAuthenticator,
  headers,
  millis,
  type NatsConnection,
  nanos,
  nkeyAuthenticator,
} from "@nats-io/transport-node";
import { type Broker, type BrokerOptions, type Handler, SetupError } from "./broker.ts";
import { HeldMessages } from "./nats-held.ts";

const PULL_MESSAGES = 2000;
const FIRST_PULL_MESSAGES = 100;
const PULL_BYTES = 4 * 1024 * 1024;
const PULL_EXPIRES_MS = 5000;
/** For the whole group. The server's default of 1,000 would not fill one request. */
const MAX_ACK_PENDING = 200_000;
const PING_MS = 10_000;
const FLUSH_TIMEOUT_MS = 2000;
/** What the client adds to a dead letter's own headers, at most. */
const HEADER_ROOM = 1024;
const MESSAGE_EXCEEDS_MAXIMUM = 10054;

export interface NatsOptions extends BrokerOptions {
  readonly subject?: string;
  /** The contents of a credentials file, or of an NKey seed's. */
  readonly creds?: string;
  readonly nkey?: string;
}

export async function openNats(options: NatsOptions): Promise<Broker<JsMsg>> {
  const { servers, user, password, tls, creds, nkey } = options;
  const connection = await connect({
    name: "rankledger",
    servers: [...servers],
    ...(password === undefined ? { token: user } : { user, pass: password }),
    authenticator: [
      ...(creds ? [credsAuthenticator(Buffer.from(creds))] : []),
      ...(nkey ? [nkeyAuthenticator(Buffer.from(nkey.trim()))] : []),
    ],
    ...(tls && { tls }),
    maxReconnectAttempts: -1,
    reconnectTimeWait: 500,
    pingInterval: PING_MS,
  });
  const broker = new NatsBroker(connection, await jetstreamManager(connection), options);
  await broker.prepare();
  return broker;
}

class NatsBroker implements Broker<JsMsg> {
  readonly #connection: NatsConnection;
  readonly #manager: JetStreamManager;
  readonly #options: NatsOptions;
  readonly #deadSubject: string;

  constructor(connection: NatsConnection, manager: JetStreamManager, options: NatsOptions) {
    this.#connection = connection;
    this.#manager = manager;
    this.#options = options;
    this.#deadSubject = options.deadLetter ?? `rankledger.dead.${options.source}`;
  }

  /** Makes the durable consumer and the stream of dead letters if they are missing, and checks them if not. */
  async prepare(): Promise<Consumer> {
    const { source, group, subject, timeoutMs } = this.#options;
    const { consumers } = this.#manager;
    const info = await consumers.info(source, group).catch((error) => {
      if (hasCode(error, JetStreamApiCodes.StreamNotFound)) throw new SetupError(`there is no stream named ${source}`);
      if (!hasCode(error, JetStreamApiCodes.ConsumerNotFound)) throw error;
      return consumers.add(source, {
        durable_name: group,
        filter_subject: subject,
        ack_policy: AckPolicy.Explicit,
        ack_wait: nanos(timeoutMs),
        max_ack_pending: MAX_ACK_PENDING,
      });
    });
    const { config } = info;
    const needs = {
      "be a pull consumer": !config.deliver_subject,
      "have explicit acknowledgements": config.ack_policy === AckPolicy.Explicit,
      "have no limit on deliveries": (config.max_deliver ?? -1) < 1,
      "deliver whole messages": !config.headers_only,
      "have the filter that --subject gives": subject === undefined || config.filter_subject === subject,
    };
    const [unmet] = Object.entries(needs).find(([, isMet]) => !isMet) ?? [];
    if (unmet) throw new SetupError(`the consumer ${group} of ${source} must ${unmet}; change it, or --group`);
    await this.#prepareDeadLetters();
    return this.#manager.jetstream().consumers.getConsumerFromInfo(info);
  }

  async #prepareDeadLetters(): Promise<void> {
    const { streams } = this.#manager;
    const { source } = this.#options;
    const subject = this.#deadSubject;
    if (/[\s*>]/.test(subject)) throw new SetupError("--dead-letter must be a subject with no wildcard");
    const [stream] = await streams.list(subject).next();
    if (!stream) {
      const { config } = await streams.info(source);
      await streams.add({ name: `${source}_DEAD`, subjects: [subject], num_replicas: config.num_replicas });
    } else if (stream.config.name === source) {
      throw new SetupError(`dead letters on ${subject} would go back into ${source}; give another --dead-letter`);
    } else if (stream.config.retention === RetentionPolicy.Interest) {
      throw new SetupError(`${stream.config.name} has interest retention, so it may drop dead letters at once`);
    }
  }

  async consume(handle: Handler<JsMsg>, stop: AbortSignal): Promise<void> {
    try {
      await this.#pull(await this.prepare(), handle, stop);
    } catch (error) {
      if (!this.#connection.isClosed()) throw error;
      // The client reconnects for ever, unless the server refuses its credentials.
      throw new SetupError(
        `NATS closed the connection: ${((await this.#connection.closed()) ?? (error as Error)).message}`,
      );
    }
  }

  async #pull(consumer: Consumer, handle: Handler<JsMsg>, stop: AbortSignal): Promise<void> {
    const { config } = await consumer.info(true);
    const held = new HeldMessages(handle, this.#options.concurrency, millis(config.ack_wait as number));
    const most = Math.min(PULL_MESSAGES, config.max_batch || Infinity);
    const expires = Math.min(PULL_EXPIRES_MS, millis(config.max_expires || Infinity));
    try {
      for (let count = Math.min(FIRST_PULL_MESSAGES, most); !stop.aborted; await held.room(count)) {
        const pull = await consumer.fetch({ max_messages: count, expires });
        const end = (): void => pull.stop();
        stop.addEventListener("abort", end);
        let largest = 0;
        try {
          for await (const message of pull) {
            largest = Math.max(largest, message.data.length);
            held.add(message);
          }
        } finally {
          stop.removeEventListener("abort", end);
        }
        // The client limits a pull by count or by size, and not by both.
        if (largest > 0) count = Math.min(most, Math.ceil(PULL_BYTES / largest));
      }
    } finally {
      await held.finish();
    }
  }

  hasHeader(message: JsMsg, name: string): boolean {
    return message.headers?.has(name) === true;
  }

  placeOf({ info }: JsMsg): string {
    return `${info.stream}/${info.streamSequence}`;
  }

  async deadLetter(message: JsMsg, body: Uint8Array, fields: Record<string, string>): Promise<"stored" | "too large"> {
    const all = { ...fields, "rankledger-subject": message.subject };
    const size = body.length + Buffer.byteLength(JSON.stringify(all)) + HEADER_ROOM;
    if (size > (this.#connection.info?.max_payload ?? Infinity)) return "too large";
    const sent = headers();
    for (const [name, value] of Object.entries(all)) sent.set(name, value);
    // The id lets the stream drop a second copy. It has the time, since a stream that is made again counts from 1.
    const msgID = `${this.#options.group}/${this.placeOf(message)}/${message.timestampNanos}`;
    try {
      await this.#manager.jetstream().publish(this.#deadSubject, body, { headers: sent, msgID });
      return "stored";
    } catch (error) {
      if (hasCode(error, MESSAGE_EXCEEDS_MAXIMUM)) return "too large";
      await this.#prepareDeadLetters();
      throw error;
    }
  }

  async lag(): Promise<number> {
    const info = await this.#manager.consumers.info(this.#options.source, this.#options.group);
    return info.num_pending + info.num_ack_pending;
  }

  async close(): Promise<void> {
    // The last acknowledgements may not have left yet. If they never do, their messages come again.
    await Promise.race([this.#connection.flush().catch(() => {}), setTimeout(FLUSH_TIMEOUT_MS, 0, { ref: false })]);
    await this.#connection.close();
  }
}

function hasCode(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}
