import { execFile } from "node:child_process";
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A user's environment: without what npm and Vitest add for this checkout. */
export const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|userconfig|cache)$)|VITEST|NODE_ENV$|RANKLEDGER_)/.test(name),
    ),
  ),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.startsWith(ROOT))
    .join(delimiter),
};

/** Runs a program to its end and gives its standard output. A failure carries all that it printed. */
export function run(cwd: string, [program, ...words]: string[], env = {}): Promise<string> {
  return new Promise((resolve, reject) =>
    execFile(program, words, { cwd, env: { ...USER_ENV, ...env } }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ),
  );
}
