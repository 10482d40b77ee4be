/**
 * Leases are taken on a fixed set of slots, so their cost does not grow with the number of boards. A board belongs to
 * one of 64 groups, and each of its partitions to one of that group's 16 slots.
 *
 * Each group ranks the nodes by a hash of both, and deals its slots to them in turn. So a board's partitions spread
 * evenly, and a board without partitions moves only when its own node leaves, or a new one ranks first.
 */
import { hash } from "node:crypto";
import type { ClusterNode } from "../store/cluster.ts";

const GROUP_BITS = 6;
export const GROUPS: number = 1 << GROUP_BITS;
export const SLOTS_PER_GROUP = 16;
const GOLDEN_RATIO = 0x9e3779b1;

export const SLOT_NAMES: readonly string[] = Array.from(
  { length: SLOTS_PER_GROUP << GROUP_BITS },
  (_, slot) => `${slot}`,
);

export function partitionSlot(boardId: number, partition: number): number {
  return (Math.imul(boardId, GOLDEN_RATIO) >>> (32 - GROUP_BITS)) * SLOTS_PER_GROUP + (partition % SLOTS_PER_GROUP);
}

export function choreSlot(name: string): number {
  return partitionSlot(hash("sha256", name, "buffer").readInt32LE(), 0);
}

/** The node that should hold each slot. The list is empty if no node takes writes. */
export function assignSlots(nodes: readonly ClusterNode[]): ClusterNode[] {
  const writers = nodes.filter((node) => node.writes);
  if (writers.length === 0) return [];
  return Array.from({ length: GROUPS }, (_, group) => {
    const ranked = writers
      .map((node) => ({ node, draw: hash("sha256", `${group} ${node.id}`) }))
      .sort((a, b) => (a.draw < b.draw ? -1 : 1));
    return Array.from({ length: SLOTS_PER_GROUP }, (_, turn) => ranked[turn % ranked.length].node);
  }).flat();
}
