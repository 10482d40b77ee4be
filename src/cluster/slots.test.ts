import { expect, test } from "vitest";
import { assignSlots, partitionSlot } from "./slots.ts";

const node = (id, writes = true) => ({ id, url: "", writes });
const three = ["a", "b", "c"].map((id) => node(id));
// A board and its first season take two ids.
const boards = Array.from({ length: 3000 }, (_, i) => 2 * i + 1);
const owners = (nodes) => {
  const assigned = assignSlots(nodes);
  return boards.map((board) => assigned[partitionSlot(board, 0)].id);
};

test("boards spread over the nodes that write", () => {
  const all = owners([...three, node("draining", false)]);
  for (const { id } of three) expect(all.filter((owner) => owner === id).length).toBeGreaterThan(boards.length / 5);
  expect(all).not.toContain("draining");
  expect(assignSlots([node("draining", false)])).toEqual([]);
});

test("a board's partitions spread evenly", () => {
  const assigned = assignSlots(three);
  for (const board of boards.slice(0, 100)) {
    const writers = [0, 1, 2, 3, 4, 5].map((partition) => assigned[partitionSlot(board, partition)].id);
    expect(writers.sort().join("")).toBe("aabbcc");
  }
});

test("a node that joins takes boards, and no other board moves", () => {
  const [before, after] = [owners(three), owners([...three, node("d")])];
  expect(new Set(after.filter((owner, i) => owner !== before[i]))).toEqual(new Set(["d"]));
});
