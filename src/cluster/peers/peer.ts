import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import type { Context } from "../../engine/context.ts";
import { nextTurn } from "../../engine/pacer.ts";
import { Refusal, refusalOf } from "../../rules/refusal.ts";
import type { ClusterNode, FeedPosition } from "../../store/cluster.ts";
import type { Tickets } from "./envelope.ts";
import { type PeerMessage, type PeerReply, type PeerRequest, TICKET_HEADER } from "./messages.ts";

export const IDLE_CONNECTION_MS = 30_000;
const ITEMS_PER_BATCH = 10_000;
const BATCHES_IN_FLIGHT = 16;
/** A node that has died is given up on sooner, when its heartbeats stop. An operation may have a season to load. */
const TIMEOUT_MS = { batch: 15_000, call: 300_000 };
/** After a refused connection, requests are not even packed for this long. */
const REST_MS = 200;
/** A node that left in good order has answered everything, but its answers may still be on their way. */
const LAST_ANSWERS_MS = 500;
const COMPLAINT_MS = 10_000;

export interface Done {
  readonly peer: Peer;
  readonly value: unknown;
  readonly beat: FeedPosition | undefined;
}

interface Waiting {
  readonly peerRequest: PeerRequest;
  /** Undefined if the request surely did not arrive, so that it can go elsewhere. */
  resolve(done: Done | undefined): void;
  reject(error: unknown): void;
}

/** The connection to one other node. Requests that come together travel together. */
export class Peer {
  readonly #node: ClusterNode;
  readonly #tickets: Tickets;
  readonly #context: Context;
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
  readonly #waiting: Waiting[] = [];
  readonly #inFlight = new Set<AbortController>();
  #batches = 0;
  #refusedAt = -Infinity;
  #complainedAt = -Infinity;

  constructor(node: ClusterNode, tickets: Tickets, context: Context) {
    this.#node = node;
    this.#tickets = tickets;
    this.#context = context;
  }

  async send(peerRequest: PeerRequest): Promise<Done | undefined> {
    if (performance.now() - this.#refusedAt < REST_MS) return undefined;
    return new Promise((resolve, reject) => {
      const waiting = { peerRequest, resolve, reject };
      // A batch is answered whole. An operation may take long, and work waits for a partition writer that is on loan.
      const { type } = peerRequest;
      if (type !== "write" && type !== "read")
        void this.#deliver([waiting], type === "call" || type === "long read" ? TIMEOUT_MS.call : TIMEOUT_MS.batch);
      else if (this.#waiting.push(waiting) === 1) void nextTurn().then(() => this.#flush());
    });
  }

  /** Stops waiting for the node. */
  close(): void {
    for (const { resolve } of this.#waiting.splice(0)) resolve(undefined);
    setTimeout(() => {
      for (const exchange of this.#inFlight) exchange.abort();
      this.#agent.destroy();
    }, LAST_ANSWERS_MS);
  }

  #flush(): void {
    while (this.#waiting.length > 0 && this.#batches < BATCHES_IN_FLIGHT) {
      let room = ITEMS_PER_BATCH;
      const last = this.#waiting.findIndex(({ peerRequest }) => {
        room -= peerRequest.type === "write" ? Math.max(1, peerRequest.count) : 1;
        return room <= 0;
      });
      this.#batches++;
      void this.#deliver(this.#waiting.splice(0, last < 0 ? Infinity : last + 1), TIMEOUT_MS.batch).then(() => {
        this.#batches--;
        this.#flush();
      });
    }
  }

  async #deliver(batch: readonly Waiting[], timeoutMs: number): Promise<void> {
    const exchange = new AbortController();
    const timer = setTimeout(() => exchange.abort(), timeoutMs);
    this.#inFlight.add(exchange);
    try {
      const errands = batch.map((waiting) => waiting.peerRequest);
      const reply = await this.#exchange({ revision: this.#context.catalog.revision, errands }, exchange.signal);
      for (const [i, { resolve, reject }] of batch.entries()) {
        const { value, failure } = reply?.results[i] ?? {};
        if (failure) reject(refusalOf(failure));
        else resolve(reply && { peer: this, value, beat: reply.beat });
      }
    } catch (error) {
      this.#complain((error as Error).message);
      const refusal = new Refusal("unavailable", "the node that has this did not answer; it is safe to try again");
      for (const { reject } of batch) reject(refusal);
    } finally {
      clearTimeout(timer);
      this.#inFlight.delete(exchange);
    }
  }

  async #exchange(content: PeerMessage, signal: AbortSignal): Promise<PeerReply | undefined> {
    const { ticket, body, envelope } = this.#tickets.issue(this.#node.id, Buffer.from(JSON.stringify(content)));
    const headers = { [TICKET_HEADER]: ticket, "content-length": body.length };
    // An error after the answer has begun also ends its body, and is thrown from there.
    const outgoing = request(this.#node.url, { method: "POST", agent: this.#agent, headers, signal });
    outgoing.on("error", () => {}).end(body);
    try {
      const [response] = (await once(outgoing, "response")) as [IncomingMessage];
      if (response.statusCode === 200) return JSON.parse(envelope.open("answer", await bodyOf(response)).toString());
      outgoing.destroy();
      this.#complain("something else answers at its address");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ECONNREFUSED") throw error;
      this.#complain("it refuses connections");
    }
    this.#refusedAt = performance.now();
    return undefined;
  }

  #complain(cause: string): void {
    if (performance.now() - this.#complainedAt < COMPLAINT_MS) return;
    this.#complainedAt = performance.now();
    this.#context.log.warn({ node: this.#node.id, url: this.#node.url }, `cannot reach another node: ${cause}`);
  }
}

export async function bodyOf(message: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of message) chunks.push(chunk);
  return Buffer.concat(chunks);
}
