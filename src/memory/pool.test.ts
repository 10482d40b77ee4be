import { expect, test } from "vitest";
import { Pool } from "./pool.ts";
import { Slabs, slabOf } from "./slabs.ts";

const MIB = 2 ** 20;

test("an empty slab is replaced on every thread, and is not used until they have all heard", () => {
  const pool = new Pool();
  const posted: SharedArrayBuffer[] = [];
  pool.onSlab = (buffer) => posted.push(buffer);
  const reader = new Slabs(() => posted.shift());
  const take = (count) => Array.from({ length: count }, () => pool.allocate(MIB / 8));
  const blocks = take(63 + 64 + 64);
  const kept = blocks.pop() as number;
  pool.slabs.setInt(kept, 5, 77);
  for (const block of blocks) pool.free(block);
  reader.catchUp();
  const before = [...reader.buffers];
  expect(pool.idleBytes).toBe(190 * MIB);

  const reuse = pool.releaseEmptySlabs();
  expect(pool.idleBytes).toBe(126 * MIB);
  expect(new Set(take(127).map(slabOf))).toEqual(new Set([0, 2, 3]));
  reader.catchUp();
  expect(before.map((buffer, slab) => reader.buffers[slab] === buffer)).toEqual([true, false, true]);
  expect(reader.int(kept, 5)).toBe(77);

  reuse();
  const block = take(64).find((address) => slabOf(address) === 1) as number;
  pool.slabs.setInt(block, 5, 88);
  expect(reader.int(block, 5)).toBe(88);
});
