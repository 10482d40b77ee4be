// Starts the built product on a scratch folder and a free port, and talks to it as a user would.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

export const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
/** For a short command. Optimising the WebAssembly in `fetch` would take a quarter of its time. */
export const CLI = ["--liftoff-only", BIN];
export const ADMIN_KEY = "test-admin-key-0123456789abcdef";

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A folder that is removed when the test file ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "rankledger-test-"));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Polls until `attempt` gives something truthy. */
export async function until(what, attempt, seconds = 30) {
  let failure;
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(25)) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      failure = error;
    }
  }
  throw new Error(`gave up waiting for ${what}`, { cause: failure });
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;

/** It is killed when the test file ends. To restart, stop it and pass its `data` again. */
export async function startServer({
  data = scratch(),
  args = [] as string[],
  env = {},
  runtime = process.execPath,
} = {}) {
  const environment = { ...process.env, RANKLEDGER_ADMIN_KEY: ADMIN_KEY, ...env };
  const child = spawn(runtime, [BIN, "serve", "--data", data, "--port", "0", ...args], { env: environment });
  const exited = once(child, "close");
  const stop = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  cleanups.push(stop);
  let output = "";
  const url: string = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        const address = /rankledger is at (http:\/\/[^\s;]+)[\s;]/.exec(output);
        if (address) resolve(address[1]);
      });
    }
    exited.then(() => reject(new Error(`the server ended: ${output}`)));
  });
  await until("/readyz", async () => (await fetch(`${url}/readyz`)).ok);

  /** A `key` of null sends none. */
  async function call(method, path, body?, key: string | null = ADMIN_KEY) {
    const headers = key === null ? {} : { authorization: `Bearer ${key}` };
    const response = await fetch(url + path, {
      method,
      headers,
      body: body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = /[/+]json(;|$)/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  async function ok(method, path, body?, key?) {
    const answer = await call(method, path, body, key);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
    return answer.body;
  }

  /** Every entry of a season. */
  async function entries(season, query = "") {
    const top = `/v1/seasons/${season}/leaderboard/top?limit=1000`;
    const all: any[] = [];
    for (let page = await ok("GET", top + query); ; page = await ok("GET", `${top}&cursor=${page.next_cursor}`)) {
      all.push(...page.entries);
      if (!page.next_cursor) return all;
    }
  }

  function cli(...words: string[]): Promise<{ status: number; stdout: string; stderr: string }> {
    const options = { env: { ...environment, RANKLEDGER_URL: url, RANKLEDGER_KEY: ADMIN_KEY }, maxBuffer: 2 ** 28 };
    return new Promise((resolve) =>
      execFile(process.execPath, [...CLI, ...words], options, (error, stdout, stderr) =>
        resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
      ),
    );
  }

  return {
    url,
    data,
    child,
    exited,
    output: () => output,
    stop,
    call,
    ok,
    entries,
    cli,
    board: (name, settings = {}) => ok("PUT", `/admin/v1/boards/${name}`, settings),
    apply: async (season, events) =>
      (await ok("POST", `/internal/v1/seasons/${season}/scores:apply`, { events })).results,
  };
}

let eventCount = 0;

/** An event with an id of its own, completed now. */
export function event(player_id, score, more = {}) {
  return { event_id: `e${++eventCount}`, player_id, score, completed_at: new Date().toISOString(), ...more };
}
