import { EventEmitter, once } from "node:events";
import { expect, test } from "vitest";
import { nextTurn } from "../pacer.ts";
import { Admission } from "./admission.ts";
import { RECORDS_PER_COMMIT } from "./partition-writer.ts";

test("a turn lets in a commit's worth, in order, and counts the rest as waiting", async () => {
  const admission = new Admission(async () => {});
  const admitted: number[] = [];
  const size = RECORDS_PER_COMMIT / 2;
  const waits = [0, 1, 2, 3, 4].map(async (request) => {
    await admission.wait(size, 1, 1);
    admitted.push(request);
  });
  expect(admission.events).toBe(3 * size);
  await nextTurn();
  expect([admitted, admission.events]).toEqual([[0, 1, 2, 3], size]);
  await Promise.all(waits);
  expect([admitted, admission.events]).toEqual([[0, 1, 2, 3, 4], 0]);
});

test("requests that are spread over many boards all go in together", () => {
  const admission = new Admission(async () => {});
  for (let request = 0; request < 100; request++) expect(admission.wait(1000, 1000, 1000)).toBeUndefined();
});

test.each([
  ["over so many boards that they would not meet", 1000, 100_000, 1],
  ["with plenty for each board", 20, 1000, 2],
])("requests %s take turns", (_, boards, boardsInUse, admitted) => {
  const admission = new Admission(async () => {});
  const waits = Array.from({ length: 10 }, () => admission.wait(3000, boards, boardsInUse));
  expect(waits.filter((wait) => !wait)).toHaveLength(admitted);
});

test("while a commit is under way, no further turn starts", async () => {
  const commit = new EventEmitter();
  const admission = new Admission(async () => void (await once(commit, "landed")));
  admission.wait(RECORDS_PER_COMMIT, 1, 1);
  const second = admission.wait(1, 1, 1);
  for (let turn = 0; turn < 3; turn++) await nextTurn();
  expect(admission.events).toBe(1);
  commit.emit("landed");
  await second;
  expect(admission.events).toBe(0);
});
