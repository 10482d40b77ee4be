import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LOOPBACK } from "../load/connection.ts";
import { Child, type ChildOptions } from "./child.ts";

/** Owns processes and scratch folders, so that none outlives the scenario or the run that made it. */
export class Sandbox {
  static readonly #open = new Set<Sandbox>();
  readonly #children: Child[] = [];
  readonly #folders: string[] = [];

  constructor() {
    Sandbox.#open.add(this);
  }

  /** For a run that is exiting, and cannot wait for anything. */
  static abandonAll(): void {
    for (const sandbox of Sandbox.#open) {
      for (const child of sandbox.#children) child.kill();
      sandbox.#removeFolders();
    }
  }

  get crashes(): Error[] {
    return this.#children.flatMap((child) => child.crash ?? []);
  }

  folder(): string {
    const folder = mkdtempSync(join(tmpdir(), "rankledger-bench-"));
    this.#folders.push(folder);
    return folder;
  }

  spawn(program: string, args: readonly string[], options: ChildOptions = {}): Child {
    const child = new Child(program, args, options);
    this.#children.push(child);
    return child;
  }

  async close(): Promise<void> {
    for (const child of this.#children.toReversed()) await child.end();
    this.#removeFolders();
    Sandbox.#open.delete(this);
  }

  #removeFolders(): void {
    for (const folder of this.#folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
