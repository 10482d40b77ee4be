import { expect, test } from "vitest";
import { Arena } from "../../memory/arena.ts";
import { Pool } from "../../memory/pool.ts";
import { Publisher } from "./publisher.ts";
import { Versions } from "./versions.ts";

const MIB = 2 ** 20;

test.each([
  [{ atMost: 60 * MIB }, 10, 16],
  [{ atMost: 60 * MIB }, 400, 25],
  [{ atMost: 20 * MIB }, 400, 20],
  [60 * MIB, 10, 60],
])("a budget of %j beside %i MiB of data keeps %i MiB of versions", (budget, dataMib, keptMib) => {
  const pool = new Pool();
  const arena = new Arena(pool, 0, 0);
  const publisher = new Publisher(pool, budget, () => 0);
  const versions = new Versions(1);
  const version = (number) => ({ number, committedAt: 0, tag: 0, addresses: [0] });
  for (let i = 0; i < dataMib; i++) arena.allocate(MIB / 8);
  versions.restart(version(0));
  for (let number = 1; number <= 100; number++) {
    arena.retire(arena.allocate(MIB / 8));
    publisher.publish(versions, version(number), [arena.takeRetired()]);
    publisher.flush();
  }
  expect(Math.ceil(publisher.keptBytes / MIB)).toBe(keptMib);
});
