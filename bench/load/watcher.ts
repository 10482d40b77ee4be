import { connect, type Socket } from "node:net";
import type { Answer } from "../model/audit.ts";
import { Bytes } from "./bytes.ts";
import { LOOPBACK } from "./connection.ts";
import { writeGet } from "./http.ts";

const DATA = "\ndata: ";

/** One stream of Server-Sent Events. It notes each event's version and arrival, and parses only the last. */
export class Watcher {
  readonly arrivals: { readonly version: number; readonly at: number }[] = [];
  /** Settles with the first event. */
  readonly opened: Promise<void>;
  readonly #socket: Socket;
  #unread = "";
  #last = "";

  constructor(port: number, path: string) {
    this.#socket = connect({ host: LOOPBACK, port }).setEncoding("latin1");
    this.#socket.write(writeGet(new Bytes(), (out) => out.ascii(path)).written);
    this.opened = new Promise((resolve, reject) => {
      this.#socket.on("error", reject).on("close", () => reject(new Error(`a live stream ended: ${this.#unread}`)));
      this.#socket.on("data", (text: string) => {
        this.#receive(text);
        if (this.arrivals.length > 0) resolve();
      });
    });
  }

  get isOpen(): boolean {
    return !this.#socket.closed;
  }

  lastEvent(): Answer {
    return JSON.parse(this.#last);
  }

  close(): void {
    this.#socket.destroy();
  }

  /** The server writes an event as one chunk, so HTTP's framing falls between events and can be skipped. */
  #receive(text: string): void {
    const unread = this.#unread + text;
    const end = unread.lastIndexOf("\n\n");
    const start = unread.lastIndexOf(DATA, end);
    this.#unread = unread.slice(end + 1);
    if (start < 0) return;
    this.#last = unread.slice(start + DATA.length, unread.indexOf("\n", start + 1));
    const version = Number(/"leaderboard_version":(\d+)/.exec(this.#last)?.[1]);
    this.arrivals.push({ version, at: performance.now() });
  }
}
