import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "../../src/client/index.ts";
import { LOOPBACK, withConnection } from "../load/connection.ts";
import { get, KEY } from "../load/http.ts";
import type { Child } from "./child.ts";
import { freePort, type Sandbox } from "./sandbox.ts";

/** The repository, seen from where this file is compiled to. */
export const ROOT = new URL("../../../../", import.meta.url);
export const MAIN = "dist/cli/main.js";
export const SHIFTED_CLOCK = fileURLToPath(new URL("shifted-clock.cjs", import.meta.url));

export interface Launch {
  /** The folder of a built checkout. */
  readonly build: string;
  readonly runtime: string;
  /** For the runtime, such as --cpu-prof. */
  readonly runtimeFlag: readonly string[];
  /** For `serve`, such as --threads=2. */
  readonly serveFlag: readonly string[];
}

type Store = readonly [flag: string, location: string];

/** The built product, run as its users run it. */
export class Rankledger {
  readonly port: number;
  readonly client: Client;
  readonly #sandbox: Sandbox;
  readonly #launch: Launch;
  readonly #store: Store;
  readonly #url: string;
  #child!: Child;

  private constructor(sandbox: Sandbox, launch: Launch, store: Store, port: number) {
    this.#sandbox = sandbox;
    this.#launch = launch;
    this.#store = store;
    this.port = port;
    this.#url = `http://${LOOPBACK}:${port}`;
    this.client = new Client({ url: this.#url, key: KEY });
  }

  static async start(sandbox: Sandbox, launch: Launch, databaseUrl?: string): Promise<Rankledger> {
    const store: Store = databaseUrl ? ["--database-url", databaseUrl] : ["--data", sandbox.folder()];
    const server = new Rankledger(sandbox, launch, store, await freePort());
    await server.resume();
    return server;
  }

  get pid(): number {
    return this.#child.pid;
  }

  /** The data folder, or the database's URL. */
  get location(): string {
    return this.#store[1];
  }

  /** Starts the process on whatever its store holds, and waits until it is ready. */
  async resume(moreFlags: readonly string[] = [], variables: NodeJS.ProcessEnv = {}): Promise<void> {
    const { build, runtime, runtimeFlag, serveFlag } = this.#launch;
    const serve = ["serve", ...this.#store, "--host", LOOPBACK, "--port", `${this.port}`, ...serveFlag];
    this.#child = this.#sandbox.spawn(runtime, [...runtimeFlag, ...moreFlags, join(build, MAIN), ...serve], {
      env: environment({ ...variables, RANKLEDGER_ADMIN_KEY: KEY }),
      // A profiler writes its file only on an orderly exit.
      endWith: runtimeFlag.length > 0 ? "SIGTERM" : "SIGKILL",
    });
    await this.#child.ready(() => answers(this.port, "/readyz"));
  }

  stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    return this.#child.end(signal);
  }

  /** Runs a command of the CLI against this server. */
  command(args: readonly string[]): Child {
    const env = environment({ RANKLEDGER_URL: this.#url, RANKLEDGER_KEY: KEY });
    return this.#sandbox.spawn(this.#launch.runtime, [join(this.#launch.build, MAIN), ...args], { env });
  }
}

export function answers(port: number, path: string): Promise<boolean> {
  return withConnection(port, (connection) => get(connection, (out) => out.ascii(path))).then(() => true);
}

/** Leaves out the caller's own settings, which could point the benchmark at a real database. */
function environment(variables: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("RANKLEDGER_"));
  return { ...Object.fromEntries(inherited), ...variables };
}
