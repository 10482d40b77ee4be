// Stands in for node:http between nodes, so that the product's own tickets, batching and timeouts run with no socket.
import { EventEmitter } from "node:events";
import http from "node:http";
import { syncBuiltinESMExports } from "node:module";
import type { Process } from "./scheduler.ts";
import type { World } from "./world.ts";

const PORT = 7701;

export class Network {
  readonly #world: World;
  readonly #servers = new Map<string, { owner: Process; server: any; handle(incoming, response): void }>();
  /** Until when nothing reaches a host. What it sends still gets through, so a partition can be one-sided. */
  readonly cutUntil = new Map<string, number>();

  constructor(world: World) {
    this.#world = world;
    Object.assign(http, {
      createServer: (handle) => this.#createServer(handle),
      request: (url, options) => this.#request(url, options),
    });
    syncBuiltinESMExports();
  }

  #createServer(handle) {
    const server: any = new EventEmitter();
    return Object.assign(server, {
      address: () => ({ port: PORT }),
      listen: ({ host }) => {
        this.#servers.set(host, { owner: this.#world.scheduler.current, server, handle });
        setImmediate(() => server.emit("listening"));
        return Object.assign(server, { listening: true });
      },
      close: (closed) => {
        server.listening = false;
        setTimeout(closed, 50);
      },
    });
  }

  #request(url: string, { headers, signal }) {
    const { scheduler } = this.#world;
    const sender = scheduler.current;
    const outgoing = new EventEmitter();
    const back = (event, value) => scheduler.after(this.#delay(), sender, () => outgoing.emit(event, value));
    signal.addEventListener("abort", () => back("error", new Error("aborted")));
    const end = (body) =>
      scheduler.after(this.#delay(), scheduler.outside, () => this.#arrive(url, message(body, { headers }), back));
    return Object.assign(outgoing, { end, destroy() {} });
  }

  #arrive(url: string, incoming, back) {
    const world = this.#world;
    const { hostname } = new URL(url);
    const target = this.#servers.get(hostname);
    const fail = (code) => back("error", Object.assign(new Error(code), { code }));
    const cutMs = (this.cutUntil.get(hostname) ?? 0) - world.scheduler.now;
    if (cutMs > 0) return world.scheduler.after(cutMs, world.scheduler.outside, () => fail("ETIMEDOUT"));
    if (!target?.owner.alive || !target.server.listening || world.strikes("connection refused"))
      return fail("ECONNREFUSED");
    if (world.strikes("request lost")) return fail("ECONNRESET");

    // The sender gives up, and the request is carried out long afterwards.
    const straggles = world.strikes("request straggles");
    if (straggles) fail("ECONNRESET");
    const response = {
      statusCode: 200,
      writeHead: (statusCode) => Object.assign(response, { statusCode }),
      destroy: () => fail("ECONNRESET"),
      end: (body) =>
        straggles || world.strikes("answer lost")
          ? fail("ECONNRESET")
          : back("response", message(body, { statusCode: response.statusCode })),
    };
    world.scheduler.after(straggles ? world.next(1500) : 0, target.owner, () => target.handle(incoming, response));
  }

  #delay() {
    return this.#world.strikes("slow network") ? this.#world.next(500) : this.#world.latency();
  }
}

function message(body, fields) {
  return {
    ...fields,
    async *[Symbol.asyncIterator]() {
      yield body;
    },
  };
}
