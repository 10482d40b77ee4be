// The product's SQL store on one SQLite in memory, reached by each node over a link that misbehaves. A transaction
// takes effect at the moment it is synced, so one that is still on its way when its node crashes may be dropped.
import { isStub } from "../../src/store/sealing/entries.ts";
import type { Database, SqlWork } from "../../src/store/sql/database.ts";
import { migrate } from "../../src/store/sql/migrations.ts";
import { LEDGER } from "../../src/store/sql/tables.ts";
import { Connection } from "../../src/store/sqlite/connection.ts";
import type { LedgerRow } from "../../src/store/store.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

/** A ledger row as it was first written, whatever an erasure did to it later. */
export type SyncedRow = LedgerRow & { syncedAt: number; writer: Life };

export class Disk {
  readonly streams = new Map<number, SyncedRow[]>();
  readonly connection = new Connection(":memory:");

  migrate() {
    const { connection } = this;
    const read = async (work) => connection.run(work);
    return migrate({
      dialect: "sqlite",
      read,
      write: async (start) => connection.inTransaction(() => connection.run(start())),
    } as Database);
  }

  commit<Result>(work: SqlWork<Result>, syncedAt: number, writer: Life) {
    const inserted: any[] = [];
    const result = this.connection.inTransaction(() => this.connection.run(noting(work, inserted)));
    for (const [stream, first, version, committedAt, , hash, digest, facts, personal] of inserted) {
      const rows = this.streams.get(stream) ?? [];
      rows.push({ first, version, committedAt, hash, digest, facts, personal, syncedAt, writer });
      this.streams.set(stream, rows);
    }
    return result;
  }
}

function* noting<Result>(work: SqlWork<Result>, inserted: any[]): SqlWork<Result> {
  let step = work.next();
  for (; !step.done; step = work.next(yield step.value)) {
    const { value } = step;
    if (value.kind === "insert" && value.table === LEDGER)
      inserted.push(...value.rows.filter((row) => !isStub({ digest: row[6] as Uint8Array })));
    // An append whose documents have changed takes its rows back.
    if (value.kind === "query" && /^DELETE FROM rankledger_ledger .* >= /.test(value.sql)) {
      const [stream, first] = value.parameters as number[];
      inserted.splice(0, Infinity, ...inserted.filter((row) => row[0] !== stream || row[1] < first));
    }
  }
  return step.value;
}

function* alone(step): SqlWork<unknown> {
  return yield step;
}

const LOST = new Error("the simulated database did not answer");

export class DatabaseLink {
  readonly dialect = "sqlite";
  readonly #world: World;
  readonly #life: Life;

  constructor(world: World, life: Life) {
    this.#world = world;
    this.#life = life;
  }

  /** Others may commit between two steps of a read. */
  async read<Result>(work: SqlWork<Result>) {
    let step = work.next();
    while (!step.done) step = work.next(await this.ask(() => this.#world.disk.connection.run(alone(step.value))));
    return step.value;
  }

  write<Result>(start: () => SqlWork<Result>) {
    const { disk, scheduler } = this.#world;
    this.#life.beforeNextWrite?.();
    return this.change(() => disk.commit(start(), scheduler.now, this.#life));
  }

  async scrub() {}

  async outlastWrites() {}

  ask<Result>(perform: () => Result) {
    const world = this.#world;
    return new Promise<Result>((resolve, reject) => {
      if (this.#isCut() || world.strikes("read fails", 0.2)) return this.#answer(reject, LOST);
      const arrive = () => this.#answer(resolve, perform());
      if (world.next(4) === 0) world.scheduler.after(this.#delay(), this.#life, arrive);
      else arrive();
    });
  }

  change<Result>(perform: () => Result) {
    const world = this.#world;
    const { scheduler, clustered } = world;
    if (this.#life.machine.role === "reader") world.fail("a reader wrote to the database");
    return new Promise<Result>((resolve, reject) => {
      if (this.#isCut() || world.strikes("write fails")) return this.#answer(reject, LOST);
      // Only a database in another process can go on after its client has given up, or died.
      const straggles = clustered && world.strikes("commits long after throwing");
      if (straggles) this.#answer(reject, LOST);
      const syncMs = 2 * this.#delay() + (scheduler.now < world.slowSyncsUntil ? 400 : 0);
      scheduler.after(straggles ? world.next(1500) : syncMs, scheduler.outside, () => {
        if (!this.#life.alive && (!clustered || world.next(2))) return world.count("unsynced write dropped");
        const result = perform();
        if (straggles || world.strikes("throws after committing")) this.#answer(reject, LOST);
        else this.#answer(resolve, result);
      });
    });
  }

  #isCut() {
    return this.#world.scheduler.now < this.#life.machine.databaseCutUntil;
  }

  #answer(settle, value) {
    this.#world.scheduler.after(this.#delay(), this.#life, () => settle(value));
  }

  #delay() {
    return this.#world.strikes("slow database", 0.3) ? this.#world.next(400) : this.#world.latency();
  }
}
