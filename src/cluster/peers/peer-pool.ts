import type { Context } from "../../engine/context.ts";
import type { ClusterNode } from "../../store/cluster.ts";
import type { Leases } from "../leases.ts";
import type { Tickets } from "./envelope.ts";
import { Peer } from "./peer.ts";

/** One `Peer` for each other node, made on first use. */
export class PeerPool {
  readonly #peers = new Map<string, Peer>();
  readonly #tickets: Tickets;
  readonly #context: Context;

  constructor(tickets: Tickets, context: Context) {
    this.#tickets = tickets;
    this.#context = context;
  }

  of(node: ClusterNode): Peer {
    const peer = this.#peers.get(node.id) ?? new Peer(node, this.#tickets, this.#context);
    this.#peers.set(node.id, peer);
    return peer;
  }

  /** Stops waiting for nodes that are no longer alive. */
  prune(leases: Leases): void {
    for (const [id, peer] of this.#peers) if (!leases.isAlive(id) && this.#peers.delete(id)) peer.close();
  }
}
