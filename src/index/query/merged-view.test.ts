import { expect, test } from "vitest";
import { IndexDriver, random, someRules } from "../../../test/support/index-driver.ts";
import { countAboveIn } from "./merged-view.ts";

// Seeds with shared ties and one column, in both orders. The smallest partitions are lists, and one is empty.
test.each([0, 3, 9, 24])("a sorted batch counts the better scores of all partitions, seed %i", (seed) => {
  const [rules, next] = [someRules(seed), random(seed + 1)];
  const drivers = [900, 300, 40, 3, 1].map((players) => new IndexDriver(rules, next, { players }));
  const sign = rules.columns[0].order === "asc" ? 1 : -1;
  for (let round = 0; round < 12; round++) {
    for (const [i, driver] of drivers.entries()) driver.commitRandom(150, i === 4 ? 1 : round % 4 === 3 ? 0.8 : 0.1);
    const versions = drivers.map((driver) => driver.versions.at(-1 - next(Math.min(3, round + 1))));
    const scores = versions.flatMap(({ model }) => model.map((row) => row.score[0]));
    const asked = Array.from({ length: 4 + next(300) }, () => scores[next(scores.length)] + next(3) - 1);
    const parts = drivers.map((driver, i) => driver.view(versions[i]));
    expect(countAboveIn(parts, asked.map((score) => ({ score: [score] })) as any)).toEqual(
      asked.map((score) => scores.filter((other) => sign * other < sign * score).length),
    );
  }
});
