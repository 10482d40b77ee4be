import type { WriteOptions } from "../../engine/gateway.ts";
import type { Log } from "../../engine/log.ts";
import type { ReaderLink } from "../../engine/publish/notices.ts";
import type { Service } from "../../features/service.ts";
import { type Failure, Refusal } from "../../rules/refusal.ts";
import { DatabaseFailure } from "../../store/failure.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { Channel, NumberedQuestion } from "./messages.ts";
import { type PackedOutcomes, type PackedWrites, packOutcomes, unpackWrites } from "./packing.ts";
import { Parking } from "./parking.ts";

/** A stream holds a version, so one that nobody pulls from is ended. */
const ABANDONED_MS = 60_000;
const DONE = { done: true, value: undefined };

interface OpenStream {
  readonly chunks: AsyncIterator<string | Uint8Array>;
  timer: NodeJS.Timeout | undefined;
}

/** The engine's end of the line to one serving thread. */
export class EngineChannel implements ReaderLink {
  readonly #service: Service;
  readonly #channel: Channel;
  readonly #parking: Parking;
  readonly #streams = new Map<number, OpenStream>();

  constructor(service: Service, channel: Channel) {
    this.#service = service;
    this.#channel = channel;
    this.#parking = new Parking(channel.parkingPort);
    const { engine } = service;
    for (const slab of engine.context.home.pool.slabs.buffers) this.postSlab(slab);
    engine.addReader(this);
    channel.port.on("message", (asked: NumberedQuestion) => void this.#answer(asked));
    channel.port.on("close", () => engine.context.home.publisher.removeReader(this));
  }

  post: ReaderLink["post"] = (updates) => this.#channel.port.postMessage(updates);

  postSlab(slab: SharedArrayBuffer): void {
    this.#channel.slabPort.postMessage(slab);
  }

  acknowledged(): number {
    return Number(Atomics.load(this.#channel.acknowledged, 0));
  }

  async #answer(asked: NumberedQuestion): Promise<void> {
    const { home, log } = this.#service.engine.context;
    const answer = await this.#work(asked).then(
      (value) => ({ id: asked.id, value }),
      (error) => ({ id: asked.id, failure: failureOf(error, log) }),
    );
    home.publisher.flush();
    this.#channel.port.postMessage(answer);
  }

  async #work(asked: NumberedQuestion): Promise<unknown> {
    const service = this.#service;
    const { context } = service.engine;
    switch (asked.type) {
      case "submit":
        await service.engine.writer.admit(asked.events, asked.boards);
        return this.#submit(asked.writes ?? this.#parking.collect(asked.id), asked.options);
      case "call":
        return service.call(asked.operation, asked.input, asked.caller);
      case "stream":
        this.#streams.set(asked.id, {
          chunks: service.stream(asked.operation, asked.input, asked.caller),
          timer: undefined,
        });
        return this.#pull(asked.id);
      case "next":
        return this.#pull(asked.stream);
      case "cancel":
        return this.#cancel(asked.stream);
      case "open":
        return service.engine.open(asked.target, asked.publicOnly, asked.minVersion);
      case "touch":
        return void context.loadedSeasons.use(asked.stream);
    }
  }

  /** Apart from the wait to be admitted: a frame that has grown old would keep the events alive long after it has ended. */
  async #submit(writes: PackedWrites, options: WriteOptions): Promise<PackedOutcomes> {
    const { log } = this.#service.engine.context;
    const results = await this.#service.submit(unpackWrites(writes), options);
    return packOutcomes(results.map((result) => (result instanceof Error ? failureOf(result, log) : result)));
  }

  async #pull(id: number): Promise<IteratorResult<string | Uint8Array>> {
    const stream = this.#streams.get(id);
    if (!stream) throw new Refusal("unavailable", "the stream was ended because nothing read from it for a minute");
    clearTimeout(stream.timer);
    let chunk: IteratorResult<string | Uint8Array> | undefined;
    try {
      chunk = await stream.chunks.next();
      return chunk;
    } finally {
      if (!chunk || chunk.done) this.#streams.delete(id);
      else stream.timer = setTimeout(() => void this.#cancel(id), ABANDONED_MS).unref();
    }
  }

  async #cancel(id: number): Promise<typeof DONE> {
    const stream = this.#streams.get(id);
    this.#streams.delete(id);
    clearTimeout(stream?.timer);
    await stream?.chunks.return?.().catch(() => {});
    return DONE;
  }
}

let outageLoggedAt = 0;

export function failureOf(error: unknown, log: Log): Failure {
  if (error instanceof Refusal) return { code: error.code, detail: error.message, facts: error.facts };
  if (error instanceof DatabaseFailure) {
    if (Date.now() - outageLoggedAt > 1000) {
      outageLoggedAt = Date.now();
      log.error({}, `the database failed: ${error.message}`);
    }
    return failureOf(error.refusal, log);
  }
  const { message, stack } = error as Error;
  log.error({ stack }, message);
  if (error instanceof Damage) return { code: "unavailable", detail: `the stored data is damaged: ${message}` };
  return { code: "internal", detail: "the server failed; its log says why" };
}
