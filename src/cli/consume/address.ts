export interface BrokerAddress {
  readonly kind: "nats" | "kafka";
  /** Each is `host:port`. */
  readonly servers: readonly string[];
  /** A stream's or a topic's name. */
  readonly source: string;
  readonly user?: string;
  readonly password?: string;
}

const ADDRESS = /^(nats|tls|kafka):\/\/(?:([^:]*)(?::(.*))?@)?([^/@]+)\/([^\s/@?#]+)$/;
const SERVER = /^(?:[\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i;
const DEFAULT_PORTS = { nats: 4222, kafka: 9092 };

/** Reads `scheme://user:password@host:port,host:port/source`. No error quotes it, since it may hold a password. */
export function parseAddress(text: string): BrokerAddress {
  const [, scheme, user, password, hosts, source] = ADDRESS.exec(text) ?? [];
  const servers = hosts?.split(",").map((host) => SERVER.exec(host));
  if (!servers?.every((server) => server !== null)) {
    throw new Error("the broker's address must look like nats://host:4222/STREAM or kafka://host:9092/topic");
  }
  const kind = scheme === "kafka" ? "kafka" : "nats";
  return {
    kind,
    servers: servers.map(([host, port]) => (port ? host : `${host}:${DEFAULT_PORTS[kind]}`)),
    source,
    user: user && decodeURIComponent(user),
    password: password && decodeURIComponent(password),
  };
}
