import { setTimeout } from "node:timers/promises";
import { type Engine, type Gateway, TableGone } from "../engine/index.ts";
import type { Caller } from "../rules/access.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Chore, Feature, ServiceOptions } from "./feature.ts";
import { createFeatures } from "./features.ts";
import type { Placement } from "./placement.ts";
import { preloadSeasons, writeCheckpoints } from "./upkeep/checkpoints.ts";

type AnyHandler = (input: unknown, caller: Caller) => unknown;

/** Answers the operations of the contract that need the engine's thread, and runs the background work. */
export class Service implements Pick<Gateway, "call"> {
  readonly engine: Engine;
  readonly chores: readonly Chore[];
  readonly #placement: Placement;
  readonly #features: readonly Feature[];
  readonly #handlers: Map<string, AnyHandler>;
  readonly #stop: AbortController;
  #running: Promise<void>[] = [];

  private constructor(engine: Engine, placement: Placement, features: readonly Feature[], stop: AbortController) {
    this.engine = engine;
    this.chores = features.flatMap((feature) => feature.chores ?? []);
    this.#placement = placement;
    this.#features = features;
    this.#handlers = new Map(
      features.flatMap((feature) => Object.entries(feature.handlers ?? {}) as [string, AnyHandler][]),
    );
    this.#stop = stop;
  }

  static async create(engine: Engine, placement: Placement, options: ServiceOptions): Promise<Service> {
    const stop = new AbortController();
    return new Service(
      engine,
      placement,
      await createFeatures({ engine, placement, options, stopping: stop.signal }),
      stop,
    );
  }

  /** Loads the big seasons, starts the chores, and says that the node is ready. */
  async start(): Promise<void> {
    const { store } = this.engine.context;
    // A stop leaves the pages of the checkpoints that it replaced, and moving those would slow the load.
    store.holdUpkeep(true);
    await preloadSeasons(this.engine).finally(() => store.holdUpkeep(false));
    for (const { start } of this.#features) if (start) await this.#attempt({ name: "start", run: start });
    this.#running = this.chores.map((chore) => this.#repeat(chore));
    this.engine.declare({ type: "ready", ready: true });
  }

  /** Call it once no more requests can come. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await Promise.all(this.#running);
    await Promise.all(this.#features.map((feature) => feature.finish?.()));
    await this.#attempt({ name: "checkpoints", run: () => writeCheckpoints(this.engine, this.#placement, true) });
  }

  /** A cluster replaces it, to have some operations answered by another node. */
  call: Gateway["call"] = (operation, input, caller) => this.callHere(operation, input, caller);

  async callHere(operation: string, input: unknown, caller: Caller): Promise<unknown> {
    const handler = this.#handler(operation);
    try {
      return await handler(input, caller);
    } catch (error) {
      // A handler reads a table before it changes anything, and the second time it finds the season without one.
      if (!(error instanceof TableGone)) throw error;
      return handler(input, caller);
    }
  }

  stream(operation: string, input: unknown, caller: Caller): AsyncIterator<string | Uint8Array> {
    return (this.#handler(operation)(input, caller) as AsyncIterable<string | Uint8Array>)[Symbol.asyncIterator]();
  }

  #handler(operation: string): AnyHandler {
    const handler = this.#handlers.get(operation);
    if (!handler) throw new Refusal("not_found", `there is no operation ${operation}`);
    return handler;
  }

  async #repeat(chore: Chore): Promise<void> {
    const { signal } = this.#stop;
    while (!signal.aborted) {
      const pause = (await this.#attempt(chore)) ? chore.everyMs : Math.max(chore.everyMs, 2000);
      await setTimeout(pause, undefined, { signal }).catch(() => {});
    }
  }

  async #attempt({ name, run }: Pick<Chore, "name" | "run">): Promise<boolean> {
    try {
      await run();
      return true;
    } catch (error) {
      this.engine.context.log.warn({ chore: name }, `background work failed: ${(error as Error).message}`);
      return false;
    }
  }
}
