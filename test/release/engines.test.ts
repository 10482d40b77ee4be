import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/server.ts";
import { ROOT, run } from "../support/shell.ts";

test("every locked package supports this Node, so that npm start warns of none", async () => {
  const folder = scratch();
  for (const file of ["package.json", "package-lock.json"]) copyFileSync(join(ROOT, file), join(folder, file));
  expect(await run(folder, ["npm", "ci", "--dry-run", "--engine-strict", "--ignore-scripts"])).toMatch(/added \d+/);
});
