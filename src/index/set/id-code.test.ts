import { expect, test } from "vitest";
import { IndexDriver, someRules } from "../../../test/support/index-driver.ts";
import { byBytes, random } from "../../../test/support/naive.ts";
import { idPrefix, learnIdCode } from "./id-code.ts";

/** The prefixes of these ids, under a code that was learned from the sample. */
function prefixes(sample, ids) {
  const driver = new IndexDriver(someRules(0), random(1), { modelled: false });
  driver.commit(ids.map((id) => ({ id, score: [1], banned: true })));
  const { index } = driver;
  const code = learnIdCode(index.edit().arena, sample);
  return ids.map((_, number) => idPrefix(index.shape.layout, code, index.handleOf(number)));
}

test.each(Array.from({ length: 30 }, (_, seed) => seed))("seed %i: prefixes never sort against their ids", (seed) => {
  const next = random(seed);
  const letters = ["0", "5", "9", "a", "k", "-", "\0", "z", "é", "\u{10FFFF}"];
  const text = (length, kinds) => Array.from({ length }, () => letters[next(kinds)]).join("");
  const stem = text(next(12), letters.length);
  const sample = Array.from({ length: 1 + next(20) }, () => stem + text(1 + next(12), 2 + (seed % 5)));
  const someId = () =>
    [...stem].slice(0, next(3) ? 99 : next(12)).join("") + text(1 + next(12), 1 + next(letters.length));
  const codes = prefixes(sample, [...new Set(Array.from({ length: 300 }, someId))].sort(byBytes));
  expect(codes).toEqual(codes.toSorted((a, b) => a - b));
  expect([codes[0] >= 0, codes.at(-1) < 0x7ff00000]).toEqual([true, true]);
});

test.each([
  ["serial numbers, learned from the first", (n) => `player-${`${n}`.padStart(8, "0")}`, 1],
  ["17 digits", (n) => `7656119${8e9 + n * 997}`, 9973],
])("%s are told apart", (_, id, sampleStep) => {
  const sample = ["admin", ...Array.from({ length: 64 }, (_, n) => id(n * sampleStep))];
  const ids = Array.from({ length: 1000 }, (_, n) => id(n * 1009));
  expect(new Set(prefixes(sample, ids)).size).toBe(ids.length);
});
