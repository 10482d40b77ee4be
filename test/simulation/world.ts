// All that one seed decides and shares: time, chance, the database, the network, the machines, and the trace.
import { random } from "../support/naive.ts";
import { ClusterTables } from "./cluster.ts";
import { Disk } from "./database.ts";
import { Life } from "./life.ts";
import { Network } from "./network.ts";
import { Scheduler, takeOverTime } from "./scheduler.ts";

/** Daily seasons end here, a few seconds into a run. */
const MIDNIGHT = Date.parse("2027-03-11T00:00:00Z");

export type Machine = { name: string; role: "writer" | "reader"; databaseCutUntil: number; life: Life };

/** Every fourth seed runs its cluster with `--copies`. */
export const hasCopies = (seed: number) => seed % 4 === 3;

export class World {
  readonly next: (bound: number) => number;
  readonly scheduler: Scheduler;
  readonly disk = new Disk();
  readonly tables = new ClusterTables();
  readonly network: Network;
  readonly machines: Machine[] = [];
  /** Otherwise it is one node that has its database to itself. */
  readonly clustered: boolean;
  /** How many nodes hold each partition, if not all. */
  readonly copies: number | undefined;
  /** No node's clock is ever further from the database's. */
  readonly maxSkewMs: number;
  readonly trace: string[] = [];
  /** How often each thing happened. */
  readonly counts = new Map<string, number>();
  /** Of 10,000 chances for a fault, how many are taken. */
  faultRate = 0;
  /** A sync that starts before this takes long. */
  slowSyncsUntil = 0;
  failure: string | undefined;
  readonly #latencyMs: number;

  constructor(seed: number) {
    this.next = random(seed);
    this.scheduler = new Scheduler(MIDNIGHT - 200 - this.next(1500));
    this.clustered = this.next(3) > 0 || hasCopies(seed);
    this.copies = hasCopies(seed) ? this.pick(1, 1, 2) : undefined;
    this.maxSkewMs = this.pick(0, 0, 50, 1500);
    this.#latencyMs = this.pick(0.5, 3, 10);
    this.network = new Network(this);
    takeOverTime(this.scheduler, this.next);
  }

  pick<T>(...options: T[]) {
    return options[this.next(options.length)];
  }

  someSkew() {
    return this.next(2 * this.maxSkewMs + 1) - this.maxSkewMs;
  }

  latency() {
    return (this.#latencyMs * (1 + this.next(100))) / 100;
  }

  /** Whether a fault happens now. Those that get many chances have a weight below 1. */
  strikes(fault: string, weight = 1) {
    if (this.next(10_000) >= this.faultRate * weight) return false;
    this.count(fault);
    return true;
  }

  count(what: string) {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
    this.note(what);
  }

  note(text: string) {
    this.trace.push(`${this.scheduler.now.toFixed(2)} ${text}`);
  }

  fail(cause) {
    this.failure ??= cause?.stack ?? `${cause}`;
    this.scheduler.stop();
  }

  addMachine(role: Machine["role"]) {
    const machine = { name: `node${this.machines.length}`, role, databaseCutUntil: 0 } as Machine;
    machine.life = new Life(this, machine);
    this.machines.push(machine);
  }

  /** Kills a machine's node. Another starts there after a while. */
  crash(machine: Machine, downMs = 100) {
    if (!machine.life.alive) return;
    this.note(`${machine.name} is down for ${downMs} ms`);
    machine.life.kill();
    this.scheduler.after(downMs, this.scheduler.outside, () => {
      machine.life = new Life(this, machine);
    });
  }

  /** A node that takes requests, if there is one. */
  someLife() {
    const ready = this.machines.filter(({ life }) => life.ready);
    return this.pick(...(ready.length > 0 ? ready : this.machines)).life;
  }
}
