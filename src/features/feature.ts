import type { Answer, Answering, Input } from "../contract/operations.ts";
import type { Engine } from "../engine/index.ts";
import type { Caller } from "../rules/access.ts";
import type { Rejection } from "../rules/refusal.ts";
import type { Placement } from "./placement.ts";

/** The input has been validated, and the caller's role and the board in the path have been checked. */
export type Handlers = {
  readonly [N in Answering<"json">]?: (input: Input<N>, caller: Caller) => Promise<Answer<N> | Rejection>;
} & {
  /** A stream takes what it holds inside the generator and frees it in `finally`, which runs if the client leaves. */
  readonly [N in Answering<"lines">]?: (input: Input<N>, caller: Caller) => AsyncIterable<string | Uint8Array>;
} & {
  /** Outside the contract: the engine's part of /metrics. */
  readonly metrics?: () => Promise<unknown>;
  /** Outside the contract: what one node asks of another through `Peers`. */
  readonly checkCopy?: (input: never) => Promise<unknown>;
  readonly memoryInUse?: () => Promise<unknown>;
};

/** Background work. It runs again this long after it ends, and a failure is logged and tried again. */
export interface Chore {
  readonly name: string;
  readonly everyMs: number;
  run(): Promise<void> | void;
}

/** One part of the product on the engine's thread: the operations that it answers, and what it does unasked. */
export interface Feature {
  readonly handlers?: Handlers;
  readonly chores?: readonly Chore[];
  /** Runs before the node says that it is ready. A failure is logged, so a chore should do the same work. */
  start?(): Promise<void>;
  /** When the node stops: waits for work that runs outside any request or chore. */
  finish?(): Promise<void>;
}

export interface ServiceOptions {
  /** Lets webhooks go to loopback and private addresses. */
  readonly allowPrivateWebhooks: boolean;
  /** The memory to stay within, if that is less than the machine or the container has. */
  readonly memoryBytes?: number;
}

export interface Parts {
  readonly engine: Engine;
  readonly placement: Placement;
  readonly options: ServiceOptions;
  /** Aborts when the node begins to stop. Long work should end at its next safe point. */
  readonly stopping: AbortSignal;
}
