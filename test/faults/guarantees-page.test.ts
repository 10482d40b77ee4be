import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const ROOT = new URL("../../", import.meta.url);
const page = readFileSync(new URL("docs/guarantees.md", ROOT), "utf8");
const testsIn = (text) => [...text.matchAll(/`([^`]+\.test\.ts)`/g)].map((match) => match[1]);

test("each promise names a test, and each test named exists", () => {
  const promises = page.split(/^(?=##)/m).filter((section) => section.startsWith("### "));
  expect(promises.length).toBeGreaterThan(15);
  expect(promises.filter((promise) => testsIn(promise).length === 0)).toEqual([]);
  expect(testsIn(page).filter((file) => !existsSync(new URL(file, ROOT)))).toEqual([]);
});
