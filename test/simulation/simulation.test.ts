// The simulation takes over its process's timers, so it runs in one of its own.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";

const run = promisify(execFile);
const SLOW_MS = 600_000;

async function simulate(...flags: string[]) {
  const main = "test/simulation/build/test/simulation/main.js";
  return (await run(process.execPath, [main, ...flags], { maxBuffer: 2 ** 26 }).catch((failed) => failed)).stdout;
}

beforeAll(() => run("npx", ["tsc", "-p", "test/simulation"]), SLOW_MS);

test("a batch of seeds passes, and meets the faults and races that it is for", { timeout: SLOW_MS }, async () => {
  const report = await simulate("--seeds", "150");
  expect(report).toContain("150 passed, 0 failed");
  const faults = ["unsynced write dropped", "throws after committing", "commits long after throwing", "answer lost"];
  const work = ["duplicate", "recorded as late", "snapshot", "erasure", "wide ban copied", "tie at 100th place"];
  const competitions = ["expiry applied", "window frozen", "claim claimed", "claim already_claimed"];
  for (const what of [
    ...faults,
    ...work,
    ...competitions,
    "placement",
    "seated after waiting",
    "teams read",
    "teams frozen",
    "read from holders",
    "checkpoint of a partition",
  ])
    expect(report).toMatch(new RegExp(`^ *\\d+  ${what}$`, "m"));
});

test("a seed gives the same trace, whichever seeds ran before it", { timeout: SLOW_MS }, async () => {
  const traces = async (from: number) =>
    (await simulate("--trace", "--from", `${from}`, "--seeds", `${12 - from}`)).match(/.*?has the digest \w+\n/gs);
  const [all, later] = [await traces(0), await traces(4)];
  expect(new Set(all).size).toBe(12);
  expect(later).toEqual(all.slice(4));
});
