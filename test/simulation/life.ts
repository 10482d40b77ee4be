// One run of one node, from its start to its crash: the real engine, service and cluster layer, wired as the server does.
import { Node } from "../../src/cluster/node.ts";
import { parseInput } from "../../src/contract/parse.ts";
import { Engine } from "../../src/engine/engine.ts";
import type { Gateway, Reading, ReadTarget } from "../../src/engine/gateway.ts";
import { fetching } from "../../src/engine/publish/fetching.ts";
import { Reader } from "../../src/engine/publish/reader.ts";
import { ALONE } from "../../src/features/placement.ts";
import { Service } from "../../src/features/service.ts";
import { SpreadRankings } from "../../src/index/query/spread-rankings.ts";
import { TableRankings } from "../../src/index/table/table-view.ts";
import { Pool } from "../../src/memory/pool.ts";
import { Refusal } from "../../src/rules/refusal.ts";
import { failureOf } from "../../src/server/channel/engine-channel.ts";
import { DatabaseFailure, namingFailures } from "../../src/store/failure.ts";
import { SqlStore } from "../../src/store/sql-store.ts";
import { TINY_LIMITS } from "../support/naive.ts";
import { TINY_TABLES } from "../support/tables.ts";
import { connectWrites } from "../support/write-channel.ts";
import { SimulatedCluster } from "./cluster.ts";
import { DatabaseLink } from "./database.ts";
import { Process } from "./scheduler.ts";
import type { Machine, World } from "./world.ts";

const CALLER = { name: "simulation", roles: ["admin"] } as any;
const GONE = new Refusal("unavailable", "the node has gone");

export class Life extends Process {
  readonly machine: Machine;
  /** No later than the time from which this node must count a grace. */
  readonly servingSince: number;
  /** By season, the newest version that it has answered or shown. */
  readonly shown = new Map<string, number>();
  /** By season, the stream that it last read. */
  readonly streams = new Map<string, number>();
  ready = false;
  beforeNextWrite: (() => void) | undefined;
  engine!: Engine;
  service!: Service;
  submit!: Gateway["submit"];
  readonly #world: World;
  readonly #callers = new Set<(error) => void>();
  /** For each read under way, the last batch of updates that its thread had taken in. */
  readonly #reads = new Set<{ sequence: number }>();
  readonly #log;
  #sequence = 0;
  #reader!: Reader;
  #node: Node | undefined;

  constructor(world: World, machine: Machine) {
    super();
    const { scheduler, tables } = world;
    this.#world = world;
    this.machine = machine;
    this.skewMs = world.someSkew();
    this.servingSince = tables.servingSince(scheduler.clock()) ?? scheduler.clock();
    const note = (_, message) => world.note(`${machine.name} logs: ${message}`);
    const error = ({ stack }: any, message) => world.fail(`${machine.name} logged an error: ${stack ?? message}`);
    this.#log = { info() {}, warn: note, error };
    scheduler.after(0, this, () =>
      this.#start().catch((error) => (error instanceof DatabaseFailure ? world.crash(machine) : world.fail(error))),
    );
  }

  /** Runs a client's request on this node. It rejects with a `Refusal`. */
  ask<T>(request: () => Promise<T> | T) {
    const { scheduler } = this.#world;
    return new Promise<T>((resolve, reject) => {
      if (!this.ready) return reject(GONE);
      this.#callers.add(reject);
      const answer = (settle, value) => {
        this.#callers.delete(reject);
        scheduler.after(this.#world.latency(), scheduler.outside, () => settle(value));
      };
      scheduler.after(this.#world.latency(), this, async () => {
        try {
          answer(resolve, await request());
        } catch (error) {
          const { code, detail } = this.#describe(error);
          answer(reject, new Refusal(code, detail));
        }
      });
    });
  }

  call(operation: any, params, body?): Promise<any> {
    return this.service.call(operation, parseInput(operation, { params, body }), CALLER);
  }

  async download(operation: any, params, query?) {
    const chunks = this.service.stream(operation, parseInput(operation, { params, query }), CALLER);
    let text = "";
    for await (const chunk of { [Symbol.asyncIterator]: () => chunks }) text += chunk;
    return text;
  }

  /** The engine goes on while a serving thread is in the middle of a read, which here takes `milliseconds`. */
  async read<T>(target: ReadTarget, milliseconds: number, query: (reading: Reading) => T) {
    const read = { sequence: 0 };
    let answer: [T] | undefined;
    const reading = await this.#reader.read(target, (reading) => {
      // It has no memory of this node's to lose, and its misses must reach the reader, which may change the version.
      if (reading.rankings instanceof SpreadRankings) {
        answer = [query(reading)];
        return undefined;
      }
      this.#reads.add(Object.assign(read, { sequence: this.#sequence }));
      return { ...reading };
    });
    if (!reading) {
      this.#world.count("read from holders");
      return answer![0];
    }
    if (milliseconds > 0) await this.#world.scheduler.sleep(milliseconds);
    this.#reads.delete(read);
    if (reading.rankings instanceof TableRankings) this.#world.count("table read");
    return fetching(() => query(reading));
  }

  async stop() {
    this.ready = false;
    await this.service.stop();
    await this.#node?.leave();
  }

  kill() {
    const { scheduler } = this.#world;
    this.alive = this.ready = false;
    for (const reject of this.#callers) scheduler.after(1, scheduler.outside, () => reject(GONE));
  }

  async #start() {
    const world = this.#world;
    const link = new DatabaseLink(world, this);
    const cluster = world.clustered ? new SimulatedCluster(world, link) : undefined;
    const store = new SqlStore(namingFailures(link as any), cluster, cluster as any);
    // Some nodes append each manifest apart, as all do after a note, and so can die between the two appends.
    const append = store.ledger.append.bind(store.ledger);
    if (this.#world.next(3) === 0)
      store.ledger.append = (appends) => append(appends.map((one) => ({ ...one, sequel: undefined })));
    this.engine = await Engine.open({
      store: Object.assign(store, { shared: world.clustered }),
      log: this.#log,
      crash: (error) => world.fail(error),
      clock: () => world.scheduler.clock(this),
      uptime: () => world.scheduler.now,
      randomBytes: (count) => Buffer.from(Array.from({ length: count }, () => world.next(256))),
      keptVersionBytes: world.pick(0, 2 ** 14, 2 ** 24),
      rememberedEvents: world.pick(8, 8, 10_000),
      duplicateBytes: 2 ** 28,
      localKeys: [],
      limits: TINY_LIMITS,
      tables: TINY_TABLES,
      pool: new Pool(true),
    });
    const options = { role: this.machine.role, peerHost: this.machine.name, peerPort: 0, copies: world.copies };
    this.#node = cluster && (await Node.open(this.engine, cluster, options));
    this.service = await Service.create(this.engine, this.#node ?? ALONE, { allowPrivateWebhooks: false });
    await this.#node?.attach(this.service, options, (error) => this.#describe(error));
    this.#addReader();
    this.submit = connectWrites(this.engine, (error) => this.#describe(error));
    await this.#node?.join();
    await this.service.start();
    this.ready = true;
    world.note(`${this.machine.name} is ready`);
  }

  #addReader() {
    const { engine } = this;
    const { home, loadedSeasons, clock } = engine.context;
    const link = {
      open: (target, publicOnly, minVersion) => engine.routes.open(target, publicOnly, minVersion),
      touch: (stream) => void loadedSeasons.use(stream),
      blocks: (stream, build, keys) => loadedSeasons.tables.blocks(stream, build, keys),
      askHolders: (...asked: Parameters<Engine["askHolders"]>) => engine.askHolders(...asked),
      drain: () => home.publisher.flush(),
    };
    this.#reader = new Reader(link as any, home.pool.slabs, clock, TINY_TABLES.cacheBytes);
    engine.addReader({
      post: (updates) => {
        this.#sequence = updates.sequence;
        this.#reader.take(updates);
      },
      acknowledged: () => Math.min(this.#sequence, ...[...this.#reads].map((read) => read.sequence)),
    });
  }

  /** An outage is expected. Any other error that is not a refusal is logged, which fails the run. */
  #describe(error) {
    return failureOf(error instanceof DatabaseFailure ? error.refusal : error, this.#log);
  }
}
