import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTime } from "./time.ts";

test("agrees with Date on any time, in any offset", () => {
  const date = fc.date({ min: new Date("0001-01-02"), max: new Date("9999-12-30"), noInvalidDate: true });
  const part = (max) => fc.nat(max).map((value) => `${value}`.padStart(2, "0"));
  const offset = fc.tuple(fc.constantFrom("+", "-"), part(23), fc.constant(":"), part(59)).map((all) => all.join(""));
  fc.assert(
    fc.property(date, fc.oneof(offset, fc.constant("Z")), (time, zone) => {
      const text = time.toISOString().replace("Z", zone);
      expect(parseTime(text)).toBe(Date.parse(text));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test.each([
  ["2027-01-01T00:00:00Z", "2027-01-01T00:00:00.000Z"],
  ["2027-01-01t00:00:00.5z", "2027-01-01T00:00:00.500Z"],
  ["2027-01-01 01:00:00.1239999+01:00", "2027-01-01T00:00:00.123Z"],
  ["2000-02-29T00:00:00.07-00:30", "2000-02-29T00:30:00.070Z"],
])("reads %s", (text, utc) => {
  expect(new Date(parseTime(text)).toISOString()).toBe(utc);
});

test.each([
  "2027-02-29T00:00:00Z",
  "2028-02-30T00:00:00Z",
  "2100-02-29T00:00:00Z",
  "2027-04-31T00:00:00Z",
  "2027-13-01T00:00:00Z",
  "2027-01-00T00:00:00Z",
  "2027-01-01T24:00:00Z",
  "2027-01-01T00:60:00Z",
  "2027-01-01T00:00:61Z",
  "2027-01-01T00:00:00+24:00",
  "2027-01-01T00:00:00",
  "2027-01-01T00:00:00Z\n",
  "2027-01-01",
])("refuses %j", (text) => {
  expect(parseTime(text)).toBeNaN();
});
