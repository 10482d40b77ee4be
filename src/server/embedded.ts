/** The engine inside another program. It writes on a thread of its own, and the program's thread reads its memory. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, RankledgerError } from "../client/index.ts";
import type { Log } from "../engine/log.ts";
import { fetchHandler } from "../http/transport/fetch-transport.ts";
import { appFor } from "./app.ts";
import { connectReader } from "./channel/reader-channel.ts";
import { tallyBuffer } from "./metrics/tally.ts";
import { startEngine } from "./server.ts";

export interface EmbedOptions {
  /** The folder of the database, as for `rankledger serve --data`. */
  readonly data: string;
  /** Such as a pino logger. By default, warnings and errors go to the console. */
  readonly log?: Log;
}

interface Running {
  readonly key: string;
  /** Aborts, with the error to give, if the engine's thread fails. */
  readonly failed: AbortSignal;
  fetch(request: Request): Promise<Response>;
  stop(): Promise<void>;
}

const CLOSED = "the embedded engine has been closed";

const CONSOLE_LOG: Log = {
  info: () => {},
  warn: (facts, message) => console.warn(`rankledger: ${message}`, facts),
  error: (facts, message) => console.error(`rankledger: ${message}`, facts),
};

/** Resolves once the data folder's large seasons are loaded. */
export async function open({ data, log = CONSOLE_LOG }: EmbedOptions): Promise<Embedded> {
  if (typeof data !== "string" || data === "") throw new TypeError("data must name a folder");
  const [key, stopping, failure] = [randomUUID(), new AbortController(), new AbortController()];
  const crashed = (error: unknown): void => {
    log.error({ stack: (error as Error).stack }, "the engine failed; every answered write is in the ledger");
    failure.abort(ended("the engine has failed; open it again", error));
    stopping.abort();
  };
  const config = { location: { folder: data }, adminKey: key, allowPrivateWebhooks: false };
  // The program's own flags, such as --input-type or a loader, are not meant for the engine's thread.
  const { started, channels } = startEngine(config, 1, { log, crashed, execArgv: [] });
  const [engine, reader] = await Promise.all([started, connectReader(channels[0])]);
  while (!reader.ready()) {
    failure.signal.throwIfAborted();
    await sleep(2);
  }
  const fetch = fetchHandler(appFor(reader, { buffers: [tallyBuffer()], own: 0 }, {}, log, stopping.signal));
  const stop = async (): Promise<void> => {
    stopping.abort();
    await engine.stop();
  };
  return new Embedded({ key, failed: failure.signal, fetch, stop });
}

/** The SDK's client with an admin's rights, answered in this process. */
export class Embedded extends Client {
  readonly #running: Running;
  /** Calls that may be waiting for a batch, with no request to show for them yet. */
  readonly #batched = new Set<Promise<unknown>>();
  /** For each request under way, the way to fail it. */
  readonly #requests = new Set<(error: unknown) => void>();
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;
  #drained = false;

  constructor(running: Running) {
    super({ url: "http://embedded", key: running.key, fetch: (request) => this.#fetch(request) });
    this.#running = running;
    running.failed.addEventListener("abort", () => {
      for (const fail of this.#requests) fail(running.failed.reason);
      this.#requests.clear();
    });
  }

  /** Finishes the calls that have been made, ends live lists, and frees the data folder. Later calls are refused. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  override submit: Client["submit"] = (...given) => this.#admit(() => super.submit(...given));
  override submitToBoards: Client["submitToBoards"] = (...given) => this.#admit(() => super.submitToBoards(...given));
  override rank: Client["rank"] = (...given) => this.#admit(() => super.rank(...given));

  override watch: Client["watch"] = (name, ...[request, options]) => {
    const signal = AbortSignal.any([this.#closing.signal, ...(options?.signal ? [options.signal] : [])]);
    return super.watch(name, ...([request, { signal }] as never));
  };

  async #admit<T>(start: () => Promise<T>): Promise<T> {
    if (this.#closing.signal.aborted) throw ended(CLOSED);
    const call = start();
    this.#batched.add(call);
    try {
      return await call;
    } finally {
      this.#batched.delete(call);
    }
  }

  #fetch(request: Request): Promise<Response> {
    this.#running.failed.throwIfAborted();
    if (this.#drained) throw ended(CLOSED);
    return new Promise((resolve, reject) => {
      const answer = this.#running.fetch(request);
      this.#requests.add(reject);
      request.signal.addEventListener("abort", () => reject(request.signal.reason));
      answer.then(resolve, reject).finally(() => this.#requests.delete(reject));
    });
  }

  async #close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#batched);
    this.#drained = true;
    while (this.#requests.size > 0) await sleep(2);
    await this.#running.stop();
  }
}

/** Its status tells the client not to try again. */
function ended(detail: string, cause?: unknown): RankledgerError {
  return new RankledgerError({ code: "unavailable", detail, status: 500, cause });
}
