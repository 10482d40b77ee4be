/**
 * Which nodes hold each slot's partitions, when the cluster keeps a limited number of copies.
 *
 * Every node works out the same *targets* from the list of live nodes. In each group of 16 slots, every pair of a slot
 * and a node draws a hash, and the pairs are taken from the lowest draw on, until each slot has its copies. A node takes
 * no more than an even share. So a board's partitions spread evenly, and most pairs outlast a join or a leave.
 *
 * A target is not yet a holder. Each node says in its heartbeat which slots it *serves*: it adds one when it has loaded
 * it, and takes one away when all its targets serve it. Reads and leases go to the nodes that serve.
 */
import { hash } from "node:crypto";
import type { ClusterNode } from "../../store/cluster.ts";
import { GROUPS, SLOT_NAMES, SLOTS_PER_GROUP } from "../slots.ts";

/** For each slot, the ids of the nodes that should hold it, its writer first. */
export function targetsOf(nodeIds: readonly string[], copies: number): string[][] {
  return Array.from({ length: GROUPS }, (_, group) =>
    placeGroup(group, nodeIds, Math.min(copies, nodeIds.length)),
  ).flat();
}

function placeGroup(group: number, nodeIds: readonly string[], copies: number): string[][] {
  const pairs = nodeIds.flatMap((id) => {
    const draws = hash("sha512", `${group} ${id}`, "buffer");
    return Array.from({ length: SLOTS_PER_GROUP }, (_, slot) => ({ id, slot, draw: draws.readUInt32LE(slot * 4) }));
  });
  pairs.sort((a, b) => a.draw - b.draw || (a.id < b.id ? -1 : 1));
  const holders = deal(pairs, copies, nodeIds.length);
  const held = pairs.filter(({ id, slot }) => holders[slot].includes(id));
  const writers = deal(held, 1, nodeIds.length);
  return holders.map((ids, slot) => [...writers[slot], ...ids.filter((id) => id !== writers[slot][0])]);
}

/** Gives each slot `count` nodes, by taking the pairs in order. A node goes over its share only if there is no other way. */
function deal(pairs: readonly { id: string; slot: number }[], count: number, nodes: number): string[][] {
  const chosen = Array.from({ length: SLOTS_PER_GROUP }, (): string[] => []);
  const slotsOf = new Map(pairs.map(({ id }) => [id, new Set<number>()]));
  let share = Math.ceil((SLOTS_PER_GROUP * count) / nodes);
  const hasRoom = (id: string): boolean => (slotsOf.get(id) as Set<number>).size < share;
  const give = (id: string, slot: number): true => {
    chosen[slot].push(id);
    slotsOf.get(id)?.add(slot);
    return true;
  };
  /** Finds a slot one more node. If all that could take it are full, one of them hands another of its slots on. */
  const fill = (slot: number, asked: Set<string>): boolean => {
    const others = pairs.filter((pair) => pair.slot === slot && !chosen[slot].includes(pair.id)).map(({ id }) => id);
    const free = others.find(hasRoom);
    if (free) return give(free, slot);
    const unasked = others.filter((id) => !asked.has(id));
    for (const id of unasked) asked.add(id);
    for (const id of unasked) {
      const own = slotsOf.get(id) as Set<number>;
      const handed = [...own].findLast((other) => fill(other, asked));
      if (handed === undefined) continue;
      own.delete(handed);
      chosen[handed].splice(chosen[handed].indexOf(id), 1);
      return give(id, slot);
    }
    return false;
  };
  for (const { id, slot } of pairs) if (chosen[slot].length < count && hasRoom(id)) give(id, slot);
  for (const [slot, ids] of chosen.entries())
    while (nodes > 0 && ids.length < count) if (!fill(slot, new Set())) share++;
  return chosen;
}

/** A set of slots as text: a bit for each, in base64. */
export function slotsText(slots: ReadonlySet<number>): string {
  const bits = Buffer.alloc(SLOT_NAMES.length / 8);
  for (const slot of slots) bits[slot >> 3] |= 1 << (slot & 7);
  return bits.toString("base64");
}

/** The placement that follows from one list of live nodes. */
export class SlotPlacement {
  /** The largest count that any writer asks for. */
  readonly copies: number;
  readonly #nodes: ReadonlyMap<string, ClusterNode>;
  readonly #served: ReadonlyMap<string, Buffer>;
  readonly #basis: string;
  readonly #targets: readonly (readonly string[])[];
  readonly #holders: (readonly ClusterNode[] | undefined)[] = [];

  /** `before` saves working out the targets again when only the served slots have changed. */
  constructor(nodes: readonly ClusterNode[], before?: SlotPlacement) {
    const members = nodes.filter((node) => node.copies !== undefined);
    const writers = members.filter((node) => node.writes);
    this.copies = Math.max(0, ...writers.map((node) => node.copies as number));
    this.#nodes = new Map(members.map((node) => [node.id, node]));
    this.#served = new Map(members.map((node) => [node.id, Buffer.from(node.serves ?? "", "base64")]));
    const ids = writers.map(({ id }) => id);
    this.#basis = `${this.copies} ${ids}`;
    this.#targets = before && before.#basis === this.#basis ? before.#targets : targetsOf(ids, this.copies);
  }

  get nodes(): ClusterNode[] {
    return [...this.#nodes.values()];
  }

  isTarget(nodeId: string, slot: number): boolean {
    return this.#targets[slot].includes(nodeId);
  }

  /** Whether every target serves the slot, so that no other node need. */
  isSettled(slot: number): boolean {
    return this.#targets[slot].every((id) => this.#serves(id, slot));
  }

  /** The nodes that serve a slot, targets first. While none does, its targets, which load it when they are asked. */
  holdersOf(slot: number): readonly ClusterNode[] {
    this.#holders[slot] ??= this.#findHolders(slot);
    return this.#holders[slot];
  }

  /** The node that should have each slot's lease. The list is empty if no node takes writes. */
  writers(): ClusterNode[] {
    if (this.copies === 0) return [];
    // A node that is leaving goes on writing until another has the slot loaded.
    const writerOf = (holders: readonly ClusterNode[]): ClusterNode =>
      holders.find((node) => node.writes) ?? holders[0];
    return SLOT_NAMES.map((_, slot) => writerOf(this.holdersOf(slot)));
  }

  /** The ids of the nodes that serve a slot, targets first. */
  serving(slot: number): string[] {
    return [...new Set([...this.#targets[slot], ...this.#nodes.keys()])].filter((id) => this.#serves(id, slot));
  }

  #findHolders(slot: number): ClusterNode[] {
    const targets = this.#targets[slot];
    const serving = this.serving(slot);
    return (serving.length > 0 ? serving : targets).map((id) => this.#nodes.get(id) as ClusterNode);
  }

  #serves(nodeId: string, slot: number): boolean {
    return (((this.#served.get(nodeId)?.[slot >> 3] ?? 0) >> (slot & 7)) & 1) === 1;
  }
}
