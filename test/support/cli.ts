// Runs the built command line against a server of its own, as a user at a prompt would.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, onTestFinished } from "vitest";
import { Client } from "../../src/client/index.ts";
import { ADMIN_KEY, CLI, scratch, startServer, type TestServer } from "./server.ts";

/** A command is given as one line, which is cut at its spaces, and then any words that may hold some. */
export function useCli() {
  let server: TestServer;
  let client: Client;
  beforeAll(async () => {
    server = await startServer();
    client = new Client({ url: server.url, key: ADMIN_KEY });
  });

  function start(line: string, ...words: string[]) {
    const env = { ...process.env, RANKLEDGER_URL: server.url, RANKLEDGER_KEY: ADMIN_KEY };
    const child = spawn(process.execPath, [...CLI, ...line.split(" "), ...words], { env });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
  }

  async function ok(line: string, ...words: string[]) {
    const { status, stdout, stderr } = await start(line, ...words).ended;
    if (status !== 0) throw new Error(`${line} exited with ${status}: ${stderr}`);
    return stdout;
  }

  return {
    start,
    ok,
    cli: (line: string, ...words: string[]) => start(line, ...words).ended,
    json: async (line: string, ...words: string[]) => JSON.parse(await ok(line, ...words, "--json")),
    client: () => client,
    standings: async (season: string) =>
      (await server.entries(season)).map((entry): [string, number] => [entry.player_id, entry.score]),
    file(name: string, content: string) {
      const path = join(scratch(), name);
      writeFileSync(path, content);
      return path;
    },
  };
}
