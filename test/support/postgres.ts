import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./free-port.ts";

/** Neither PostgreSQL nor PgBouncer will run as root. */
const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"]));
export const owner = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;

/** Debian keeps these off the PATH. */
function program(name: string) {
  const root = "/usr/lib/postgresql";
  const versions = existsSync(root) ? readdirSync(root).sort((a, b) => Number(b) - Number(a)) : [];
  return [...versions.map((version) => join(root, version, "bin", name)), `/usr/sbin/${name}`].find(existsSync) ?? name;
}

const run = (name: string, args: string[]) => promisify(execFile)(program(name), args, { ...owner, cwd: tmpdir() });
const urlOf = (port: number, database = "postgres") => `postgres://postgres@127.0.0.1:${port}/${database}`;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "rankledger-postgres-"));
  if (owner) chownSync(folder, owner.uid, owner.gid);
  return folder;
}

/** Runs SQL on a connection of its own. */
export async function sql(url: string, text: string): Promise<any[]> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 2000 }).on("error", () => {});
  try {
    await client.connect();
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** Waits for a query to give a row. */
export async function untilRow(url: string, text: string) {
  let cause: unknown;
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await setTimeout(25)) {
    try {
      const [row] = await sql(url, text);
      if (row) return row;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`No row came from: ${text}`, { cause });
}

async function launch(name: string, args: string[], url: string) {
  const child = spawn(program(name), args, { ...owner, cwd: tmpdir(), stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-2000);
  });
  const stopAtExit = () => child.kill("SIGQUIT");
  process.once("exit", stopAtExit);
  const exited = once(child, "exit").then(() => {
    process.off("exit", stopAtExit);
    throw new Error(`${name} exited: ${log}`);
  });
  try {
    await Promise.race([untilRow(url, "SELECT 1"), exited]);
  } catch (error) {
    await end(child, "SIGQUIT");
    throw error;
  }
  return child;
}

async function end(child: ChildProcess | undefined, signal: NodeJS.Signals) {
  if (child?.kill(signal)) await once(child, "exit");
}

/** A scratch server on a free loopback port. Call `remove` when done: it also removes all that was made from it. */
export class Postgres {
  readonly port: number;
  readonly url: string;
  #folder: string;
  #process: ChildProcess | undefined;
  #databases = 0;
  readonly #cleanups: (() => unknown)[] = [];

  private constructor(folder: string, port: number) {
    this.#folder = folder;
    this.port = port;
    this.url = urlOf(port);
  }

  /** `settings` are lines of postgresql.conf. */
  static async start(...settings: string[]) {
    const folder = scratchFolder();
    await run("initdb", ["-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]);
    const lines = ["listen_addresses = '127.0.0.1'", "unix_socket_directories = ''", ...settings];
    appendFileSync(join(folder, "postgresql.conf"), `${lines.join("\n")}\n`);
    return new Postgres(folder, await freePort()).start();
  }

  /** Starts it again after `stop` or `kill`. */
  async start() {
    this.#process = await launch("postgres", ["-D", this.#folder, "-p", `${this.port}`], this.url);
    return this;
  }

  stop() {
    return end(this.#process, "SIGINT");
  }

  /** Every process quits at once, with nothing flushed, and the next start recovers from the WAL. */
  kill() {
    return end(this.#process, "SIGQUIT");
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  async remove() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
    await this.kill();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** Gives the URL of a new, empty database. With the port of a pooler or a link, the URL goes through that. */
  async createDatabase(port = this.port) {
    const name = `test_${++this.#databases}`;
    await sql(this.url, `CREATE DATABASE ${name}`);
    return urlOf(port, name);
  }

  /** Starts PgBouncer in transaction mode in front of every database, or of a link. It hands out its connections in turn. */
  async pgBouncer(target = this.port) {
    const [folder, port] = [scratchFolder(), await freePort()];
    const file = join(folder, "pgbouncer.ini");
    const lines = [
      ...["[databases]", `* = host=127.0.0.1 port=${target} user=postgres`, "[pgbouncer]"],
      ...["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir =", "auth_type = any"],
      ...["pool_mode = transaction", "server_round_robin = 1", "server_login_retry = 1", "server_idle_timeout = 2"],
    ];
    writeFileSync(file, `${lines.join("\n")}\n`);
    const child = await launch("pgbouncer", [file], urlOf(port));
    this.#cleanups.push(() => end(child, "SIGKILL").then(() => rmSync(folder, { recursive: true })));
    return { port, url: urlOf(port) };
  }

  /** Starts a hot standby. From then on a commit here waits for it. */
  async synchronousStandby() {
    const standby = new Postgres(await this.#baseBackup("--write-recovery-conf"), await freePort());
    this.#cleanups.push(() => standby.remove());
    await standby.start();
    await sql(this.url, "ALTER SYSTEM SET synchronous_standby_names = '*'");
    await sql(this.url, "SELECT pg_reload_conf()");
    await untilRow(this.url, "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
    return standby;
  }

  /** Makes this standby a primary. */
  async promote() {
    await sql(this.url, "SELECT pg_promote()");
  }

  /** Copies the running server. Calling the result, once, restarts the server on the same port as it was then. */
  async copy() {
    const copy = await this.#baseBackup();
    this.#cleanups.push(() => copy === this.#folder || rmSync(copy, { recursive: true, force: true }));
    return async () => {
      await this.kill();
      rmSync(this.#folder, { recursive: true });
      this.#folder = copy;
      await this.start();
    };
  }

  /** A network path to this server, or to the port of its pooler, that a test can cut or point elsewhere. */
  async link(port = this.port) {
    const link = await Link.open(port);
    this.#cleanups.push(() => link.close());
    return link;
  }

  async #baseBackup(...options: string[]) {
    const folder = scratchFolder();
    await run("pg_basebackup", ["-d", this.url, "-D", folder, "--checkpoint=fast", "--no-sync", ...options]);
    return folder;
  }
}

class Link {
  /** The loopback port that new connections go to. */
  target = 0;
  port = 0;
  url = "";
  #bytesLeft = Number.POSITIVE_INFINITY;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const server = connect({ port: this.target, host: "127.0.0.1", noDelay: true });
    this.#forward(client, server);
    this.#forward(server, client);
  });

  static async open(target: number) {
    const link = new Link();
    await once(link.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = link.#server.address() as AddressInfo;
    return Object.assign(link, { target, port, url: urlOf(port) });
  }

  /** Goes silent after this many more bytes. Neither end is told. */
  cut(afterBytes = 0) {
    this.#bytesLeft = afterBytes;
  }

  /** Resets the old connections, and carries new ones. */
  mend() {
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.clear();
    this.#bytesLeft = Number.POSITIVE_INFINITY;
  }

  close() {
    this.mend();
    this.#server.close();
  }

  #forward(from: Socket, to: Socket) {
    this.#sockets.add(from);
    from.on("data", (chunk: Buffer) => {
      const passed = chunk.subarray(0, this.#bytesLeft);
      this.#bytesLeft -= passed.length;
      to.write(passed);
    });
    for (const event of ["end", "error"]) from.on(event, () => this.#bytesLeft > 0 && to.end());
  }
}
