/** What passes between a thread that serves requests and the engine's thread. */
import type { MessagePort } from "node:worker_threads";
import type { UpdateBatch } from "../../engine/publish/notices.ts";
import type { AskHolders } from "../../engine/publish/spread-reads.ts";
import type { PackedEvents } from "../../engine/write/event-batch.ts";
import type { PackedOutcomes } from "../../engine/write/outcome-batch.ts";
import type { Caller } from "../../rules/access.ts";
import type { Failure } from "../../rules/refusal.ts";

/** One thread's ends of its ports to the engine. */
export interface Channel {
  /** Questions, answers and updates. They share it, so an answer never overtakes the version that it speaks of. */
  readonly port: MessagePort;
  /** New slabs. A reader may need one in the middle of a read, when it must not take in an update. */
  readonly slabPort: MessagePort;
  /** One cell: the sequence of the last batch of updates taken in. */
  readonly acknowledged: BigInt64Array;
}

/** The write requests of one turn, numbered in order. packed-writes.ts draws the layout. */
export interface WriteBatch {
  readonly type: "writes";
  readonly firstRequest: number;
  readonly events: PackedEvents;
  readonly layout: Int32Array;
  readonly targets: string;
  /** JSON: the list of options that the layout points into. */
  readonly options: string;
}

/** The requests that ended together, and the results of all their writes, in order. */
export interface AnswerBatch {
  readonly answered: readonly number[];
  readonly outcomes: PackedOutcomes;
}

export type Question =
  | { readonly type: "call" | "stream"; readonly operation: string; readonly input: unknown; readonly caller: Caller }
  | { readonly type: "next" | "cancel"; readonly stream: number }
  | { readonly type: "open"; readonly target: string; readonly publicOnly: boolean; readonly minVersion: number }
  | { readonly type: "blocks"; readonly stream: number; readonly build: number; readonly keys: readonly number[] }
  | { readonly type: "holders"; readonly asked: Parameters<AskHolders> }
  | { readonly type: "touch"; readonly stream: number };

export type NumberedQuestion = Question & { readonly id: number };

export type EngineMessage =
  UpdateBatch | AnswerBatch | { readonly id: number; readonly value?: unknown; readonly failure?: Failure };
