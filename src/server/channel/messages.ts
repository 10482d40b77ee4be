/** What passes between a thread that serves requests and the engine's thread. */
import type { MessagePort } from "node:worker_threads";
import type { WriteOptions } from "../../engine/gateway.ts";
import type { UpdateBatch } from "../../engine/publish/notices.ts";
import type { Caller } from "../../rules/access.ts";
import type { Failure } from "../../rules/refusal.ts";
import type { PackedWrites } from "./packing.ts";

/** One thread's ends of its lines to the engine. */
export interface Channel {
  /** Questions, answers and bulletins. They share it, so an answer never overtakes the version that it speaks of. */
  readonly port: MessagePort;
  /** New slabs. A reader may need one in the middle of a read, when it must not take in a bulletin. */
  readonly slabPort: MessagePort;
  readonly parkingPort: MessagePort;
  /** One cell: the sequence of the last bulletin taken in. */
  readonly acknowledged: BigInt64Array;
}

export interface Submission {
  readonly type: "submit";
  readonly events: number;
  readonly boards: number;
  /** Undefined if they are parked. */
  readonly writes: PackedWrites | undefined;
  readonly options: WriteOptions;
}

export type Question =
  | Submission
  | { readonly type: "call" | "stream"; readonly operation: string; readonly input: unknown; readonly caller: Caller }
  | { readonly type: "next" | "cancel"; readonly stream: number }
  | { readonly type: "open"; readonly target: string; readonly publicOnly: boolean; readonly minVersion: number }
  | { readonly type: "touch"; readonly stream: number };

export type NumberedQuestion = Question & { readonly id: number };

export type EngineMessage = UpdateBatch | { readonly id: number; readonly value?: unknown; readonly failure?: Failure };
