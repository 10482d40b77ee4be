import { expect, test } from "vitest";
import { IndexDriver, random, someRules } from "../../../test/support/index-driver.ts";
import { histogram } from "./histogram.ts";

function histogramOf(scores, buckets) {
  const driver = new IndexDriver(someRules(0), random(1));
  driver.commit(scores.map((score, i) => ({ id: `p${i}`, score: [score] })));
  return histogram(driver.view(driver.versions[0]), buckets).map(({ from, to, count }) => [from, to, count]);
}

test("few scores make few buckets", () => {
  expect(histogramOf([], 5)).toEqual([]);
  expect(histogramOf([7, 7], 5)).toEqual([[7, 7, 2]]);
  expect(histogramOf([0, 4, 5, 9, 9], 2)).toEqual([
    [0, 4, 2],
    [5, 9, 3],
  ]);
});

test("the widest range of scores stays exact", () => {
  const most = Number.MAX_SAFE_INTEGER;
  expect(histogramOf([-most, 0, 1, most], 2)).toEqual([
    [-most, 0, 2],
    [1, most, 2],
  ]);
});

test.each(Array.from({ length: 8 }, (_, seed) => seed))("every player is in one bucket, seed %i", (seed) => {
  const next = random(seed);
  const driver = new IndexDriver(someRules(seed), next);
  driver.commitRandom(300, 0.1);
  const { model } = driver.versions[0];
  const most = 1 + next(40);
  const buckets = histogram(driver.view(driver.versions[0]), most);
  expect(buckets.length).toBeLessThanOrEqual(most);
  expect(buckets.reduce((sum, { count }) => sum + count, 0)).toBe(model.length);
  for (const { from, to, count } of buckets) {
    expect(count).toBe(model.filter((row) => row.score[0] >= from && row.score[0] <= to).length);
  }
});
