import { LIMITS } from "../../contract/limits.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { HttpRequest } from "./exchange.ts";

/** A body up to this size parses in well under a millisecond, so it neither queues nor counts as waiting. */
const SMALL_BYTES = 64 * 1024;
/** However a body this small is nested, parsing it is cheap, and its schema then refuses it. */
const UNCHECKED_BYTES = 256 * 1024;
const { bodyDepth, bodyContainers } = LIMITS;
const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads JSON bodies so that a burst of large ones neither stalls other requests nor fills memory. */
export class BodyReader {
  readonly #maxBytes: number;
  #waitingBytes = 0;
  #lastTurn: Promise<void> = Promise.resolve();

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Hands the parsed body to `use`, undefined if it is empty. A large body counts as waiting until `use` is done. */
  read<T>(request: HttpRequest, use: (body: unknown) => T | Promise<T>): T | Promise<T> {
    const encoding = request.header("content-encoding") ?? "identity";
    if (encoding !== "identity") throw new Refusal("invalid_request", `send the body as it is, not as ${encoding}`);
    const length = Number(request.header("content-length"));
    if (length > this.#maxBytes) throw this.#tooLarge();
    const arrived = length <= SMALL_BYTES ? request.arrivedBody?.() : undefined;
    return arrived ? use(parseJson(arrived)) : this.#stream(request, use);
  }

  async #stream<T>(request: HttpRequest, use: (body: unknown) => T | Promise<T>): Promise<T> {
    let heldBytes = 0;
    try {
      const chunks = await collect(request, (size) => {
        if (size <= SMALL_BYTES) return undefined;
        this.#waitingBytes += size - heldBytes;
        heldBytes = size;
        return this.#refusalAt(size);
      });
      if (heldBytes > 0) await this.#ownTurn();
      return await handOver(chunks, use);
    } finally {
      this.#waitingBytes -= heldBytes;
    }
  }

  #refusalAt(size: number): Refusal | undefined {
    if (size > this.#maxBytes) return this.#tooLarge();
    if (this.#waitingBytes <= LIMITS.waitingBodyBytes) return undefined;
    return new Refusal("queue_full", "too many large requests are waiting; send this one again shortly");
  }

  #tooLarge(): Refusal {
    return new Refusal("too_large", `the body is over the limit of ${this.#maxBytes} bytes`);
  }

  /** An immediate that is set during another runs a turn later, so the sockets are polled between any two. */
  #ownTurn(): Promise<void> {
    this.#lastTurn = this.#lastTurn.then(() => new Promise((resolve) => setImmediate(resolve)));
    return this.#lastTurn;
  }
}

/** Apart from `read`, and emptying `chunks`, so that a request does not keep its body alive while it waits for a commit. */
function handOver<T>(chunks: Buffer[], use: (body: unknown) => T): T {
  const taken = chunks.splice(0);
  return use(parseJson(taken.length === 1 ? taken[0] : Buffer.concat(taken)));
}

/** Leaves the stream open on a refusal, so that the client can still be told why. */
function collect(request: HttpRequest, refusalAt: (size: number) => Refusal | undefined): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const stream = request.body();
    let chunks: Buffer[] = [];
    let size = 0;
    const fail = (refusal: Refusal): void => {
      stream.off("data", take).off("end", finish);
      chunks = [];
      reject(refusal);
    };
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      chunks.push(chunk);
      const refusal = refusalAt(size);
      if (refusal) fail(refusal);
    };
    const finish = (): void => resolve(chunks);
    const cutOff = (): void => fail(new Refusal("invalid_request", "the connection closed before the body ended"));
    if (stream.destroyed) cutOff();
    else stream.on("data", take).on("end", finish).on("error", cutOff);
  });
}

function parseJson(bytes: Buffer): unknown {
  if (bytes.length === 0) return undefined;
  if (bytes.length > UNCHECKED_BYTES) checkNesting(bytes);
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch (error) {
    const cause = error instanceof SyntaxError ? `JSON: ${error.message}` : "UTF-8";
    throw new Refusal("invalid_request", `the body is not valid ${cause}`);
  }
}

/** An empty object is two bytes of text and some sixty of memory, so size alone does not bound what a parse takes. */
function checkNesting(bytes: Buffer): void {
  const { length } = bytes;
  let depth = 0;
  let containers = 0;
  for (let i = 0; i < length; i++) {
    const byte = bytes[i];
    if (byte === QUOTE) {
      for (i++; i < length && bytes[i] !== QUOTE; i++) if (bytes[i] === BACKSLASH) i++;
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (++depth > bodyDepth) throw new Refusal("invalid_request", `the body is nested over ${bodyDepth} levels deep`);
      if (++containers > bodyContainers) {
        throw new Refusal("too_large", `the body holds over ${bodyContainers} objects and arrays`);
      }
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
  }
}
