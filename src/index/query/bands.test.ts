import { expect, test } from "vitest";
import { IndexDriver, random, someRules } from "../../../test/support/index-driver.ts";
import { naiveRanking } from "../../../test/support/naive.ts";
import { bandFinder, countReaching, rankOfScore, rankOnLine, scoreOnLine } from "./bands.ts";
import { rankedSlice } from "./queries.ts";

function viewOf(scores, ties, column = { order: "desc", decimals: 0 }) {
  const driver = new IndexDriver({ ...someRules(0), ties, columns: [{ name: "score", ...column }] }, random(1));
  driver.commit(scores.map((score, i) => ({ id: `p${i}`, score: [score], reachedAt: i })));
  return driver.view(driver.versions[0]);
}

test.each([
  ["shared", { top_percent: 50 }, 3],
  ["dense", { top_percent: 50 }, 3],
  ["earliest", { top_percent: 50 }, 2],
  ["shared", { max_rank: 3 }, 3],
  ["dense", { max_rank: 3 }, 4],
  ["earliest", { max_rank: 9 }, 4],
  ["shared", { top_percent: 0.001 }, 1],
  ["shared", { score: 6.5 }, 3],
  ["shared", { score: 7.2 }, 1],
])("of 9, 7, 7, 4 with %s ties, %o is reached by %i", (ties, line, count) => {
  expect(countReaching(viewOf([9, 7, 7, 4], ties), line)).toBe(count);
});

test("float noise moves no line", () => {
  const scores = Array.from({ length: 3000 }, (_, i) => i);
  expect(countReaching(viewOf(scores, "shared"), { top_percent: 1.1 })).toBe(33);
  expect(countReaching(viewOf(scores, "shared", { order: "asc", decimals: 2 }), { score: 0.29 })).toBe(30);
});

test.each(["shared", "earliest", "dense"])("nobody reaches a line of an empty board with %s ties", (ties) => {
  const view = viewOf([], ties);
  for (const line of [{ max_rank: 1 }, { top_percent: 10 }]) {
    expect([countReaching(view, line), scoreOnLine(view, line), rankOnLine(view, line)]).toEqual([0, undefined, 1]);
  }
});

test.each(Array.from({ length: 24 }, (_, seed) => seed))("lines agree with a sorted array, seed %i", (seed) => {
  const next = random(seed);
  const driver = new IndexDriver(someRules(seed), next);
  driver.commitRandom(200, 0.1);
  const view = driver.view(driver.versions[0]);
  const { model } = driver.versions[0];
  const rows = naiveRanking(view.rules, model);
  const sign = view.rules.columns[0].order === "desc" ? 1 : -1;
  const reaches = (row, { max_rank, top_percent, score }: any) => {
    if (max_rank) return row.rank <= max_rank;
    if (top_percent) return rows.filter((other) => other.rank < row.rank).length * 100 < top_percent * rows.length;
    return sign * row.score[0] >= sign * score;
  };
  for (let round = 0; round < 10; round++) {
    const bands = [
      { name: "rank", max_rank: 1 + next(160) },
      { name: "percent", top_percent: 1 + next(100) },
      { name: "score", score: (next(20) - 10) / 2 },
    ];
    for (const band of bands) {
      const inside = rows.filter((row) => reaches(row, band));
      expect(countReaching(view, band)).toBe(inside.length);
      if (band.name === "score") continue;
      expect(rows.filter((row) => row.rank <= rankOnLine(view, band))).toEqual(inside);
      if (inside.length < rows.length) expect(scoreOnLine(view, band)).toEqual(inside.at(-1).score);
    }
    expect(rankedSlice(view, 0, view.total).map(bandFinder(view, bands))).toEqual(
      rows.map((row) => bands.find((band) => reaches(row, band))),
    );
    const newcomer = { id: "newcomer", score: view.rules.columns.map(() => next(11) - 5), reachedAt: 9e12 };
    const joined = naiveRanking(view.rules, [...model, newcomer]).find((row) => row.id === "newcomer");
    expect(rankOfScore(view, newcomer.score)).toBe(joined.rank);
  }
});
