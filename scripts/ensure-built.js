// Lets `npm start` and `npm test` work in a fresh clone: installs and builds, but only what is out of date.
// It is plain JavaScript, since it runs before there is a compiler.
import { execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

const SOURCES = ["src", "console"];
const SETTINGS = ["package-lock.json", "tsconfig.json"];
/** The build writes it last. */
const BUILT = "dist/console/index.html";

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined);
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
// Standard output belongs to the command that was asked for, such as `npm pack --json`.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

function isInstalled() {
  const { dependencies, devDependencies } = readJson("package.json");
  const locked = readJson("package-lock.json").packages;
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const installed = readJson(`node_modules/${name}/package.json`);
    return installed !== undefined && installed.version === locked[`node_modules/${name}`]?.version;
  });
}

function isBuilt() {
  const inside = (folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  const builtAt = changedAt(BUILT);
  return [...SETTINGS, ...SOURCES, ...SOURCES.flatMap(inside)].every((path) => changedAt(path) < builtAt);
}

try {
  // An outer npm hands its flags down, and --global, --dry-run or --omit must not apply here.
  if (!isInstalled())
    run("npm install --no-save --include=dev --ignore-scripts --no-global --no-dry-run --no-audit --no-fund");
  if (!process.argv.includes("--install-only") && !isBuilt()) {
    rmSync("dist", { recursive: true, force: true });
    run("npm run build");
    // npx makes the command executable only when it first links this folder, and not after another build.
    chmodSync("dist/cli/main.js", 0o755);
  }
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
