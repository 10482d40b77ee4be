import type { Cluster, ClusterNode } from "../store/cluster.ts";
import { assignSlots, SLOT_NAMES } from "./slots.ts";

export const HEARTBEAT_MS = 500;
/** How long after its last heartbeat a node is taken for dead. */
const TTL_SECONDS = 3;

/** Keeps this node alive, holds the leases that fall to it, and knows who holds the rest. */
export class Leases {
  readonly nodeId: string;
  /** What this node tells the others of itself. A reader, and a node that has not caught up, tell nothing. */
  self: ClusterNode | undefined;
  readonly #cluster: Cluster;
  #live = new Map<string, ClusterNode>();
  #roster = "";
  #assigned: readonly ClusterNode[] = [];
  #holders: readonly (string | undefined)[] = [];

  constructor(cluster: Cluster, nodeId: string) {
    this.#cluster = cluster;
    this.nodeId = nodeId;
  }

  get writers(): number {
    return [...this.#live.values()].filter((node) => node.writes).length;
  }

  get share(): number {
    return SLOT_NAMES.filter((_, slot) => this.holds(slot)).length / SLOT_NAMES.length;
  }

  /** Takes in who is alive. */
  see(nodes: readonly ClusterNode[]): void {
    const roster = JSON.stringify(nodes);
    if (roster === this.#roster) return;
    this.#roster = roster;
    this.#live = new Map(nodes.map((node) => [node.id, node]));
    this.#assigned = assignSlots(nodes);
    this.#holders = this.#holders.map((id) => this.#live.get(id ?? "")?.id);
  }

  isAlive(nodeId: string): boolean {
    return this.#live.has(nodeId);
  }

  holds(slot: number): boolean {
    return this.#holders[slot] === this.nodeId;
  }

  /** A slot whose holder is gone or going is written by the node that will take it, so a handover leaves no pause. */
  writerOf(slot: number): ClusterNode | undefined {
    const holder = this.#live.get(this.#holders[slot] ?? "");
    return holder?.writes ? holder : (this.#assigned[slot] ?? holder);
  }

  /** Sends a heartbeat, then moves leases if any is not where it should be. */
  async renew(): Promise<void> {
    if (this.self && (await this.#cluster.heartbeat(this.self, TTL_SECONDS)).lapsed) this.#holders = [];
    if (SLOT_NAMES.every((_, slot) => this.#holders[slot] === this.#assigned[slot]?.id)) return;
    if (this.self) await this.#move();
    this.#holders = (await this.#cluster.holders(SLOT_NAMES)).map((node) => node?.id);
  }

  async #move(): Promise<void> {
    const isMine = (slot: number): boolean => this.#assigned[slot]?.id === this.nodeId;
    const surplus = SLOT_NAMES.filter((_, slot) => this.holds(slot) && !isMine(slot));
    const missing = SLOT_NAMES.filter((_, slot) => !this.holds(slot) && isMine(slot));
    if (surplus.length > 0) await this.#cluster.release(surplus, this.nodeId);
    if (missing.length > 0) await this.#cluster.acquire(missing, this.nodeId);
  }
}
