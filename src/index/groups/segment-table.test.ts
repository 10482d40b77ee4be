import { expect, test } from "vitest";
import { random } from "../../../test/support/naive.ts";
import { Arena } from "../../memory/arena.ts";
import { Pool } from "../../memory/pool.ts";
import { rootsAt, SegmentTable } from "./segment-table.ts";

test.each([1, 2, 3, 4])("seed %i: a version and the one before it read as arrays would, and nothing leaks", (seed) => {
  const next = random(seed);
  const pool = new Pool(true);
  const arena = new Arena(pool, 0, 0);
  const table = new SegmentTable(arena, 0, 0);
  const read = ({ address, count }) =>
    Array.from({ length: count }, (_, i) => rootsAt(pool.slabs, address, count, i + 1).members);
  const freeRetired = () => {
    for (const block of arena.takeRetired().blocks) pool.free(block);
  };
  const model: number[] = [];
  for (let round = 1; round <= 40; round++) {
    arena.edition = round;
    const before = { address: table.address, count: table.count, model: model.join() };
    const numbers = new Set(Array.from({ length: model.length && next(6) }, () => 1 + next(model.length)));
    for (let added = next(4) ? next(20) : next(1 << (seed * 3)); added > 0; added--) numbers.add(model.push(0));
    for (const number of numbers) model[number - 1] = 1 + next(1e9);
    while (table.count < model.length) table.grow();
    for (const number of numbers) table.set(number, { members: model[number - 1], scores: 0 });
    expect(read(before).join()).toBe(before.model);
    freeRetired();
    expect(read(table).join()).toBe(model.join());
    expect(table.get(model.length + 1).members).toBe(0);
  }
  table.dispose();
  freeRetired();
  expect(pool.usedBytes).toBe(0);
});
