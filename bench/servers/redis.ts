import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";
import { LOOPBACK, withConnection } from "../load/connection.ts";
import { KEY } from "../load/http.ts";
import { command, pipeline } from "../load/resp.ts";
import type { Workload } from "../model/workloads.ts";
import type { Child } from "./child.ts";
import { answers } from "./rankledger.ts";
import { type Scripts, scripts } from "./redis-layout.ts";
import { freePort, type Sandbox } from "./sandbox.ts";

/** The system's redis-server. It saves nothing unless told to, so durability costs it nothing. */
export class Redis {
  readonly port: number;
  readonly #sandbox: Sandbox;
  readonly #folder: string;
  readonly #workload: Workload;
  #child!: Child;

  private constructor(sandbox: Sandbox, workload: Workload, port: number) {
    this.#sandbox = sandbox;
    this.#folder = sandbox.folder();
    this.#workload = workload;
    this.port = port;
  }

  static async start(sandbox: Sandbox, workload: Workload): Promise<Redis> {
    const redis = new Redis(sandbox, workload, await freePort());
    await redis.resume();
    return redis;
  }

  get pid(): number {
    return this.#child.pid;
  }

  get endpoint(): { port: number; pids: number[] } {
    return { port: this.port, pids: [this.pid] };
  }

  async resume(): Promise<void> {
    const settings = { bind: LOOPBACK, port: `${this.port}`, dir: this.#folder, save: "", appendonly: "no" };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
    this.#child = this.#sandbox.spawn("redis-server", args);
    await this.#child.ready(() => this.#isLoaded());
    for (const script of Object.values(scripts(this.#workload))) await this.call("SCRIPT", "LOAD", script);
  }

  stop(): Promise<void> {
    return this.#child.end();
  }

  call(...words: string[]): Promise<string> {
    const room = words.join("").length;
    return withConnection(this.port, (connection) => pipeline(connection, room, (out) => command(out, words)));
  }

  digestOf(script: keyof Scripts): string {
    return createHash("sha1").update(scripts(this.#workload)[script]).digest("hex");
  }

  /** Starts a Fastify server that answers HTTP from this Redis. */
  async startFront(
    runtime: string,
    front: "front" | "game-front" | "league-front",
  ): Promise<{ port: number; pid: number }> {
    const port = await freePort();
    const args = [
      fileURLToPath(new URL(`./${front}.js`, import.meta.url)),
      `${port}`,
      `${this.port}`,
      this.#workload.ties,
    ];
    const child = this.#sandbox.spawn(runtime, args, { env: { ...process.env, FRONT_KEY: KEY } });
    await child.ready(() => answers(port, "/readyz"));
    return { port, pid: child.pid };
  }

  /** While it loads, Redis refuses the PING that ends a pipeline, so this takes whatever comes first. */
  #isLoaded(): Promise<boolean> {
    return withConnection(this.port, async (connection) => {
      command(connection.request.start(64), ["DBSIZE"]);
      return (await connection.exchange(() => true)).toString().startsWith(":");
    });
  }
}
