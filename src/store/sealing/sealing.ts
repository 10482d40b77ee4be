import type { SealedBytes } from "./progress.ts";

export interface SealBounds {
  /** Rows that were committed by this time are sealed, in full blocks. */
  readonly committedBy: number;
  /** The last rows of a stream are sealed too if it has had no commit since this time. */
  readonly quietSince: number;
}

export interface SealingReport extends SealedBytes {
  /** Rows that this process knows to be waiting, young ones too. */
  readonly waitingBytes: number;
  /** Nothing is sealed while a node of release 0.1.0 may be in the cluster. */
  readonly held: boolean;
}

/** Makes old rows small. No method of `Ledger` answers differently for it. */
export interface Sealing {
  /** The streams with rows that are not sealed, as far as this process has appended or found them. */
  waitingStreams(): number[];
  /** Looks for waiting rows in the next `limit` streams. Gives the stream to go on after, or undefined at the end. */
  findWaiting(after: number, limit: number): Promise<number | undefined>;
  /** `pause` is awaited after each block. */
  seal(streams: readonly number[], bounds: SealBounds, pause?: () => Promise<void>): Promise<void>;
  report(): Promise<SealingReport>;
  /** What the blocks and the waiting rows of these streams take together. */
  storedBytes(streams: readonly number[]): Promise<number>;
}
