/** What one node asks of another, as JSON. */
import type { HolderRequest } from "../../engine/seasons/holders.ts";
import { EventBatch, type PackedEvents, packEvents } from "../../engine/write/event-batch.ts";
import { type PackedOutcomes, packOutcomes, unpackOutcomes } from "../../engine/write/outcome-batch.ts";
import type { DecidedShare } from "../../engine/write/spread-commit.ts";
import type { Work } from "../../engine/write/work.ts";
import type { Caller } from "../../rules/access.ts";
import { type Failure, Refusal } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { FeedPosition } from "../../store/cluster.ts";
import type { DocumentChange } from "../../store/store.ts";

export const TICKET_HEADER = "rankledger-ticket";

export interface PartitionAddress {
  readonly board: string;
  readonly stream: number;
  readonly partition: number;
}

export type PeerRequest =
  | ({ readonly type: "write"; readonly count: number; readonly work: SentWork } & PartitionAddress)
  /** Answered with a loan's number once the partition's writer stands still. */
  | ({ readonly type: "borrow" } & PartitionAddress)
  /** Like "borrow", and the answer is a `SentLoan`. */
  | ({ readonly type: "lend"; readonly work?: SentWork } & PartitionAddress)
  | { readonly type: "give back"; readonly loan: number }
  | { readonly type: "call"; readonly operation: string; readonly input: unknown; readonly caller: Caller }
  /** For the partitions that the recipient holds. A long one travels alone. */
  | { readonly type: "read" | "long read"; readonly request: HolderRequest }
  | { readonly type: "documents"; readonly changes: readonly DocumentChange[] }
  | { readonly type: "ids"; readonly count: number };

export interface PeerMessage {
  /** The sender's catalog is this new, so the recipient's must be. */
  readonly revision: number;
  readonly errands: readonly PeerRequest[];
}

export interface PeerReply {
  readonly results: readonly { readonly value?: unknown; readonly failure?: Failure }[];
  /** Once the sender has followed the commit feed to this position, it can show what was done. */
  readonly beat: FeedPosition | undefined;
}

/** A packed batch in JSON, with its columns of numbers as base64. */
type Sent<Packed> = { readonly [Key in keyof Packed]: string };

type SentWork =
  | Exclude<Work, { kind: "events" }>
  | (Omit<Extract<Work, { kind: "events" }>, "items"> & { readonly items: Sent<PackedEvents> });

export interface SentLoan {
  readonly loan: number;
  /** A `DecidedShare` as JSON, with its bytes in base64. */
  readonly share?: string;
}

export const OTHER_VERSION: Refusal = new Refusal(
  "unavailable",
  "the node that writes this runs another version of rankledger; try again once every node is upgraded",
);

export function encodeWork(work: Work): SentWork {
  if (work.kind !== "events") return work;
  const packed = packEvents(work.items);
  return { ...work, items: { ...packed, numbers: textOf(packed.numbers), extras: textOf(packed.extras) } };
}

export function decodeWork(work: SentWork): Work {
  if (work.kind !== "events") return work;
  const { items } = work;
  const batch = new EventBatch({ ...items, numbers: floatsOf(items.numbers), extras: floatsOf(items.extras) });
  return { ...work, items: batch.all() };
}

export function encodeOutcomes(outcomes: Outcome[]): Sent<PackedOutcomes> {
  const { numbers, texts } = packOutcomes([outcomes]);
  return { numbers: textOf(numbers), texts };
}

/** A node of 0.1.0 does nothing with a request of a type that it does not know, and answers with no value. */
export function decodeOutcomes(value: unknown): Outcome[] {
  if (value === undefined) throw OTHER_VERSION;
  const { numbers, texts } = value as Sent<PackedOutcomes>;
  return unpackOutcomes({ numbers: floatsOf(numbers), texts })[0] as Outcome[];
}

export function encodeShare(share: DecidedShare): string {
  return JSON.stringify({ ...share, outcomes: encodeOutcomes(share.outcomes) }, function (key, value) {
    // By now a Buffer has been turned into a list, so the original is looked up.
    return this[key] instanceof Uint8Array ? { base64: Buffer.from(this[key]).toString("base64") } : value;
  });
}

export function decodeShare(text: string): DecidedShare {
  const share = JSON.parse(text, (_, value) =>
    value?.base64 === undefined ? value : Buffer.from(value.base64, "base64"),
  );
  return { ...share, outcomes: decodeOutcomes(share.outcomes) };
}

function textOf(floats: Float64Array): string {
  return Buffer.from(floats.buffer, floats.byteOffset, floats.byteLength).toString("base64");
}

/** It copies the bytes, since floats must start at a multiple of 8. */
function floatsOf(text: string): Float64Array {
  return new Float64Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}
