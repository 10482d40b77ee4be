import type { Cluster, ClusterNode } from "../store/cluster.ts";
import type { ClockCheck } from "./clock-check.ts";
import { SlotPlacement } from "./copies/placement.ts";
import { assignSlots, SLOT_NAMES } from "./slots.ts";

export const HEARTBEAT_MS = 500;
/** How long after its last heartbeat a node is taken for dead. */
const TTL_SECONDS = 3;

/** Sends this node's heartbeats, holds the leases that are assigned to it, and knows who holds the rest. */
export class Leases {
  readonly nodeId: string;
  /** What this node publishes in its heartbeat. Undefined on a reader, and until a writer has caught up. */
  advertised: ClusterNode | undefined;
  /** Where the partitions are, if the writers keep a limited number of copies. */
  placement: SlotPlacement = new SlotPlacement([]);
  readonly #cluster: Cluster;
  readonly #clock: ClockCheck;
  #live = new Map<string, ClusterNode>();
  #nodesJson = "";
  #assigned: readonly ClusterNode[] = [];
  #holders: readonly (string | undefined)[] = [];

  constructor(cluster: Cluster, nodeId: string, clock: ClockCheck) {
    this.#cluster = cluster;
    this.nodeId = nodeId;
    this.#clock = clock;
  }

  /** This node as a writer. Undefined while its clock is outvoted, when it forwards writes as a reader does. */
  get self(): ClusterNode | undefined {
    return this.#clock.isOutvoted ? undefined : this.advertised;
  }

  get writers(): number {
    return [...this.#live.values()].filter((node) => node.writes).length;
  }

  get share(): number {
    return SLOT_NAMES.filter((_, slot) => this.holds(slot)).length / SLOT_NAMES.length;
  }

  /** Updates the set of live nodes, and reassigns the slots if it has changed. */
  observe(nodes: readonly ClusterNode[]): void {
    const nodesJson = JSON.stringify(nodes);
    if (nodesJson === this.#nodesJson) return;
    this.#nodesJson = nodesJson;
    this.#live = new Map(nodes.map((node) => [node.id, node]));
    this.placement = new SlotPlacement(nodes, this.placement);
    this.#assigned = this.placement.copies > 0 ? this.placement.writers() : assignSlots(nodes);
    this.#holders = this.#holders.map((id) => this.#live.get(id ?? "")?.id);
  }

  isAlive(nodeId: string): boolean {
    return this.#live.has(nodeId);
  }

  holds(slot: number): boolean {
    return this.#holders[slot] === this.nodeId && !this.#clock.isOutvoted;
  }

  /**
   * The node that writes a slot. If the holder is dead or leaving, that is the next holder, so writes need not pause.
   */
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
   * Sends the heartbeat, or leaves the cluster if this node's clock is outvoted. It leaves only after it has seen its
   * own `clockIsOff` published. So when all clocks go wrong together, the last node finds no writer in step, and stays.
   */
  async #announce(): Promise<void> {
    if (!this.advertised) return;
    const { isOff, isOutvoted } = this.#clock;
    const seen = this.#live.get(this.nodeId);
    if (isOutvoted && !seen) return;
    if (isOutvoted && seen?.clockIsOff) return this.#cluster.leave(this.nodeId);
    const { lapsed } = await this.#cluster.heartbeat({ ...this.advertised, clockIsOff: isOff }, TTL_SECONDS);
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
