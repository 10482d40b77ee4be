import { expect, test } from "vitest";
import { type TimeOptions, TimeReader } from "./times.ts";

function read(cells: unknown[], options: TimeOptions = {}) {
  const reader = new TimeReader(options);
  reader.learn(() => cells);
  return cells.map((cell) => new Date(reader.read(cell)).toISOString());
}

test.each([
  "2024-10-18T14:00:04Z",
  "2024-10-18 14:00:04",
  "2024-10-18T19:30:04+0530",
  "2024-10-18 10:00:04-04",
  "2024-10-18 14:00:04.000123 UTC",
  "2024/10/18 14:00:04",
  "18.10.2024 14:00:04",
  "18/10/24 14:00:04",
  "10/18/2024, 2:00:04\u202fPM",
  "Fri, 18 Oct 2024 14:00:04 GMT",
  "October 18th, 2024 at 2:00:04 p.m.",
  "18-Oct-2024 14:00:04",
  "1729260004",
  1729260004000,
  "1729260004000000",
])("reads %j", (cell) => {
  expect(read([cell])).toEqual(["2024-10-18T14:00:04.000Z"]);
});

test.each([
  "",
  "2023-02-29",
  "2024-13-01",
  "2024-10-18 25:00",
  "18 Foo 2024",
  "1:21.072",
  "45583.5",
  "2024-10-18 14:00 CET",
])("refuses %j", (cell) => {
  expect(() => read([cell])).toThrow(/empty|not a date/);
});

test("the order of day and month comes from the file or the option, never from a guess", () => {
  expect(read(["01/02/2024", "25/12/2024"])[0]).toBe("2024-02-01T00:00:00.000Z");
  expect(read(["01/02/2024", "12/25/2024"])[0]).toBe("2024-01-02T00:00:00.000Z");
  expect(read(["01/02/2024"], { dateOrder: "mdy" })[0]).toBe("2024-01-02T00:00:00.000Z");
  expect(() => read(["01/02/2024"])).toThrow("--date-order");
  expect(() => read(["25/12/2024", "12/25/2024"])).toThrow("not a date");
});

test("a zone applies to times without an offset, across its clock changes", () => {
  const timezone = "America/New_York";
  expect(
    read(["2026-03-08 01:59", "2026-03-08 03:00", "2026-11-01 01:30", "2026-07-01T00:00:00Z"], { timezone }),
  ).toEqual([
    "2026-03-08T06:59:00.000Z",
    "2026-03-08T07:00:00.000Z",
    "2026-11-01T05:30:00.000Z",
    "2026-07-01T00:00:00.000Z",
  ]);
  expect(read(["2026-07-01 12:00 AM"], { timezone: "Asia/Kolkata" })).toEqual(["2026-06-30T18:30:00.000Z"]);
  expect(() => read(["2026-03-08 02:30"], { timezone })).toThrow("skipped");
  expect(() => read([], { timezone: "Mars/Olympus" })).toThrow("not a time zone");
});
