import { describe, expect, test } from "vitest";
import { periodAfter, periodAt, periodOfLabel, scheduleProblem } from "./calendar.ts";

process.env.TZ = "Europe/Moscow";

const at = Date.parse;
const DAY = 86_400_000;
const QUARTER_HOUR = 900_000;
const period = (label, from, to) => ({ label, startsAt: at(from), endsAt: at(to) });

/** Counts Thursdays back to the start of the year. */
function naiveWeek(date) {
  const day = new Date(date);
  let thursday = +day + (4 - (day.getUTCDay() || 7)) * DAY;
  const year = new Date(thursday).getUTCFullYear();
  let week = 0;
  for (; new Date(thursday).getUTCFullYear() === year; thursday -= 7 * DAY) week++;
  return `${year}-W${`${week}`.padStart(2, "0")}`;
}

/** Watches the wall calendar a quarter of an hour at a time, and starts a period whenever its label goes up. */
function naivePeriods(timeZone, around, labelOfDate) {
  const format = new Intl.DateTimeFormat("en-CA", { timeZone });
  const starts = [];
  for (let time = around - 35 * DAY; time < around + 35 * DAY; time += QUARTER_HOUR) {
    const label = labelOfDate(format.format(time));
    if (label > (starts.at(-1)?.label ?? "")) starts.push({ label, startsAt: time });
  }
  return starts.slice(1, -1).map((start, index) => ({ ...start, endsAt: starts[index + 2].startsAt }));
}

describe.each([
  ["America/New_York", "2026-03-08"],
  ["America/New_York", "2026-11-01"],
  ["America/Santiago", "2026-09-06"], // no midnight
  ["America/Santiago", "2026-04-05"], // midnight goes back to the day before
  ["America/Havana", "2026-11-01"], // two midnights, on the first of a month
  ["America/Asuncion", "2023-10-01"], // no midnight, on the first of a month
  ["Asia/Tehran", "2021-03-22"], // no midnight, on a Monday
  ["America/Nuuk", "2024-03-30"], // the gap ends at midnight
  ["Pacific/Apia", "2011-12-30"], // no such day
  ["Australia/Lord_Howe", "2026-10-04"],
  ["Asia/Kathmandu", "2027-01-01"], // in week 53 of the year before
  ["Pacific/Kiritimati", "2024-12-30"], // in week 1 of the year after
  ["UTC", "1970-01-01"],
])("%s around %s", (timezone, date) => {
  test.each([
    ["day", (text) => text],
    ["week", naiveWeek],
    ["month", (text) => text.slice(0, 7)],
  ])("every %s agrees with the wall calendar", (every, labelOfDate) => {
    const schedule = { every, timezone };
    const periods = naivePeriods(timezone, at(date), labelOfDate);
    expect(periods.length).toBeGreaterThan(0);
    for (const [index, expected] of periods.entries()) {
      expect(periodAt(schedule, index % 2 ? expected.startsAt : expected.endsAt - 1)).toEqual(expected);
      expect(periodAt(schedule, expected.startsAt)).toEqual(expected);
      expect(periodAfter(schedule, expected.startsAt - 1)).toEqual(expected);
      expect(periodAfter(schedule, expected.startsAt).startsAt).toBe(expected.endsAt);
      // Another spelling of the zone has nothing cached.
      expect(periodOfLabel({ every, timezone: timezone.toLowerCase() }, expected.label)).toEqual(expected);
    }
  });
});

test("New York's short day, on a server three hours ahead of UTC", () => {
  expect(new Date(2026, 2, 8).getTimezoneOffset()).toBe(-180);
  expect(periodAt({ every: "day", timezone: "America/New_York" }, at("2026-03-08T12:00Z"))).toEqual(
    period("2026-03-08", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
  );
});

test.each([
  ["0 18 * * SUN", "2027-02-03T00:00Z", period("20270131T2300Z", "2027-01-31T23:00Z", "2027-02-07T23:00Z")],
  ["30 2 * * *", "2026-03-08T07:00Z", period("20260308T0700Z", "2026-03-08T07:00Z", "2026-03-09T06:30Z")],
  ["30 1 * * *", "2026-11-01T06:45Z", period("20261101T0530Z", "2026-11-01T05:30Z", "2026-11-02T06:30Z")],
  ["0 * * * *", "2026-11-01T06:10Z", period("20261101T0600Z", "2026-11-01T06:00Z", "2026-11-01T07:00Z")],
  ["0 0 29 2 *", "2027-01-01T00:00Z", period("20240229T0500Z", "2024-02-29T05:00Z", "2028-02-29T05:00Z")],
  ["0 0 L * *", "2027-03-05T00:00Z", period("20270228T0500Z", "2027-02-28T05:00Z", "2027-03-31T04:00Z")],
])("cron %s in New York at %s", (cron, time, expected) => {
  expect(periodAt({ cron, timezone: "America/New_York" }, at(time))).toEqual(expected);
  expect(periodOfLabel({ cron, timezone: "US/Eastern" }, expected.label)).toEqual(expected);
});

test.each([
  [{ every: "day" }, ["2027-02-30", "2027-1-1", "2027-01", "1", "", "0000-01-01", "9999-12-31"]],
  [{ every: "week" }, ["2027-W53", "2027-W00", "2027-W1", "2027-01-04"]],
  [{ every: "month" }, ["2027-13", "2027-01-01"]],
  [{ cron: "0 18 * * *" }, ["20270131T1801Z", "2027-01-31T18:00Z", "20271331T1800Z", "1"]],
])("%j has no period labelled %j", (kind, labels) => {
  for (const label of labels) expect(periodOfLabel({ ...kind, timezone: "UTC" }, label)).toBeUndefined();
});

test("explicit windows have gaps and an end", () => {
  const [a, b] = [period("a", "2027-01-01", "2027-01-03"), period("b", "2027-01-05", "2027-01-06")];
  const windows = [
    { label: "b", starts_at: "2027-01-05T02:00:00+02:00", ends_at: "2027-01-06T00:00:00Z" },
    { label: "a", starts_at: "2027-01-01T00:00:00Z", ends_at: "2027-01-03T00:00:00Z" },
  ];
  const schedule = { windows, timezone: "UTC" };
  const times = [a.startsAt - 1, a.startsAt, a.endsAt, b.endsAt - 1, b.endsAt];
  expect(times.map((time) => periodAt(schedule, time))).toEqual([undefined, a, undefined, b, undefined]);
  expect(times.map((time) => periodAfter(schedule, time))).toEqual([a, b, b, undefined, undefined]);
  expect(["b", "c"].map((label) => periodOfLabel(schedule, label))).toEqual([b, undefined]);
});

test.each([
  ["61 * * * *", /minute/],
  ["soon", /parts/],
  ["0 0 0 1 1 * 2020", /parts/],
  ["2030-01-01T00:00:00", /five fields/],
  ["0 0 30 2 *", /never fires/],
  ["* * * * * *", /once a minute/],
  ["0,30 0 0 * * *", /once a minute/],
])("cron %s is refused", (cron, cause) => {
  expect(scheduleProblem({ cron, timezone: "UTC" })).toMatch(cause);
});

test.each(["* * * * *", "@weekly", "0 0 18 * * FRI"])("cron %s is accepted", (cron) => {
  expect(scheduleProblem({ cron, timezone: "Asia/Tokyo" })).toBeUndefined();
});
