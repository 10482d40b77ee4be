import { expect, test } from "vitest";
import { Admission } from "./admission.ts";
import { RECORDS_A_COMMIT } from "./lane.ts";
import { nextTurn } from "./pacer.ts";

test("a turn lets in a commit's worth, in order, and counts the rest as waiting", async () => {
  const admission = new Admission();
  const admitted: number[] = [];
  const size = RECORDS_A_COMMIT / 2;
  const waits = [0, 1, 2, 3, 4].map(async (request) => {
    await admission.wait(size, 1);
    admitted.push(request);
  });
  expect(admission.events).toBe(3 * size);
  await nextTurn();
  expect([admitted, admission.events]).toEqual([[0, 1, 2, 3], size]);
  await Promise.all(waits);
  expect([admitted, admission.events]).toEqual([[0, 1, 2, 3, 4], 0]);
});

test("requests that are spread over many boards all go in together", () => {
  const admission = new Admission();
  for (let request = 0; request < 100; request++) expect(admission.wait(1000, 1000)).toBeUndefined();
});
