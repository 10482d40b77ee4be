import { connect, type Socket } from "node:net";
import { Bytes } from "./bytes.ts";

export const LOOPBACK = "127.0.0.1";

/** Whether these bytes are a whole answer. */
export type Framing = (received: Buffer) => boolean;

interface Waiter {
  readonly isWhole: Framing;
  readonly resolve: (answer: Buffer) => void;
  readonly reject: (error: Error) => void;
}

/** Every socket reads into this, and what arrives is copied out at once. */
const landing = Buffer.allocUnsafeSlow(256 * 1024);

/** A keep-alive socket with one request in flight. It connects when first used, and again if the server hung up. */
export class Connection {
  readonly request = new Bytes();
  /** When the latest request was sent. */
  sentAt = 0;
  readonly #port: number;
  #socket: Socket | undefined;
  #waiter: Waiter | undefined;
  #received = Buffer.alloc(0);
  #length = 0;

  constructor(port: number) {
    this.#port = port;
  }

  /** Sends `request`. The answer's bytes are good until the next exchange. */
  exchange(isWhole: Framing): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      this.#waiter = { isWhole, resolve, reject };
      this.#length = 0;
      this.sentAt = performance.now();
      if (!this.#socket?.writable) this.#socket = this.#open();
      this.#socket.write(this.request.written);
    });
  }

  close(): void {
    this.#socket?.destroy();
  }

  #open(): Socket {
    const onread = { buffer: landing, callback: (count: number): boolean => this.#receive(count) };
    const socket = connect({ host: LOOPBACK, port: this.#port, noDelay: true, onread });
    const fail = (error: Error): void => {
      if (this.#socket === socket) this.#waiter?.reject(error);
    };
    return socket.on("error", fail).on("close", () => fail(new Error("the server hung up before it answered")));
  }

  #receive(count: number): boolean {
    const length = this.#length + count;
    if (length > this.#received.length) this.#received = Buffer.concat([this.#received], 2 * length);
    landing.copy(this.#received, this.#length, 0, count);
    this.#length = length;
    const received = this.#received.subarray(0, length);
    if (this.#waiter?.isWhole(received)) this.#waiter.resolve(received);
    return true;
  }
}

export async function withConnection<T>(port: number, use: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = new Connection(port);
  try {
    return await use(connection);
  } finally {
    connection.close();
  }
}
