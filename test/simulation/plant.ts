// Plants each bug in a copy of the source, and runs seeds until one fails. Words given choose bugs by name.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { PLANTED_BUGS } from "./planted-bugs.ts";

const COPY = "test/simulation/build/planted";
const SEEDS = 2000;
/** A bug may loop without ever giving way to the scheduler. */
const LONGEST_MS = 600_000;

function copySource() {
  rmSync(COPY, { recursive: true, force: true });
  const tracked = execFileSync("git", ["ls-files", "tsconfig.json", "src", "test/support", "test/simulation"]);
  const files = `${tracked}`.trim().split("\n");
  // Vitest would find the copies of tests, and run them.
  for (const file of files.filter((name) => !name.endsWith(".test.ts"))) cpSync(file, `${COPY}/${file}`);
}

function firstFailure(flags: string[], file: string, snippet: string, replacement: string) {
  const source = readFileSync(`src/${file}`, "utf8");
  const pieces = source.split(snippet);
  if (pieces.length !== 2) throw new Error(`src/${file} has ${pieces.length - 1} places with: ${snippet}`);
  writeFileSync(`${COPY}/src/${file}`, pieces.join(replacement));
  execFileSync("tsc", ["-p", `${COPY}/test/simulation`], { stdio: "inherit" });
  writeFileSync(`${COPY}/src/${file}`, source);
  const main = `${COPY}/test/simulation/build/test/simulation/main.js`;
  const { stdout } = spawnSync(process.execPath, [main, "--bail", "--seeds", `${SEEDS}`, ...flags], {
    timeout: LONGEST_MS,
  });
  return /^seed \d+ failed.*/m.exec(`${stdout}`)?.[0];
}

copySource();
const words = process.argv.slice(2);
for (const [name, bug] of Object.entries(PLANTED_BUGS)) {
  if (words.length > 0 && !words.some((word) => name.includes(word))) continue;
  const failure = firstFailure(name.startsWith("copies:") ? ["--copies"] : [], ...bug);
  console.log(`${name}\n  ${failure ?? `NOT CAUGHT in ${SEEDS} seeds`}`);
  if (!failure) process.exitCode = 1;
}
