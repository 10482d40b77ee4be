import { describe, expect, test } from "vitest";
import { expectView, IndexDriver, random, someRules } from "../../test/support/index-driver.ts";
import { TINY_LIMITS } from "../../test/support/naive.ts";
import { tableOf } from "../../test/support/tables.ts";
import { neighbors, ranks } from "./query/queries.ts";
import { INDEX_LIMITS } from "./set/range.ts";

function expectStandings(driver, version) {
  const { layout } = driver.index.shape;
  const view = driver.view(version);
  const cells = version.everyone.map((row) => layout.cellAt(view.handleOf(row.player), view.records));
  expect(cells.map((cell) => driver.index.standingOf(cell))).toEqual(version.everyone.map((row) => row.after));
  expect(version.everyone.filter((row, i) => layout.newestTime(cells[i]) < row.newest)).toEqual([]);
}

describe("the index against a sorted array", () => {
  test.each(Array.from({ length: 32 }, (_, seed) => seed))("seed %i, old versions and restores included", (seed) => {
    const next = random(seed);
    // With a directory of one page, each commit has a new writer.
    const limits = seed % 5 < 2 ? { ...TINY_LIMITS, directorySlots: 512 } : TINY_LIMITS;
    const driver = new IndexDriver(someRules(seed), next, { limits });
    for (let commit = 0; commit < 60; commit++) {
      // The board grows, then drains, then grows again, so ranges and pages both split and merge.
      driver.commitRandom(1 + next(40), commit >= 25 && commit < 45 ? 0.9 : 0.1);
      if (next(15) === 0) expect(driver.restore(driver.versions[next(driver.versions.length)])).toBe(true);
      driver.keepVersions(4);
      const version = driver.versions[next(driver.versions.length)];
      expectView(driver.view(version), version.model);
      if (commit % 10 === 9) expectStandings(driver, version);
      const table = commit % 12 === 0 ? tableOf([driver.index.shape], [version.address]).rankings : undefined;
      if (table) expectView(table.view(), version.model);
      if (driver.rules.segments.length > 0) {
        const value = `r${next(3)}`;
        const members = version.model.filter((row) => row.region === value);
        expectView(driver.view(version, { name: "region", value }), members);
        if (table) expectView(table.view({ name: "region", value }), members);
      }
    }
    driver.keepVersions(1);
    expect(driver.index.bytes).toBe(driver.pool.usedBytes);
    driver.dispose();
    expect(driver.pool.usedBytes).toBe(0);
  });

  test("with long pages of short ranges", () => {
    const limits = { ...INDEX_LIMITS, baseKeys: 8 };
    const driver = new IndexDriver(someRules(1), random(2), { limits, players: 2000 });
    for (let commit = 0; commit < 8; commit++) driver.commitRandom(700, 0.1);
    for (const version of driver.versions.slice(-2)) expectView(driver.view(version), version.model);
  });

  test("with commits that overflow the deferred changes", () => {
    const driver = new IndexDriver(someRules(8), random(3), { players: 3000 });
    for (const size of [3000, 12_000]) driver.commitRandom(size, 0.1);
    for (const version of driver.versions.slice(-2)) expectView(driver.view(version), version.model);
  });

  test("at full-sized limits", () => {
    const driver = new IndexDriver(someRules(0), random(1), { limits: INDEX_LIMITS, players: 6000 });
    for (let commit = 0; commit < 12; commit++) driver.commitRandom(2000, commit < 8 ? 0.05 : 0.8);
    expectView(driver.view(driver.versions[7]), driver.versions[7].model);
    expectView(driver.view(driver.versions[11]), driver.versions[11].model);
    driver.restore(driver.versions[7]);
    driver.commitRandom(2000, 0.5);
    for (const version of driver.versions.slice(-2)) expectView(driver.view(version), version.model);
  });
});

test.each([
  ["out of order", (parts) => parts.toReversed()],
  ["listed twice", (parts) => [parts[0], ...parts]],
  ["cut short", (parts) => [parts[0].subarray(0, -2)]],
])("players who are %s are not restored", (_, harm) => {
  const driver = new IndexDriver(someRules(0), random(1));
  driver.commitRandom(100, 0);
  expect(driver.restore(driver.versions[0], harm(driver.pack(driver.versions[0])))).toBe(false);
});

test("1,000,000 players on one score: a move, a rank and a window each compare a few ids", () => {
  const driver = new IndexDriver(someRules(0), random(1), { limits: INDEX_LIMITS, modelled: false });
  const id = (n) => `player-${`${n}`.padStart(7, "0")}`;
  for (let start = 0; start < 1e6; start += 50_000) {
    driver.commit(Array.from({ length: 50_000 }, (_, i) => ({ id: id(((start + i) * 7919) % 1e6), score: [5] })));
    driver.keepVersions(1);
  }
  const { layout } = driver.index.shape;
  const compareIds = layout.compareIds.bind(layout);
  let comparisons = 0;
  layout.compareIds = (a, b) => {
    comparisons++;
    return compareIds(a, b);
  };
  driver.commit([{ id: id(500_000), score: [6] }]);
  const view = driver.view(driver.versions.at(-1));
  expect(ranks(view, [id(500_000), id(999_999)]).map((entry) => entry?.rank)).toEqual([1, 2]);
  expect(neighbors(view, id(499_999), 1)?.map((entry) => entry.playerId)).toEqual([499_998, 499_999, 500_001].map(id));
  expect(comparisons).toBeLessThan(20);
});
