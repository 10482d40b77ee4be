import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  resolve: { alias: { "node:crypto": "/files/sha256.ts" } },
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The service's content security policy admits no font from a data: URL.
    assetsInlineLimit: 0,
    // The first versions with light-dark(), which every colour uses.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    rolldownOptions: { input: ["index.html", "embed.html"] },
  },
});
