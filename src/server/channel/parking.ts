import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { PackedWrites } from "./packing.ts";

/**
 * A batch is posted to a port of its own, and stays in that port's queue until the engine admits it. Waiting in the
 * engine's heap, it would grow old, and then stay until the next full collection.
 */
export class Parking {
  readonly #port: MessagePort;
  /** Those that a later one has overtaken. */
  readonly #passed = new Map<number, PackedWrites>();

  constructor(port: MessagePort) {
    this.#port = port;
  }

  park(id: number, writes: PackedWrites): void {
    this.#port.postMessage([id, writes]);
  }

  /** At the port's other end. */
  collect(id: number): PackedWrites {
    while (!this.#passed.has(id)) {
      const [next, writes] = (receiveMessageOnPort(this.#port) as { message: [number, PackedWrites] }).message;
      if (next === id) return writes;
      this.#passed.set(next, writes);
    }
    const writes = this.#passed.get(id) as PackedWrites;
    this.#passed.delete(id);
    return writes;
  }
}
