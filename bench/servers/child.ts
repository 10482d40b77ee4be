import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { until } from "../load/clock.ts";

const KEPT_OUTPUT = 2000;

export interface ChildOptions extends Pick<SpawnOptions, "env" | "uid" | "gid" | "cwd"> {
  /** The signal that ends it at once and leaves nothing behind. By default, SIGKILL. */
  readonly killWith?: NodeJS.Signals;
  /** A gentler one, for when there is time. */
  readonly endWith?: NodeJS.Signals;
}

/** A process that the benchmark started. */
export class Child {
  readonly #name: string;
  readonly #process: ChildProcess;
  readonly #killWith: NodeJS.Signals;
  readonly #endWith: NodeJS.Signals;
  readonly #closed: Promise<unknown>;
  #output = "";

  constructor(
    program: string,
    args: readonly string[],
    { killWith = "SIGKILL", endWith = killWith, ...options }: ChildOptions,
  ) {
    this.#killWith = killWith;
    this.#name = program;
    this.#endWith = endWith;
    this.#process = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const keep = (chunk: Buffer): void => {
      this.#output = (this.#output + chunk.subarray(-KEPT_OUTPUT)).slice(-KEPT_OUTPUT);
    };
    this.#process.stdout?.on("data", keep);
    this.#process.stderr?.on("data", keep);
    this.#process.on("error", (error) => keep(Buffer.from(error.message)));
    this.#closed = new Promise((resolve) => this.#process.on("close", resolve));
  }

  get pid(): number {
    return this.#process.pid as number;
  }

  get stdout(): Readable {
    return this.#process.stdout as Readable;
  }

  /** The end of what it has written. */
  get output(): string {
    return this.#output;
  }

  get running(): boolean {
    return this.#process.exitCode === null && this.#process.signalCode === null;
  }

  /** Waits until a probe gives true. A probe that throws has only come too early. */
  ready(probe: () => Promise<boolean>): Promise<void> {
    return until(`${this.#name} to be ready`, () => {
      if (!this.running) throw this.#failure();
      return probe().catch(() => false);
    });
  }

  async succeeded(): Promise<void> {
    await this.#closed;
    if (this.#process.exitCode !== 0) throw this.#failure();
  }

  /** Says why, if it has ended without being asked to. */
  get crash(): Error | undefined {
    return this.running || this.#process.killed || this.#process.exitCode === 0 ? undefined : this.#failure();
  }

  kill(): void {
    this.#process.kill(this.#killWith);
  }

  async end(signal = this.#endWith): Promise<void> {
    this.#process.kill(signal);
    await this.#closed;
  }

  #failure(): Error {
    const { exitCode, signalCode } = this.#process;
    return new Error(`${this.#name} ended with ${signalCode ?? exitCode}:\n${this.#output}`);
  }
}
