import { afterEach, expect, test, vi } from "vitest";
import { nextTurn, pacer } from "./pacer.ts";

afterEach(() => vi.restoreAllMocks());

test.each([1, 8])("%i pieces of long work keep the event loop for a few milliseconds at a time", async (pieces) => {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const work = async () => {
    for (const pause = pacer(); now < 2000; await pause()) now += 0.1;
  };
  const working = Promise.all(Array.from({ length: pieces }, work));
  let longest = 0;
  for (let before = now; now < 2000; before = now) {
    await nextTurn();
    longest = Math.max(longest, now - before);
  }
  await working;
  expect(longest).toBeLessThan(6);
});
