import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { type Command, InvalidArgumentError, Option } from "commander";
import { Client } from "../client/index.ts";
import type { ServerConfig } from "../server/config.ts";
import { addressReader, type TrustedProxies } from "../server/trusted-proxies.ts";
import { examplesText } from "./command.ts";
import { DEFAULT_DATA } from "./connection.ts";
import { interruption, tell } from "./terminal/terminal.ts";

interface ServeFlags {
  readonly data: string;
  readonly databaseUrl?: string;
  readonly role: "writer" | "reader";
  readonly peerHost?: string;
  readonly peerPort: number;
  readonly copies?: number;
  readonly host: string;
  readonly port: number;
  readonly threads: number;
  readonly memoryMb?: number;
  readonly keptVersionsMb?: number;
  readonly rateLimit?: number;
  readonly trustProxy?: TrustedProxies;
  readonly keepAliveSeconds: number;
  readonly allowPrivateWebhooks?: boolean;
  readonly jwksUrl?: string;
  readonly jwtIssuer?: string;
  readonly jwtAudience?: string;
  readonly demo?: boolean;
}

const SHORTEST_EXPOSED_KEY = 16;
const EVERYWHERE = /^(0\.0\.0\.0|::)$/;
const LOOPBACK = /^(127\.|::1$|localhost$)/;
/** A load balancer must be the one to close an idle connection, and Google's keeps one for 600 seconds. */
const KEEP_ALIVE_SECONDS = 620;
/** Kubernetes sets RANKLEDGER_PORT to this for a Service named rankledger, and RANKLEDGER_PEER_PORT for rankledger-peer. */
const SERVICE_LINK = /^(tcp|udp|sctp):\/\//;

/** A flag that can also be set by a variable: --database-url is RANKLEDGER_DATABASE_URL. */
function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `RANKLEDGER_${option.name().replaceAll("-", "_").toUpperCase()}`;
  return variable.endsWith("_PORT") && SERVICE_LINK.test(process.env[variable] ?? "") ? option : option.env(variable);
}

function trustedProxies(text: string): TrustedProxies {
  if (/^\d+$/.test(text)) return whole(0, 16)(text);
  const ranges = text.match(/[^,\s]+/g) ?? [];
  try {
    addressReader(ranges);
  } catch (error) {
    throw new InvalidArgumentError(`It must be a count of proxies, or their addresses: ${(error as Error).message}.`);
  }
  return ranges;
}

function whole(lowest: number, highest: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && +text >= lowest && +text <= highest) return +text;
    throw new InvalidArgumentError(`It must be a whole number from ${lowest} to ${highest}.`);
  };
}

/** A switch whose variable can also turn it off. Commander alone would take "false" for on. */
function toggle(name: string, description: string): Option {
  return flag(`${name} [on]`, description).argParser((text) => {
    if (!/^(1|true|on|0|false|off|)$/i.test(text)) throw new InvalidArgumentError("It must be true or false.");
    return /^(1|true|on)$/i.test(text);
  });
}

export function addServeCommands(program: Command): void {
  program
    .command("serve")
    .description("Run the server")
    .addOption(flag("--data <folder>", "where the database and the admin key are kept").default(DEFAULT_DATA))
    .addOption(flag("--database-url <url>", "use PostgreSQL, and join the other nodes that use it"))
    .addOption(
      flag("--role <role>", "a reader never writes to the database, and may follow a standby")
        .choices(["writer", "reader"])
        .default("writer"),
    )
    .addOption(flag("--peer-host <address>", "where the other nodes reach this one (default: by --host)"))
    .addOption(flag("--peer-port <port>", "the port for the other nodes").default(0, "any").argParser(whole(0, 65_535)))
    .addOption(
      flag("--copies <count>", "how many nodes hold each board and partition (default: all)").argParser(whole(1, 16)),
    )
    .addOption(flag("--host <address>", "the address to listen on").default("127.0.0.1"))
    .addOption(flag("--port <port>", "the port to listen on").default(7700).argParser(whole(0, 65_535)))
    .addOption(flag("--threads <count>", "threads that serve HTTP").default(1).argParser(whole(1, 256)))
    .addOption(
      flag("--memory-mb <size>", "memory to stay within (default: the machine's, or the container's limit)").argParser(
        whole(512, 2 ** 24),
      ),
    )
    .addOption(
      flag("--kept-versions-mb <size>", "memory for superseded versions (default: 1/64 of all)").argParser(
        whole(1, 32_768),
      ),
    )
    .addOption(
      flag("--rate-limit <count>", "requests a second for a player token or a keyless address").argParser(
        whole(1, 1e9),
      ),
    )
    .addOption(
      flag(
        "--trust-proxy <proxies>",
        "whose X-Forwarded-For to believe: addresses, ranges, loopback or uniquelocal, joined by commas; or a count of proxies",
      ).argParser(trustedProxies),
    )
    .addOption(
      flag("--keep-alive-seconds <seconds>", "how long an idle connection stays open; longer than your proxy keeps it")
        .default(KEEP_ALIVE_SECONDS)
        .argParser(whole(1, 86_400)),
    )
    .addOption(toggle("--allow-private-webhooks", "let webhooks go to loopback and private addresses"))
    .addOption(flag("--jwks-url <url>", "accept workload tokens signed by these keys"))
    .addOption(flag("--jwt-issuer <name>", "the issuer that workload tokens must name"))
    .addOption(flag("--jwt-audience <name>", "the audience that workload tokens must name"))
    .addOption(toggle("--demo", "keep simulated players playing on the public boards `demo` and `demo-league`"))
    .addHelpText("after", "\nRANKLEDGER_ADMIN_KEY sets the admin key. Without it, one is made in the data folder.")
    .addHelpText("after", examplesText(["serve", "serve --host 0.0.0.0 --data /var/lib/rankledger"]))
    .action(serve);
}

async function serve(flags: ServeFlags): Promise<void> {
  const [{ startServer }, { adminKeyIn, recordUrl }, { pino }] = await Promise.all([
    import("../server/server.ts"),
    import("../server/data-folder.ts"),
    import("pino"),
  ]);
  const log = pino({ base: undefined }, pino.destination({ sync: true }));
  const crashed = (error: unknown): never => {
    log.fatal(
      { stack: (error as Error).stack },
      "a thread failed, so the server stops; every answered write is in the ledger",
    );
    process.exit(1);
  };
  const givenKey = process.env.RANKLEDGER_ADMIN_KEY;
  const config = configOf(flags, givenKey || adminKeyIn(flags.data));
  const stopping = interruption();
  const server = await startServer(config, { log, crashed });

  const host = EVERYWHERE.test(flags.host) ? "127.0.0.1" : flags.host;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${server.port}`;
  if (!flags.databaseUrl || !givenKey) recordUrl(flags.data, url);
  tell(`rankledger is at ${url}${givenKey ? "" : `; the admin key is in ${flags.data}/admin.key`}`);
  if (flags.demo) {
    const { playDemo, playDemoLeague } = await import("./demo.ts");
    const client = new Client({ url, key: config.adminKey });
    const stopped = (error: Error): void => tell(`the demo stopped: ${error.message}`);
    const onFilled = (): void => {
      tell(`Watch the simulated players in the console, at ${url}/`);
      tell(`For a first rank, type: curl ${url}/v1/seasons/demo/players/simulated-1/rank`);
      playDemoLeague(client, stopping).catch(stopped);
    };
    playDemo(client, stopping, { onFilled }).catch(stopped);
  }
  if (!stopping.aborted) await once(stopping, "abort");
  log.info({}, "stopping");
  await server.stop();
}

function configOf(flags: ServeFlags, adminKey: string): ServerConfig {
  const { host, port, threads, rateLimit, jwksUrl, jwtIssuer: issuer, jwtAudience: audience } = flags;
  if (!LOOPBACK.test(host) && adminKey.length < SHORTEST_EXPOSED_KEY) {
    throw new Error(`beyond loopback, the admin key must have at least ${SHORTEST_EXPOSED_KEY} characters`);
  }
  const workloadIssuer = jwksUrl && issuer && audience ? { jwksUrl, issuer, audience } : undefined;
  if (!workloadIssuer && (jwksUrl || issuer || audience))
    throw new Error("--jwks-url, --jwt-issuer and --jwt-audience go together");
  return {
    location: flags.databaseUrl
      ? { url: flags.databaseUrl, readOnly: flags.role === "reader" }
      : { folder: flags.data },
    cluster: clusterOf(flags),
    adminKey,
    memoryBytes: flags.memoryMb && flags.memoryMb * 2 ** 20,
    keptVersionBytes: flags.keptVersionsMb && flags.keptVersionsMb * 2 ** 20,
    allowPrivateWebhooks: flags.allowPrivateWebhooks ?? false,
    host,
    port,
    threads,
    keepAliveSeconds: flags.keepAliveSeconds,
    trustedProxies: flags.trustProxy,
    rateLimit,
    workloadIssuer,
  };
}

function clusterOf({ databaseUrl, role, host, peerHost, peerPort, copies }: ServeFlags): ServerConfig["cluster"] {
  if (!databaseUrl && copies)
    throw new Error("--copies needs --database-url: without PostgreSQL there is only one node");
  if (!databaseUrl && (role === "reader" || peerHost || peerPort))
    throw new Error("--role reader, --peer-host and --peer-port need --database-url");
  if (peerHost && EVERYWHERE.test(peerHost)) throw new Error("--peer-host must be one address of this machine");
  return { role, peerHost: peerHost || (EVERYWHERE.test(host) ? outwardAddress() : host), peerPort, copies };
}

function outwardAddress(): string {
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return addresses.find(({ family, internal }) => family === "IPv4" && !internal)?.address ?? "127.0.0.1";
}
