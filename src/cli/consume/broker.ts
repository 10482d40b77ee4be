/**
 * What the consuming loop needs from a broker.
 *
 *     Broker.consume ─ messages ─▶ Consumer ─ events ─▶ Recorder ─▶ the server
 *           ▲   ▲                    │  │
 *           │   └──── deadLetter ────┘  │   first, for each message that was refused
 *           └──────── true ─────────────┘   then: the messages may be acknowledged
 */
import type { BrokerAddress } from "./address.ts";
import type { Payload } from "./payload.ts";

export interface Message {
  readonly data: Uint8Array;
  /** What `data` holds, if the broker had time to read it while earlier messages were being recorded. */
  readonly payload?: Payload;
}

/**
 * Resolves to true once every message is in the ledger or is a dead letter, and to false if the consumer is stopping,
 * so that they must be delivered again. It never rejects.
 */
export type Handler<M> = (messages: readonly M[]) => Promise<boolean>;

export interface Broker<M extends Message = Message> {
  /** Delivers messages until `stop` aborts and every handler has ended. After it rejects, it may be called again. */
  consume(handle: Handler<M>, stop: AbortSignal): Promise<void>;
  hasHeader(message: M, name: string): boolean;
  /** Where the message is stored, for a person to find it. */
  placeOf(message: M): string;
  /** Resolves once the broker has stored the dead letter, or has said that it is too large. */
  deadLetter(message: M, body: Uint8Array, headers: Readonly<Record<string, string>>): Promise<"stored" | "too large">;
  /** How many messages the whole group has yet to acknowledge. */
  lag(): Promise<number>;
  close(): Promise<void>;
}

export interface BrokerOptions extends BrokerAddress {
  /** Consumers with the same group share the messages. */
  readonly group: string;
  readonly deadLetter?: string;
  /** How many calls of the handler may be under way. */
  readonly concurrency: number;
  /** After this much silence from a consumer, the broker gives its messages to another. */
  readonly timeoutMs: number;
  /** PEM texts. Present if TLS is required. */
  readonly tls?: { readonly ca?: string; readonly cert?: string; readonly key?: string };
}

/** A fault of the set-up that waiting will not mend. It ends the command, and leaves the messages with the broker. */
export class SetupError extends Error {}
