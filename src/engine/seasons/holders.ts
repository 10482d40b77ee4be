/** What the engine knows of a cluster that keeps each partition on some of its nodes only. docs/copies.md has the design. */
import type { QuestionText } from "../../index/query/spread-rankings.ts";

interface SeasonAddress {
  readonly board: string;
  readonly stream: number;
}

/** What one node asks of a node that holds some of a season's partitions. */
export type HolderRequest = SeasonAddress &
  (
    | {
        readonly kind: "questions";
        readonly version: number;
        /** For long work: the holder keeps the version for the next question, and rebuilds it if it has expired. */
        readonly keep: boolean;
        readonly partitions: readonly number[];
        readonly questions: readonly QuestionText[];
      }
    /** The newest version in the ledger, and what the season is like at it. */
    | { readonly kind: "state"; readonly partitions: readonly number[] }
    | { readonly kind: "task"; readonly partition: number; readonly name: string; readonly input: unknown }
  );

export interface HolderAnswer {
  readonly partitions: readonly number[];
  readonly value: unknown;
}

export interface Holders {
  /** This node's id. */
  readonly self: string;
  readonly copies: number;
  /** The ids of the live nodes that hold partitions. */
  nodes(): string[];
  /** The ids of the nodes that serve a partition, its writer first. */
  of(boardId: number, partition: number): string[];
  holdsHere(boardId: number, partition: number): boolean;
  /** Like `holdsHere`, and also true while this node is getting ready to hold it. */
  belongsHere(boardId: number, partition: number): boolean;
  writesHere(boardId: number, partition: number): boolean;
  /**
   * Gets an answer for every one of these partitions, or refuses. A holder that fails or is slow is replaced by another
   * copy. `patient` is for long work, which waits for a slow holder.
   */
  ask(
    boardId: number,
    partitions: readonly number[],
    request: (partitions: readonly number[]) => HolderRequest,
    patient?: boolean,
  ): Promise<HolderAnswer[]>;
  /** Sends long work to one node. */
  call(nodeId: string, request: HolderRequest): Promise<unknown>;
}
