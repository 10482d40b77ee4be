import type { Cluster, ClusterNode } from "../store/cluster.ts";
import type { ClockCheck } from "./clock-check.ts";
import { assignSlots, SLOT_NAMES } from "./slots.ts";

export const HEARTBEAT_MS = 500;
/** How long after its last heartbeat a node is taken for dead. */
const TTL_SECONDS = 3;

/** Keeps this node alive, holds the leases that fall to it, and knows who holds the rest. */
export class Leases {
  readonly nodeId: string;
  /** What this node would tell the others of itself. A reader, and a node that has not caught up, tell nothing. */
  offer: ClusterNode | undefined;
  readonly #cluster: Cluster;
  readonly #clock: ClockCheck;
  #live = new Map<string, ClusterNode>();
  #roster = "";
  #assigned: readonly ClusterNode[] = [];
  #holders: readonly (string | undefined)[] = [];

  constructor(cluster: Cluster, nodeId: string, clock: ClockCheck) {
    this.#cluster = cluster;
    this.nodeId = nodeId;
    this.#clock = clock;
  }

  /** This node as a writer. While its clock is outvoted it is none, and passes writes on as a reader does. */
  get self(): ClusterNode | undefined {
    return this.#clock.isOutvoted ? undefined : this.offer;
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
    return this.#holders[slot] === this.nodeId && !this.#clock.isOutvoted;
  }

  /** A slot whose holder is gone or going is written by the node that will take it, so a handover leaves no pause. */
  writerOf(slot: number): ClusterNode | undefined {
    const holder = this.#live.get(this.#holders[slot] ?? "");
    const writer = holder?.writes ? holder : (this.#assigned[slot] ?? holder);
    return this.#clock.isOutvoted && writer?.id === this.nodeId ? undefined : writer;
  }

  /** Sends a heartbeat, then moves leases if any is not where it should be. */
  async renew(): Promise<void> {
    await this.#announce();
    if (SLOT_NAMES.every((_, slot) => this.#holders[slot] === this.#assigned[slot]?.id)) return;
    if (this.self) await this.#move();
    this.#holders = (await this.#cluster.holders(SLOT_NAMES)).map((node) => node?.id);
  }

  /**
   * An outvoted node leaves only once it has been seen to be off. So when all clocks go wrong together, the last node
   * to say so finds no writer in step, and stays.
   */
  async #announce(): Promise<void> {
    if (!this.offer) return;
    const { isOff, isOutvoted } = this.#clock;
    const seen = this.#live.get(this.nodeId);
    if (isOutvoted && !seen) return;
    if (isOutvoted && seen?.clockIsOff) return this.#cluster.leave(this.nodeId);
    const { lapsed } = await this.#cluster.heartbeat({ ...this.offer, clockIsOff: isOff }, TTL_SECONDS);
    if (lapsed) this.#holders = [];
  }

  async #move(): Promise<void> {
    const isMine = (slot: number): boolean => this.#assigned[slot]?.id === this.nodeId;
    const surplus = SLOT_NAMES.filter((_, slot) => this.holds(slot) && !isMine(slot));
    const missing = SLOT_NAMES.filter((_, slot) => !this.holds(slot) && isMine(slot));
    if (surplus.length > 0) await this.#cluster.release(surplus, this.nodeId);
    if (missing.length > 0) await this.#cluster.acquire(missing, this.nodeId);
  }
}
