/** How the main thread starts and stops the others, and how they talk back. */
import { once } from "node:events";
import { getHeapStatistics } from "node:v8";
import { parentPort, type ResourceLimits, type TransferListItem, Worker } from "node:worker_threads";
import type { Log } from "../engine/log.ts";

type Report =
  | { readonly type: "log"; readonly level: keyof Log; readonly facts: object; readonly message: string }
  | { readonly type: "started"; readonly value: unknown }
  | { readonly type: "refused"; readonly message: string };

export interface Thread<T> {
  /** What the thread's work gave once it had started. */
  readonly value: T;
  /** Lets it finish what it is doing, and waits for it to end. */
  stop(): Promise<void>;
}

export interface Supervision {
  readonly log: Log;
  /** A thread ended that nobody had asked to. */
  crashed(error: unknown): void;
  /** The threads' Node flags. By default, those of the process. */
  readonly execArgv?: string[];
}

/**
 * The most that each kind of thread has for its young generation. On the engine's, a batch's objects live for a whole
 * commit, and die young only if there is room for several batches. A serving thread keeps little past one turn.
 */
export const YOUNG_MB = { engine: 96, http: 24 } as const;
/** One collection can promote a third of the young generation, which must fit in what the memory guard keeps free. */
const YOUNG_SHARE_OF_HEAP = 1 / 16;

export function startThread<T>(
  file: URL,
  workerData: unknown,
  transferList: TransferListItem[],
  { log, crashed, execArgv }: Supervision,
  { maxYoungGenerationSizeMb = YOUNG_MB.engine, ...limits }: ResourceLimits = {},
): Promise<Thread<T>> {
  const heapMb = getHeapStatistics().heap_size_limit / 2 ** 20;
  const youngMb = Math.min(maxYoungGenerationSizeMb, heapMb * YOUNG_SHARE_OF_HEAP);
  const worker = new Worker(file, {
    workerData,
    transferList,
    execArgv,
    resourceLimits: { maxYoungGenerationSizeMb: Math.ceil(youngMb / 3) * 3, ...limits },
  });
  return new Promise((resolve, reject) => {
    let onEnd = reject;
    const stop = async (): Promise<void> => {
      onEnd = () => {};
      worker.postMessage("stop");
      if (worker.threadId >= 0) await once(worker, "exit");
    };
    worker.on("error", (error) => onEnd(error));
    worker.on("exit", (code) => onEnd(new Error(`a thread ended with code ${code}`)));
    worker.on("message", (report: Report) => {
      if (report.type === "log") log[report.level](report.facts, report.message);
      else if (report.type === "refused") reject(new Error(report.message));
      else {
        onEnd = crashed;
        resolve({ value: report.value as T, stop });
      }
    });
  });
}

/** The body of a thread. `start` gives what to tell the main thread, and how to stop. */
export async function runThread(
  start: (log: Log) => Promise<{ value?: unknown; stop(): Promise<void> }>,
): Promise<void> {
  const report = (message: Report): void => parentPort?.postMessage(message);
  const level =
    (name: keyof Log): Log["info"] =>
    (facts, message) =>
      report({ type: "log", level: name, facts, message });
  try {
    const { value, stop } = await start({ info: level("info"), warn: level("warn"), error: level("error") });
    parentPort?.once("message", () => stop().then(() => process.exit(0)));
    report({ type: "started", value });
  } catch (error) {
    report({ type: "refused", message: (error as Error).message });
    process.exit(1);
  }
}
