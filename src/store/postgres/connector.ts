import { Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import pg from "pg";
import { tlsAttempts } from "./tls.ts";
import { type ConnectionSettings, type DatabaseHost, parseUrl } from "./url.ts";

const STARTING_OR_STOPPING = "57P03";
const CANCEL_TIMEOUT_MILLISECONDS = 3000;
const CANCEL_REQUEST = 80_877_102;

/** For each value of `target_session_attrs`, the condition that a server must meet. */
const CONDITIONS = {
  any: undefined,
  "read-write": "current_setting('transaction_read_only') = 'off'",
  "read-only": "current_setting('transaction_read_only') = 'on'",
  primary: "NOT pg_is_in_recovery()",
  standby: "pg_is_in_recovery()",
};
type ServerKind = keyof typeof CONDITIONS;

/** The server answered, but the login or its certificate failed. Like libpq, we then try no other host. */
class LoginFailure extends Error {}

/**
 * Opens connections to the first suitable server of a URL, and stays with it while it is suitable. Reading from two
 * servers would show the database going back and forth in time.
 */
export class Connector {
  readonly #settings: ConnectionSettings;
  readonly #targets: readonly ServerKind[];
  #current: DatabaseHost | undefined;

  constructor(url: string, readOnly: boolean) {
    this.#settings = parseUrl(url);
    const { target_session_attrs: target, servers } = this.#settings;
    if (target === "prefer-standby") this.#targets = ["standby", "any"];
    // A standby is of no use to a writer.
    else this.#targets = [target === "any" && !readOnly && servers.length > 1 ? "read-write" : target];
  }

  /** Whether a connection is to the server that is now in use. */
  isCurrent({ host, port }: pg.Client): boolean {
    return host === this.#current?.host && port === this.#current.port;
  }

  async connect(queryTimeoutMilliseconds: number): Promise<pg.Client> {
    const { servers } = this.#settings;
    const current = this.#current;
    const candidates = this.#targets.flatMap((target) =>
      servers.filter((server) => server !== current).map((server): [DatabaseHost, ServerKind] => [server, target]),
    );
    if (current) candidates.unshift([current, this.#targets.at(-1) as ServerKind]);
    const failures = new Map<DatabaseHost, string>();
    for (const [server, target] of candidates) {
      try {
        const client = await this.#connectTo(server, target, queryTimeoutMilliseconds);
        this.#current = server;
        return client;
      } catch (error) {
        failures.set(server, `${server.host}:${server.port}: ${(error as Error).message}`);
        if (error instanceof LoginFailure) break;
      }
    }
    throw new Error([...failures.values()].join("; "));
  }

  async #connectTo(server: DatabaseHost, target: ServerKind, queryTimeoutMilliseconds: number): Promise<pg.Client> {
    const failures: string[] = [];
    for (const ssl of tlsAttempts(this.#settings, server.host)) {
      try {
        return await requireKind(target, await logIn(this.#settings, server, ssl, queryTimeoutMilliseconds));
      } catch (error) {
        if (!(error instanceof LoginFailure)) throw error;
        failures.push(error.message);
      }
    }
    throw new LoginFailure([...new Set(failures)].join("; then "));
  }
}

async function logIn(
  settings: ConnectionSettings,
  server: DatabaseHost,
  ssl: ConnectionOptions | false,
  queryTimeoutMilliseconds: number,
): Promise<pg.Client> {
  const { user, password, dbname, options, application_name, sslnegotiation, channel_binding } = settings;
  let hasAnswered = false;
  const socket = new Socket().once("data", () => {
    hasAnswered = true;
  });
  const config = {
    ...server,
    ...{ user, password, database: dbname, options, application_name, ssl, sslnegotiation },
    // Release 0.1.0 says "rankledger", and sealing waits for such connections to go.
    fallback_application_name: "rankledger node",
    enableChannelBinding: channel_binding !== "disable",
    stream: () => socket,
    keepAlive: true,
    connectionTimeoutMillis: settings.connect_timeout * 1000,
    query_timeout: queryTimeoutMilliseconds,
  };
  // Whoever is using a connection that breaks hears of it through their query.
  const client = new pg.Client(config).on("error", () => {});
  if (channel_binding === "require") requireChannelBinding(client, ssl !== false);
  try {
    await client.connect();
    return client;
  } catch (error) {
    socket.destroy();
    // A refusal from every address of a host has a code and no message.
    const { message, code } = error as NodeJS.ErrnoException;
    const isAway = !hasAnswered || code === STARTING_OR_STOPPING || message === "timeout expired";
    throw isAway ? new Error(message || code) : new LoginFailure(message);
  }
}

/** Enforces `channel_binding=require`. `pg` binds only if the server offers to, so this hangs up on any other login. */
function requireChannelBinding({ connection }: pg.Client, isEncrypted: boolean): void {
  let isProved = false;
  const refuse = (): void => {
    const error = new Error("channel_binding=require, but the server does not offer it");
    connection.stream.destroy();
    connection.emit("error", error);
  };
  connection.on("authenticationCleartextPassword", refuse).on("authenticationMD5Password", refuse);
  connection.on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
    if (!isEncrypted || !mechanisms.includes("SCRAM-SHA-256-PLUS")) refuse();
  });
  connection.on("authenticationSASLFinal", () => {
    isProved = true;
  });
  connection.on("readyForQuery", () => isProved || refuse());
}

async function requireKind(target: ServerKind, client: pg.Client): Promise<pg.Client> {
  try {
    const condition = CONDITIONS[target];
    if (!condition || (await client.query(`SELECT WHERE ${condition}`)).rows.length > 0) return client;
    throw new Error(`the server is not ${target}`);
  } catch (error) {
    void client.end();
    throw error;
  }
}

/**
 * Asks the server to stop the connection's statement, and resolves when it has taken the request or cannot be reached.
 * Closing the connection is not enough: a backend that waits for a lock does not notice. PgBouncer passes the request on
 * only while the connection is still open.
 */
export function cancelStatement(client: pg.Client): Promise<void> {
  const { processID, secretKey, host, port } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  for (const [i, field] of [request.length, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(field, 4 * i);
  const { remoteAddress = host } = client.connection.stream as Socket;
  const address = host.startsWith("/") ? { path: `${host}/.s.PGSQL.${port}` } : { host: remoteAddress, port };
  return new Promise((resolve) => {
    const socket = new Socket().on("error", () => {}).on("close", () => resolve());
    socket.setTimeout(CANCEL_TIMEOUT_MILLISECONDS, () => socket.destroy());
    socket.connect(address).unref().resume().write(request);
  });
}
