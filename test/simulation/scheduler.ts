// Simulated time. One task runs at a time, and its promises settle before the next starts, so whatever sets a timer
// belongs to the process whose task is running. Processes reach each other only through tasks.
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

const realSetImmediate = setImmediate;
/** Node settles promises between two immediates, so many can share one turn of its loop. */
const TASKS_PER_TURN = 200;
const IMMEDIATE_MS = 0.02;

export class Process {
  alive = true;
  pausedUntil = 0;
  skewMs = 0;
  /** Time that it seems to have spent computing, so that long loops give way. */
  busyMs = 0;
}

type Task = { at: number; owner: Process; run?: () => void };

export class Scheduler {
  /** Milliseconds since the run began. It never jumps. */
  now = 0;
  /** What the wall clock showed then, plus its jumps. */
  epoch: number;
  /** Everything that is not a node: clients, the database, the network. */
  readonly outside = new Process();
  current = this.outside;
  /** A digest of when each task ran. */
  rhythm = 0;
  /** The next task is the last. */
  readonly #tasks: Task[] = [];
  #stopped = false;

  constructor(epoch: number) {
    this.epoch = epoch;
  }

  clock(process = this.outside) {
    return Math.floor(this.epoch + this.now + process.skewMs);
  }

  after(milliseconds: number, owner: Process, run: () => void) {
    return this.#insert({ at: this.now + milliseconds, owner, run });
  }

  sleep(milliseconds: number) {
    return new Promise<void>((resolve) => this.after(milliseconds, this.current, resolve));
  }

  /** Runs tasks until `stop`. */
  async run() {
    const step = () => this.#step();
    while (!this.#stopped) {
      for (let i = 0; i < TASKS_PER_TURN; i++) realSetImmediate(step);
      await new Promise(realSetImmediate);
    }
  }

  stop() {
    this.#stopped = true;
  }

  #step() {
    const task = this.#stopped ? undefined : this.#tasks.pop();
    if (!task?.run || !task.owner.alive) return;
    this.now = task.at;
    if (task.owner.pausedUntil > task.at) return void this.#insert(Object.assign(task, { at: task.owner.pausedUntil }));
    this.rhythm = (Math.imul(this.rhythm, 31) + task.at * 1000) | 0;
    this.current = task.owner;
    task.run();
  }

  #insert(task: Task) {
    const tasks = this.#tasks;
    let place = tasks.length;
    for (; place > 0 && tasks[place - 1].at <= task.at; place--) tasks[place] = tasks[place - 1];
    tasks[place] = task;
    return task;
  }
}

/** Puts every timer and clock of this Node process on the scheduler. */
export function takeOverTime(scheduler: Scheduler, next) {
  const setTimeout = (run, milliseconds) => scheduler.after(Math.max(1, milliseconds), scheduler.current, run);
  const clearTimeout = (task?: Task) => task && Object.assign(task, { run: undefined });
  const setImmediate = (run) => scheduler.after(IMMEDIATE_MS, scheduler.current, run);
  Object.assign(globalThis, { setTimeout, clearTimeout, setImmediate });

  // One listener a signal: adding and removing one for each sleep would cost more than the chores do.
  const sleepers = new WeakMap<AbortSignal, Set<(reason) => void>>();
  const sleepersOn = (signal: AbortSignal) => {
    if (!sleepers.has(signal)) {
      sleepers.set(signal, new Set());
      signal.addEventListener("abort", () => {
        for (const reject of sleepers.get(signal)!) reject(signal.reason);
      });
    }
    return sleepers.get(signal)!;
  };
  Object.assign(timers, {
    setImmediate: () => new Promise(setImmediate),
    setTimeout: (milliseconds, value, { signal }: any = {}) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        const waiting = signal && sleepersOn(signal).add(reject);
        setTimeout(() => {
          waiting?.delete(reject);
          resolve(value);
        }, milliseconds);
      }),
  });
  syncBuiltinESMExports();

  Date.now = () => scheduler.clock(scheduler.current);
  performance.now = () => {
    if (next(6) === 0) scheduler.current.busyMs += 5;
    return scheduler.now + scheduler.current.busyMs;
  };
  performance.eventLoopUtilization = () => ({ idle: 0, active: 0, utilization: 0 });
  process.availableMemory = () => 2 ** 33;
}
