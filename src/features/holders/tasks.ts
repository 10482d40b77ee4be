/** Work that needs a partition's index, and so runs on a node that holds it. Without `--copies`, that is this node. */
import type { Board, Engine, Hold, Season } from "../../engine/index.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";

/** Where a task runs. The season has the partition, and all that the ledger had when the task was sent. */
export interface Holder {
  readonly engine: Engine;
  readonly season: Season;
  readonly partition: number;
}

/** A season as the sender of a task names it. */
export interface SeasonAddress {
  readonly board: Board;
  readonly entry: SeasonEntry;
}

type Work<Input, Result> = (holder: Holder, input: Input) => Result | Promise<Result>;

const TASKS = new Map<string, Work<never, unknown>>();

/** Declares a task, and gives the function that sends it. Its input and result may go through JSON, and it may run twice. */
export function partitionTask<Input, Result>(
  name: string,
  work: Work<Input, Result>,
): (season: SeasonAddress, partition: number, input: Input) => Promise<Result> {
  TASKS.set(name, work);
  return ({ board, entry }, partition, input) => board.context.spread.run(board, entry, partition, name, input);
}

/** Lets an engine run every task that has been declared. */
export function defineTasks(engine: Engine): void {
  for (const [name, work] of TASKS)
    engine.context.spread.define(name, async (season, partition, input: never) =>
      work({ engine, season, partition }, input),
    );
}

/** The partition at a version, which the holder keeps for the next task, and releases by itself. */
export function keptAt({ engine, season, partition }: Holder, version: number): Promise<Hold> {
  return engine.holderService.keep(season, partition, version);
}

export function everyPartition<T>({ rules }: SeasonEntry, run: (partition: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: rules.partitions }, (_, partition) => run(partition)));
}
