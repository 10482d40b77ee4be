import { expect, test } from "vitest";
import { Merges } from "./merges.ts";

test("the filter knows every id of many merges, on its own side, and no other", () => {
  const merges = new Merges({} as any, { keyOf: String, fenceRevision: 0 } as any, [1, 2]);
  const unlinked = { oldIds: [], revision: 0, pending: false };
  const numbers = Array.from({ length: 10_000 }, (_, i) => i);
  for (const i of numbers) {
    const changes = merges.filing({ from: `old${i}`, into: `new${i}`, mergeId: "m" } as any, unlinked, unlinked, 0);
    const filter = changes.filter(({ kind }) => kind === "link filter");
    merges.takeFilter(filter.map((change) => ({ ...change, dueAt: null, revision: i + 1 })));
  }
  const counts = (prefix: string) => [
    numbers.filter((i) => merges.mayBeMerged(prefix + i)).length,
    numbers.filter((i) => merges.mayBeLinked(prefix + i)).length,
  ];
  expect(["old", "new", "other"].flatMap(counts)).toEqual([10_000, 10_000, 0, 10_000, 0, 0]);
});
