import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";

/** Pages run only their own scripts and talk only to this service. Avatars are the one thing from elsewhere. */
const POLICY =
  "default-src 'self'; img-src 'self' data: https:; object-src 'none'; base-uri 'none'; form-action 'self'";

/** Serves the prebuilt console. The files are read once, here, so no request ever names a path on disk. */
export function mountConsole(app: Hono, folder: string): void {
  const serve = (path: string, file: string, cacheControl: string, framedBy: string): void => {
    const bytes = readFileSync(join(folder, file));
    const headers = {
      "content-type": getMimeType(file) ?? "application/octet-stream",
      "cache-control": cacheControl,
      "content-security-policy": `${POLICY}; frame-ancestors ${framedBy}`,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
    };
    app.get(path, () => new Response(bytes, { headers: { ...headers } }));
  };
  serve("/", "index.html", "no-cache", "'none'");
  serve("/embed/:board", "embed.html", "no-cache", "*");
  // An asset's name holds the hash of its contents.
  for (const name of readdirSync(join(folder, "assets"))) {
    serve(`/assets/${name}`, join("assets", name), "public, max-age=31536000, immutable", "'none'");
  }
}
