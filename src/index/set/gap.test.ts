import { expect, test } from "vitest";
import { random } from "../../../test/support/naive.ts";
import { decodeGap, encodeGap, GAP_CODES } from "./gap.ts";

test("a gap is rounded up by at most a sixteenth, and only once", () => {
  const next = random(1);
  for (let bits = 0; bits < 32; bits++) {
    for (const seconds of [2 ** bits - 1, 2 ** bits, 2 ** bits + 1, next(2 ** bits), next(2 ** bits)]) {
      const code = encodeGap(seconds);
      expect(code).toBeLessThan(GAP_CODES);
      expect(decodeGap(code)).toBeGreaterThanOrEqual(seconds);
      expect(decodeGap(code)).toBeLessThanOrEqual(seconds * (17 / 16));
      expect(encodeGap(decodeGap(code))).toBe(code);
    }
  }
});

test("gaps out of range still give an upper bound", () => {
  const seconds = [-Infinity, -1, 2 ** 32 - 1, 2 ** 32, Infinity];
  expect(seconds.map(encodeGap).map(decodeGap)).toEqual([0, 0, 2 ** 32, Infinity, Infinity]);
});
