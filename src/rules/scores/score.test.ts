import fc from "fast-check";
import { expect, test } from "vitest";
import { decimalText, scaleScore } from "./score.ts";

const scale = (score, decimals) => {
  const scaled: any = scaleScore([{ name: "score", order: "desc", decimals }], score);
  return scaled.code ?? scaled[0];
};

test.each([
  [0.1 + 0.2, 2, 30],
  [0.1 + 0.2 - 0.3, 0, 0],
  [1.005, 3, 1005],
  [-0, 0, 0],
  [2147483648, 0, 2147483648],
  [2 ** 53 - 1, 0, 2 ** 53 - 1],
  ["90071992547409.91", 2, 2 ** 53 - 1],
  ["-1.500", 1, -15],
  ["81.0719985961914", 3, 81072],
  ["81.07199859619140625", 3, 81072],
  ["81.0719985961915", 3, "invalid_event"],
  ["0.50000000000000000001", 1, "invalid_event"],
  [1.5, 0, "invalid_event"],
  [1.001, 2, "invalid_event"],
  [1.0000000001, 0, "invalid_event"],
  [1e15 + 0.5, 0, "invalid_event"],
  [90071992547409.9, 2, "invalid_event"],
  ["1e3", 0, "invalid_event"],
  [[1, 2], 0, "invalid_event"],
  [2 ** 53, 0, "score_out_of_range"],
  [1e300, 2, "score_out_of_range"],
  ["9007199254740993", 0, "score_out_of_range"],
])("%s with %i decimals is %s", (score, decimals, expected) => {
  expect(scale(score, decimals)).toBe(expected);
});

test("a score reads back exactly as text, and as a number it is exact or refused", () => {
  const property = fc.property(
    fc.maxSafeInteger(),
    fc.integer({ min: 0, max: 9 }),
    fc.nat(15),
    (large, decimals, digits) => {
      const scaled = Math.trunc(large / 10 ** digits) + 0;
      const text = decimalText(scaled, decimals);
      expect(scale(text, decimals)).toBe(scaled);
      expect(Math.abs(scaled) < 1e15 ? [scaled] : [scaled, "invalid_event"]).toContain(scale(Number(text), decimals));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
