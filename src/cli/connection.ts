import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { Client } from "../client/index.ts";

export interface ConnectionOptions {
  readonly url?: string;
  readonly apiKey?: string;
  readonly data?: string;
}

const DEFAULT_URL = "http://127.0.0.1:7700";
export const DEFAULT_DATA = "./rankledger-data";
const LOOPBACK_HOST = /^(?:localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

/** Someone at a prompt wants to hear at once that the server is down; a long job should ride out a restart. */
export const RETRIES = { quick: 2, patient: 10 } as const;

export function addConnectionOptions(command: Command): void {
  command
    .optionsGroup("Connection:")
    .option("--url <url>", "the server (RANKLEDGER_URL; by default, the one on the data folder)")
    .option("--api-key <key>", "an API key (RANKLEDGER_KEY; by default, the local admin key)")
    .option("--data <folder>", `where a local server keeps its address and key (RANKLEDGER_DATA; ${DEFAULT_DATA})`);
  if (command.options.some((option) => option.long === "--key")) return;
  command.addOption(new Option("--key <key>").hideHelp());
  command.on("option:key", (key: string) => command.setOptionValue("apiKey", key));
}

export function findServer(options: ConnectionOptions, env = process.env): { url: string; key: string | undefined } {
  const folder = options.data || env.RANKLEDGER_DATA || DEFAULT_DATA;
  const url = options.url || env.RANKLEDGER_URL || readIfThere(join(folder, "url")) || DEFAULT_URL;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error(`the server's address must look like ${DEFAULT_URL}`);
  }
  const given = options.apiKey || env.RANKLEDGER_KEY || env.RANKLEDGER_ADMIN_KEY;
  // The key file is read without being asked for, so its key is sent only to a loopback address.
  const isLocal = LOOPBACK_HOST.test(new URL(url).hostname);
  return { url, key: given || (isLocal ? readIfThere(join(folder, "admin.key")) : undefined) };
}

export function connect(options: ConnectionOptions, retries: number = RETRIES.quick): Client {
  return new Client({ ...findServer(options), retries });
}

function readIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
