import { expect, test } from "vitest";
import { brokenInvariants, type Transcript } from "../support/invariants.ts";

const entry = (rank, player_id, score) => ({ rank, player_id, score });

const sound = (): Transcript => ({
  writes: [
    { player: "a", score: 2, version: 1 },
    { player: "b", score: 2, version: 1 },
    { player: "b", score: 1, version: 2 },
  ],
  reads: [
    { version: 1, total: 2, entries: [entry(1, "a", 2), entry(1, "b", 2)] },
    { version: 2, total: 2, entries: [entry(1, "b", 3), entry(2, "a", 2)] },
  ],
});

test("the checker passes a sound transcript", () => {
  expect(brokenInvariants(sound())).toEqual([]);
});

test.each<[string, (transcript: Transcript) => unknown]>([
  ["1:", ({ reads }) => reads[0].entries.push(entry(1, "a", 2))],
  ["2:", ({ reads }) => reads[1].entries.reverse()],
  ["2:", ({ reads }) => Object.assign(reads[1], { ranks: reads[0].entries })],
  ["3:", ({ reads }) => reads[0].entries[1].rank++],
  ["4:", ({ reads }) => Object.assign(reads[0], { total: 1, entries: [entry(1, "a", 2)] })],
  ["5:", ({ writes }) => writes.push({ player: "a", score: 1, version: 3 })],
  ["5:", ({ reads }) => reads[1].entries[0].score++],
  ["differs", ({ reads }) => reads.unshift({ ...reads[0], entries: reads[0].entries.toReversed() })],
])("the checker catches planted fault %#", (name, plant) => {
  const transcript = sound();
  plant(transcript);
  expect(brokenInvariants(transcript)).toContainEqual(expect.stringContaining(name));
});
