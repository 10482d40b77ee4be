/** Reads a database URL as libpq does, and so as `psql` does. The `pg` package knows one host, and other TLS modes. */
import { z } from "zod";

const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^/:]*)(?::([^/]*))?@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const HOST_AND_PORT = /^(?:\[(.+)\]|([^:]*))(?::(.*))?$/s;

const text = z.string().optional();
const tlsVersion = z.enum(["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]).optional();
const parameters = z.strictObject({
  host: z.string().default(""),
  port: z
    .string()
    .regex(/^[\d,]*$/, "expected a number")
    .default(""),
  user: text,
  password: text,
  dbname: text,
  options: text,
  application_name: text,
  connect_timeout: z.coerce.number().int().default(3),
  target_session_attrs: z
    .enum(["any", "read-write", "read-only", "primary", "standby", "prefer-standby"])
    .default("any"),
  sslmode: z.enum(["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]).optional(),
  sslrootcert: text,
  sslcrl: text,
  sslcert: text,
  sslkey: text,
  sslpassword: text,
  sslnegotiation: z.enum(["postgres", "direct"]).optional(),
  ssl_min_protocol_version: tlsVersion,
  ssl_max_protocol_version: tlsVersion,
  channel_binding: z.enum(["disable", "prefer", "require"]).default("prefer"),
  // These are accepted only with the values that describe what happens anyway.
  sslsni: z.literal("1").optional(),
  keepalives: z.literal("1").optional(),
  gssencmode: z.enum(["disable", "prefer"]).optional(),
});

/** The environment variables that fill in what the URL omits. `pg` reads those for the user, password and database. */
const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  connect_timeout: "PGCONNECT_TIMEOUT",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslnegotiation: "PGSSLNEGOTIATION",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
  channel_binding: "PGCHANNELBINDING",
};

export interface DatabaseHost {
  /** A name, an address, or the folder of a Unix socket. */
  readonly host: string;
  readonly port: number;
}

export type ConnectionSettings = z.output<typeof parameters> & { readonly servers: readonly DatabaseHost[] };

/** Parses and checks a database URL. Errors quote no value, since the URL may hold a password. */
export function parseUrl(url: string): ConnectionSettings {
  const fromVariables = Object.entries(VARIABLES).map(([name, variable]) => [name, process.env[variable]]);
  const given = [...fromVariables, ...parametersIn(url)].filter(([, value]) => value);
  const { data, error } = parameters.safeParse(Object.fromEntries(given));
  if (error) {
    const [{ path, message }] = error.issues;
    throw new Error(`The database URL's ${path.join() || "query"} cannot be used. ${message}.`);
  }
  const [hosts, ports] = [data.host.split(","), data.port.split(",")];
  if (ports.length > 1 && ports.length !== hosts.length)
    throw new Error(`The database URL has ${ports.length} ports for ${hosts.length} hosts.`);
  const servers = hosts.map((host, i) => ({ host: host || "localhost", port: +((ports[i] ?? ports[0]) || 5432) }));
  return { ...data, servers };
}

/** The URL's parameters as name and value, in order. A later one overrides an earlier one. */
function parametersIn(url: string): string[][] {
  const parts = URL_PARTS.exec(url);
  if (!parts) throw new Error("The database URL must start with postgres://.");
  const [, user = "", password = "", authority, dbname = "", query = ""] = parts;
  const addresses = authority.split(",").map((address) => HOST_AND_PORT.exec(address) as RegExpExecArray);
  const host = addresses.map(([, bracketed, plain]) => bracketed ?? plain).join();
  const port = addresses.map(([, , , port]) => port).join();
  const pairs = (query.match(/[^&]+/g) ?? []).map((pair) => {
    if (!pair.includes("=")) throw new Error("The database URL has a parameter with no value.");
    return (pair === "ssl=true" ? "sslmode=require" : pair).split(/=(.*)/s, 2);
  });
  try {
    return [...Object.entries({ user, password, host, port, dbname }), ...pairs].map((pair) =>
      pair.map(decodeURIComponent),
    );
  } catch {
    throw new Error("The database URL has a % that starts no escape: write it as %25.");
  }
}
