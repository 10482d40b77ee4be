import type { Log } from "../../engine/log.ts";
import type { ReaderLink } from "../../engine/publish/notices.ts";
import type { Service } from "../../features/service.ts";
import { type Failure, Refusal } from "../../rules/refusal.ts";
import { DatabaseFailure } from "../../store/failure.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { Channel, NumberedQuestion, WriteBatch } from "./messages.ts";
import { WriteReceiver } from "./write-receiver.ts";

/** A stream holds a version, so one that nobody pulls from is ended. */
const ABANDONED_MS = 60_000;
const DONE = { done: true, value: undefined };

interface OpenStream {
  readonly chunks: AsyncIterator<string | Uint8Array>;
  timer: NodeJS.Timeout | undefined;
}

/** The engine's end of the channel to one serving thread. */
export class EngineChannel implements ReaderLink {
  readonly #service: Service;
  readonly #channel: Channel;
  readonly #streams = new Map<number, OpenStream>();

  constructor(service: Service, channel: Channel) {
    this.#service = service;
    this.#channel = channel;
    const { engine } = service;
    for (const slab of engine.context.home.pool.slabs.buffers) this.postSlab(slab);
    engine.addReader(this);
    const writes = new WriteReceiver(
      engine,
      (answers) => channel.port.postMessage(answers),
      (error) => failureOf(error, engine.context.log),
    );
    channel.port.on("message", (message: NumberedQuestion | WriteBatch) => {
      if (message.type === "writes") writes.take(message);
      else void this.#answer(message);
    });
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
        return service.engine.routes.open(asked.target, asked.publicOnly, asked.minVersion);
      case "blocks":
        return context.loadedSeasons.tables.blocks(asked.stream, asked.build, asked.keys);
      case "holders":
        return service.engine.askHolders(...asked.asked);
      case "touch":
        return void context.loadedSeasons.use(asked.stream);
    }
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
