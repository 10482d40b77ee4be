import { expect, test } from "vitest";
import { disagreement } from "./agreement.ts";
import { SlotPlacement, slotsText, targetsOf } from "./placement.ts";

const idsOf = (count: number) => Array.from({ length: count }, (_, i) => `node-${i}`);
const nodeOf = (id: string, slots: number[] = [], more = {}) => ({
  id,
  url: id,
  writes: true,
  copies: 2,
  serves: slotsText(new Set(slots)),
  ...more,
});
const most = (ids: string[]) => Math.max(...ids.map((id) => ids.filter((other) => other === id).length));

test.each([
  [1, 2],
  [3, 2],
  [5, 1],
  [8, 2],
  [9, 3],
  [40, 2],
])("%i nodes share a board's partitions evenly, with %i copies", (nodes, asked) => {
  const targets = targetsOf(idsOf(nodes), asked);
  const copies = Math.min(nodes, asked);
  expect(new Set(targets.map((ids) => new Set(ids).size))).toEqual(new Set([copies]));
  for (let first = 0; first < targets.length; first += 16) {
    const board = targets.slice(first, first + 16);
    expect(most(board.flat())).toBe(Math.ceil((16 * copies) / nodes));
    expect(most(board.map(([writer]) => writer))).toBeLessThanOrEqual(Math.ceil(16 / nodes) + Number(nodes === 9));
  }
  expect(targetsOf(idsOf(nodes).reverse(), asked)).toEqual(targets);
});

test.each([3, 7, 8, 16])("a node that joins %i, or leaves them, moves less than twice its share", (nodes) => {
  const [before, after] = [targetsOf(idsOf(nodes), 2), targetsOf(idsOf(nodes + 1), 2)];
  const moved = after.flatMap((ids, slot) => ids.filter((id) => !before[slot].includes(id))).length;
  expect(moved / (after.flat().length / (nodes + 1))).toBeLessThan(2);
});

test("the old holder has a slot's reads and its lease until a target serves it", () => {
  const ids = idsOf(3);
  const targets = targetsOf(ids, 2)[0];
  const old = ids.find((id) => !targets.includes(id))!;
  const seen = (...serving: string[]) => {
    const placement = new SlotPlacement(ids.map((id) => nodeOf(id, serving.includes(id) ? [0] : [])));
    return [placement.holdersOf(0).map(({ id }) => id), placement.writers()[0].id, placement.isSettled(0)];
  };
  expect(seen(old)).toEqual([[old], old, false]);
  expect(seen(old, targets[1])).toEqual([[targets[1], old], targets[1], false]);
  expect(seen(old, ...targets)).toEqual([[...targets, old], targets[0], true]);
  expect(seen()).toEqual([targets, targets[0], false]);
});

test("writers that disagree keep the larger count, and say so", () => {
  const nodes = [nodeOf("a"), nodeOf("b", [], { copies: 3 }), nodeOf("c")];
  expect(new SlotPlacement(nodes).holdersOf(5)).toHaveLength(3);
  expect(disagreement(nodes)).toContain("--copies 2 and 3; the cluster keeps 3");
  expect(disagreement([nodes[0], nodes[2]])).toBeUndefined();
});
