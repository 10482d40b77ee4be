import { expect, test } from "vitest";
import { draftOf, settingsOf } from "../../console/admin/settings-draft.ts";
import { FIELDS } from "../../console/admin/settings-form.ts";
import { STARTING_POINTS } from "../../console/admin/starting-points.ts";
import { boardSettings } from "../../src/contract/settings.ts";
import { settingsFields } from "../../src/contract/settings-fields.ts";

test("every setting has a field", () => {
  const covered = FIELDS.map(({ path }) => path.split(".")[0]);
  expect(Object.keys(settingsFields.shape).filter((name) => !covered.includes(name))).toEqual([]);
});

const window = { label: "spring", starts_at: "2027-03-01T09:00:00.000Z", ends_at: "2027-07-01T09:00:30.250Z" };
const UNUSUAL = [
  { schedule: { windows: [window] }, rulesets: ["a, b", "c"], min_score: 0, switch_on: "approval", partitions: 4 },
  { schedule: { cron: "0 18 * * FRI", timezone: "Asia/Tokyo" }, prizes: [10, 0], tiers: [{ name: "x", score: 0 }] },
  { columns: [{ name: "points" }, { name: "lap", order: "asc", decimals: 3, display: "time" }], public: true },
  {
    league: { divisions: ["low", "high"], size: 4, promote: 1, demote: 0 },
    brackets: [{ name: "crown", top_percent: 2.5, division: "high" }],
    prizes: [{ division: "high", amounts: [5, 2] }, { amounts: [1] }],
  },
];

test.each([...STARTING_POINTS.map(({ settings }) => settings), ...UNUSUAL])("the form gives back %j", (sent) => {
  const stored = boardSettings.parse(sent);
  expect(boardSettings.parse(settingsOf(draftOf(stored)))).toEqual(stored);
});
