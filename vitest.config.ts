import { defineConfig } from "vitest/config";

// A file named *.services.test.ts needs PostgreSQL, PgBouncer, Redis or Chromium. The rest need only Node.
const services = "**/*.services.test.ts";
const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "core", include: ["{src,test}/**/*.test.ts"], exclude: [services], ...timeouts } },
      { test: { name: "services", include: [services], ...timeouts } },
    ],
  },
});
