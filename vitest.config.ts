import { availableParallelism } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { defineConfig, type Plugin } from "vitest/config";

// A file named *.services.test.ts needs a program besides Node, such as PostgreSQL or Chromium.
const services = "**/*.services.test.ts";
// These install from the npm registry. The rest need only Node.
const release = "test/release/*.test.ts";
// Vitest can spy only on modules that it loads itself.
const spying = "test/engine/long-histories.test.ts";
const timeouts = { testTimeout: 90_000, hookTimeout: 90_000 };

const [SOURCE, BUILT] = ["src", "dist"].map((folder) => join(import.meta.dirname, folder, sep));

/** Tests name source files and get their builds, which Node then loads itself. That is what ships, and it runs faster. */
const builtModules: Plugin = {
  name: "built modules",
  enforce: "pre",
  resolveId(id, importer) {
    const path = importer && id.startsWith(".") ? resolve(dirname(importer), id) : "";
    return path.startsWith(SOURCE) ? join(BUILT, path.slice(SOURCE.length)).replace(/\.ts$/, ".js") : undefined;
  },
};
const onBuild = (test: object) => ({
  plugins: [builtModules],
  test: { ...timeouts, server: { deps: { external: [/\/dist\//] } }, ...test },
});

export default defineConfig({
  test: {
    // Many tests mostly wait for a server, so no core is left spare.
    maxWorkers: availableParallelism(),
    projects: [
      onBuild({ name: "core", include: ["{src,test}/**/*.test.ts"], exclude: [services, release, spying] }),
      { test: { name: "spying", include: [spying], ...timeouts } },
      onBuild({ name: "services", include: [services] }),
      { test: { name: "release", include: [release], testTimeout: 300_000, hookTimeout: 300_000 } },
    ],
  },
});
