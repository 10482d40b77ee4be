import fc from "fast-check";
import { expect, test } from "vitest";
import { decimalText, scaleScore } from "../../rules/scores/score.ts";
import { NumberReader } from "./numbers.ts";

function read(cells: unknown[], decimals = 3, separator = ",") {
  const reader = new NumberReader(decimals);
  reader.learn(() => cells, separator);
  return cells.map((cell) => reader.read(cell));
}

test.each([
  ["0", 0],
  ["-0.0", 0],
  [" +012.50 ", 12.5],
  [".5", 0.5],
  ["12,5", 12.5],
  ["1,234.5", 1234.5],
  ["1.234,5", 1234.5],
  ["1\u202f234,5", 1234.5],
  ["1'234", 1234],
  ["12,34,567", 1234567],
  ["1.9005E+03", 1900.5],
  ["25e-3", 0.025],
  ["−3.5", -3.5],
  ["(3.5)", -3.5],
  ["3.5-", -3.5],
  ["１２", 12],
  ["1:21.072", 81.072],
  ["1:21,072", 81.072],
  ["2:03:45", 7425],
  ["0.30000000000000004", 0.3],
  [0.1 + 0.2, 0.3],
  ["9007199254740.991", "9007199254740.991"],
])("reads %j", (cell, value) => {
  expect(read([cell])).toEqual([value]);
});

test.each([
  "",
  " ",
  "n/a",
  "NaN",
  "Infinity",
  "0x10",
  "12 pts",
  "1:75",
  "1,2,3",
  "-",
  ".",
  "e5",
  "5%",
  null,
  true,
  [1],
])("refuses %j", (cell) => {
  expect(() => read([cell])).toThrow(/empty|not a number/);
});

test("a later value settles what an earlier one means", () => {
  expect(read(["1.234", "5,5"])).toEqual([1234, 5.5]);
  expect(read(["1,234", "5,5"])).toEqual([1.234, 5.5]);
  expect(read(["1,234", "5.5"], 3, ";")).toEqual([1234, 5.5]);
  expect(() => read(["5.5", "6,5"])).toThrow("is not a number with a decimal point");
});

test("with no such value, only the reading that suits the board and the separator is taken", () => {
  expect(read(["81.072"], 3)).toEqual([81.072]);
  expect(read(["81,072"], 0)).toEqual([81072]);
  expect(() => read(["81,072"], 3)).toThrow("--decimal");
  expect(() => read(["1.000"], 0)).toThrow("--decimal");
  expect(() => read(["81.072"], 3, ";")).toThrow("--decimal");
  expect(new NumberReader(0, ",").read("1.000")).toBe(1000);
});

test("every score that a board can hold reaches it exactly, and one more digit does not", () => {
  fc.assert(
    fc.property(fc.maxSafeInteger(), fc.nat(15), fc.nat(9), (large, shortenBy, decimals) => {
      const scaled = Math.trunc(large / 10 ** shortenBy) + 0;
      const send = (text: string) =>
        scaleScore([{ name: "score", order: "desc", decimals }], new NumberReader(decimals, ".").read(text));
      expect(send(decimalText(scaled, decimals))).toEqual([scaled]);
      const digits = `${Math.abs(scaled)}`.padStart(decimals + 1, "0");
      const point = digits.length - decimals;
      expect(send(`${digits.slice(0, point)}.${digits.slice(point)}4`)).toMatchObject({ status: "rejected" });
    }),
    { seed: 1, numRuns: 3000 },
  );
});
