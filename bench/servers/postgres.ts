import { execFile, execFileSync } from "node:child_process";
import { chownSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { LOOPBACK } from "../load/connection.ts";
import { freePort, type Sandbox } from "./sandbox.ts";

/** Debian keeps each version's programs here, off the PATH. */
const VERSIONS = "/usr/lib/postgresql";

/** The system's newest PostgreSQL. Commits are synced, as they are by default. */
export async function startPostgres(sandbox: Sandbox): Promise<{ url: string; pid: number }> {
  const programs = join(VERSIONS, `${Math.max(...readdirSync(VERSIONS).map(Number))}`, "bin");
  const cwd = sandbox.folder();
  const owner = process.getuid?.() === 0 ? handOver(cwd) : {};
  const initialise = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  await sandbox.spawn(join(programs, "initdb"), initialise, { ...owner, cwd }).succeeded();
  const port = `${await freePort()}`;
  const serve = ["-D", "data", "-h", LOOPBACK, "-p", port, "-k", "", "--shared_buffers=1GB", "--max_wal_size=8GB"];
  const child = sandbox.spawn(join(programs, "postgres"), serve, { ...owner, cwd, killWith: "SIGQUIT" });
  const probe = (): Promise<unknown> => promisify(execFile)(join(programs, "pg_isready"), ["-h", LOOPBACK, "-p", port]);
  await child.ready(() => probe().then(() => true));
  return { url: `postgres://postgres@${LOOPBACK}:${port}/postgres`, pid: child.pid };
}

/** PostgreSQL will not run as root. */
function handOver(folder: string): { uid: number; gid: number } {
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "postgres"])));
  chownSync(folder, uid, gid);
  return { uid, gid };
}
