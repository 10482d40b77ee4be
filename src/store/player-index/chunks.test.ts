import { expect, test } from "vitest";
import { random } from "../../../test/support/naive.ts";
import { chunkWithout, decodeChunk, encodeChunk, Wanted } from "./chunks.ts";

test("taking entries out of a chunk gives the chunk of the others", () => {
  const next = random(1);
  for (let round = 0; round < 500; round++) {
    const arrivals = Array.from({ length: next(12) }, () => ({
      hash: (next(4) - 2) * 2 ** next(30) || 0,
      stream: next(3) * 1000,
      first: next(2) * 2 ** 40 + next(200),
    }));
    const hashes = arrivals.filter(() => next(2)).map(({ hash }) => hash);
    const wanted = round % 4 ? new Wanted(hashes) : undefined;
    const goes = ({ first }) => first % 3 > 0;
    const isWanted = ({ hash }) => !wanted || hashes.includes(hash);
    const kept = arrivals.filter((arrival) => !(isWanted(arrival) && goes(arrival)));
    const bytes = encodeChunk(arrivals);
    expect(decodeChunk(arrivals.length, bytes, wanted)).toEqual(arrivals.filter(isWanted));
    expect(chunkWithout(arrivals.length, bytes, wanted, goes)).toEqual(
      kept.length === arrivals.length ? undefined : [kept.length, encodeChunk(kept)],
    );
  }
});
