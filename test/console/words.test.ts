import { expect, test } from "vitest";
import { ratesBetween, verdictOf } from "../../console/admin/verdict.ts";
import { rowLayout } from "../../console/standings/rows/row-layout.ts";
import { refusalsOf } from "../../console/ui/refusals.ts";
import { RankledgerError } from "../../src/client/index.ts";
import { explain } from "../../src/contract/parse.ts";
import { boardSettings } from "../../src/contract/settings.ts";

const FIELDS = Object.entries({
  decimals: "Decimals",
  prizes: "Prizes",
  min_score: "Reject below",
  max_score: "Reject above",
  "teams.best": "Best members",
}).map(([name, label]) => ({ name, label, path: name }));

test.each([
  [
    { decimals: 12, prizes: [1, 1.5] },
    { decimals: "Must be at most 9.", prizes: expect.any(String) },
  ],
  [{ segments: ["clan"], teams: { segment: "clan", best: 0 } }, { "teams.best": "Must be at least 1." }],
  [{ min_score: 2, max_score: 1 }, { min_score: "“Reject below” is above “Reject above”." }],
  [{ partitions: 0.5 }, { undefined: expect.stringContaining("partitions") }],
])("the server's refusal of %j finds its fields, in their words", (settings, expected) => {
  const detail = explain(boardSettings.safeParse(settings).error!, settings);
  const refusals = refusalsOf(new RankledgerError({ code: "invalid_request", detail, status: 400 }), FIELDS);
  expect(Object.fromEntries(refusals.map(({ field, text }) => [field, text]))).toEqual(expected);
});

test("a row gives up every decoration, and then its one line, before a name gives way", () => {
  const needs = { rank: 2.4, name: 15, scores: [5, 2, 5], rounds: 0, labels: true };
  expect(
    [70, 37, 34, 28]
      .map((width) => rowLayout(width, needs))
      .map(({ stacked, decorations }) => [stacked, decorations.join()]),
  ).toEqual([
    [false, "move,monogram,labels,bar"],
    [false, "move"],
    [false, ""],
    [true, "move,monogram"],
  ]);
  expect(rowLayout(14, needs).scale).toBeLessThan(0.7);
});

test("a node is judged by what it has answered lately", () => {
  const at = (seconds) => new Date(seconds * 1000).toISOString();
  const traffic = (seconds, applied, failed, more = {}) => ({
    measured_at: at(seconds),
    events: { applied, duplicate: 0, rejected: failed },
    writes: { "5xx": failed, "429": 0 },
    requests: { "5xx": failed },
    oldest_write_seconds: 0,
    last_failure: { at: at(100), detail: "the disk is full" },
    ...more,
  });
  const judged = (before, after, more = {}) =>
    verdictOf({ seasons: [], traffic: after, ...more } as any, ratesBetween(before, after));
  expect(ratesBetween(traffic(98, 5, 1), traffic(100, 25, 7))).toEqual({
    recorded: 10,
    rejected: 3,
    failedWrites: 3,
    errors: 3,
  });
  expect(judged(traffic(98, 5, 1), traffic(100, 5, 7))).toMatchObject({
    tone: "bad",
    title: "Writes are failing",
    cause: expect.stringContaining("The disk is full."),
  });
  const later = [traffic(198, 5, 7), traffic(200, 9, 7)] as const;
  expect(judged(...later).title).toBe("Healthy");
  expect(judged(...later, { writes_refused: "out of memory" }).cause).toBe("Out of memory.");
  expect(judged(...later, { seasons: [{ season_id: "a.1", freshness_seconds: 9 }] }).title).toBe("Reads are stale");
  expect(judged(later[0], traffic(200, 5, 7, { oldest_write_seconds: 8 })).title).toBe("Writes are stuck");
});
