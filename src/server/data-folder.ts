/** The two files beside the database, by which the command line finds a local server. */
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The folder's admin key, which the first start makes. */
export function adminKeyIn(folder: string): string {
  const path = join(folder, "admin.key");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  appendFileSync(path, "", { mode: 0o600 });
  const stored = readFileSync(path, "utf8").trim();
  if (stored) return stored;
  const key = `rl_${randomBytes(32).toString("base64url")}`;
  writeFileSync(path, `${key}\n`, { flush: true });
  return key;
}

export function recordUrl(folder: string, url: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, "url"), `${url}\n`);
}
