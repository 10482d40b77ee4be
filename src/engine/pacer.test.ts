import { expect, test } from "vitest";
import { nextTurn, Pacer } from "./pacer.ts";

test.each([1, 8])("%i pieces of long work keep the event loop for a few milliseconds at a time", async (pieces) => {
  let now = 0;
  const pacer = new Pacer(() => now);
  const work = async () => {
    for (const pause = pacer.start(); now < 2000; await pause()) now += 0.1;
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
