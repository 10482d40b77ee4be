import { expect, test } from "vitest";
import { random } from "../../../test/support/naive.ts";
import { Pool } from "../../memory/pool.ts";
import { Duplicates, MOST_LISTED } from "./duplicates.ts";

test.each([8, 100, 5000])(
  "a table of %i finds exactly its newest events, and knows how late the forgotten were",
  (size) => {
    const next = random(size);
    const budget = { eventsPerBoard: size, bytes: 2 ** 24, usedBytes: 0, smallBytes: 0 };
    const pool = new Pool(true);
    const table = new Duplicates(pool, budget);
    const listed = Math.min(size, MOST_LISTED);
    const coverage = table.cover(7, 2 ** 33, Number.NEGATIVE_INFINITY);
    const added: { fingerprint: number; time: number; record: number }[] = [];
    for (let i = 0; i < size * 3 + 50; i++) {
      // Few different low bits, so that chains are long and run through places that have been reused.
      added.push({ fingerprint: next(64) + next(size) * 2 ** 36, time: next(1e6) * 1000, record: 2 ** 33 + i });
      table.add(coverage, [{ kind: "event", ...added[i] }]);
      if (i % Math.ceil(size / 50) !== 0) continue;
      const { fingerprint } = added[next(added.length)];
      // Events that began in a list are known by half of their fingerprint, and share the latest of their times.
      const matches = (event) =>
        event.record - 2 ** 33 < listed
          ? (event.fingerprint | 0) === (fingerprint | 0)
          : event.fingerprint === fingerprint;
      const held = added.slice(-size).filter(matches);
      expect(table.find(fingerprint) ?? []).toEqual(held.reverse().map(({ record }) => ({ stream: 7, record })));
      const forgotten = i < size ? [] : added.slice(0, Math.max(i + 1 - size, listed));
      expect(coverage.forgottenUpTo).toBe(Math.max(...forgotten.map((event) => event.time + 999)));
    }
    table.dispose();
    expect([budget.usedBytes, budget.smallBytes, pool.usedBytes]).toEqual([0, 0, 0]);
  },
);

test("a table still finds its newest events when its count of them wraps", () => {
  const table = new Duplicates(new Pool(), { eventsPerBoard: 64, bytes: 2 ** 24, usedBytes: 0, smallBytes: 0 });
  const coverage = table.cover(7, 0, 0);
  const fingerprintOf = (record) => (record % 5) + (record % 1009) * 2 ** 32;
  for (let record = 0; record < 2 ** 25 + 100; record++) {
    table.add(coverage, [{ kind: "event", fingerprint: fingerprintOf(record), time: 0 }]);
    if (record < 2 ** 25 - 100) continue;
    expect(table.find(fingerprintOf(record - 63))).toEqual([{ stream: 7, record: record - 63 }]);
    expect(table.find(fingerprintOf(record - 64))).toBeUndefined();
  }
});
