import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getMimeType } from "hono/utils/mime";
import type { Router } from "./router.ts";

/** Pages run only their own scripts and talk only to this service. Avatars are the one thing from elsewhere. */
const POLICY =
  "default-src 'self'; img-src 'self' data: https:; object-src 'none'; base-uri 'none'; form-action 'self'";

/** Serves the prebuilt console. The files are read once, here, so no request ever names a path on disk. */
export function mountConsole(router: Router, folder: string): void {
  const serve = (path: string, file: string, cacheControl: string, framedBy: string): void => {
    const bytes = readFileSync(join(folder, file));
    const headers = {
      "content-type": getMimeType(file) ?? "application/octet-stream",
      "cache-control": cacheControl,
      "content-security-policy": `${POLICY}; frame-ancestors ${framedBy}`,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
    };
    router.add("GET", path, () => ({ status: 200, headers: { ...headers }, body: bytes }));
  };
  serve("/", "index.html", "no-cache", "'none'");
  serve("/embed/{board}", "embed.html", "no-cache", "*");
  // An asset's name holds the hash of its contents, so it can be cached for good.
  for (const name of readdirSync(join(folder, "assets"))) {
    serve(`/assets/${name}`, join("assets", name), "public, max-age=31536000, immutable", "'none'");
  }
}
