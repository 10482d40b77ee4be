import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// A file named *.services.test.ts needs PostgreSQL, PgBouncer, Redis or Chromium.
const services = "**/*.services.test.ts";
// These install from the npm registry. The rest need only Node.
const release = "test/release/*.test.ts";
const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    // Many tests mostly wait for a server, so no core is left spare.
    maxWorkers: availableParallelism(),
    projects: [
      { test: { name: "core", include: ["{src,test}/**/*.test.ts"], exclude: [services, release], ...timeouts } },
      { test: { name: "services", include: [services], ...timeouts } },
      { test: { name: "release", include: [release], testTimeout: 300_000, hookTimeout: 300_000 } },
    ],
  },
});
