/** What a result was measured on. */
import { execFileSync, spawnSync } from "node:child_process";
import { arch, availableParallelism, release, totalmem } from "node:os";
import { basename, isAbsolute } from "node:path";
import type { Options } from "./options.ts";
import type { Row } from "./report/row.ts";

export type Setting = Pick<Row, "players" | "workload" | "runtime" | "command" | "machine" | "build">;

export function settingOf(options: Options): Setting {
  const { players, workload, peers } = options;
  const redis = peers ? `, Redis ${/v=(\S+)/.exec(versionOf("redis-server"))?.[1]}` : "";
  const hardware = `${availableParallelism()} ${arch()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const words = process.argv.slice(2).map((word) => (isAbsolute(word) ? `PATH/${basename(word)}` : word));
  const front = options.peerRuntime ? [`(Fastify on ${runtimeName(options.peerRuntime)})`] : [];
  return {
    build: buildName(options.build),
    players,
    workload,
    runtime: [runtimeName(options.runtime), ...options.serveFlag, ...front].join(" "),
    command: ["npm run bench --", ...words].join(" "),
    machine: `${hardware}, Linux ${/^\d+\.\d+/.exec(release())?.[0]}${redis}`,
  };
}

/** The last commit that changed a checkout's source, so that a commit of docs or results is not another build. */
export function buildName(folder: string): string {
  const git = (...args: string[]): string =>
    spawnSync("git", ["-C", folder, ...args, "--", "src"], { encoding: "utf8" }).stdout?.trim();
  const commit = git("log", "-1", "--format=%h") || "unknown";
  return git("status", "--porcelain") ? `${commit}-dirty` : commit;
}

/** Of the two, only Node puts a v before its version. */
export function runtimeName(path: string): string {
  const version = versionOf(path);
  return version.startsWith("v") ? `Node ${version.slice(1)}` : `Bun ${version}`;
}

function versionOf(program: string): string {
  return execFileSync(program, ["--version"], { encoding: "utf8" }).trim();
}
