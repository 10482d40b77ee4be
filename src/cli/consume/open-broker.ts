/** Turns the command's address, flags and variables into a connected broker. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parseAddress } from "./address.ts";
import type { Broker, BrokerOptions } from "./broker.ts";
import type { KafkaOptions } from "./kafka.ts";

export interface BrokerValues extends Pick<KafkaOptions, "deadLetter" | "concurrency" | "sasl"> {
  readonly group?: string;
  readonly broker: string;
  readonly subject?: string;
  readonly timeout: number;
  readonly tls?: boolean;
  readonly tlsCa?: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly creds?: string;
  readonly nkey?: string;
}

const KINDS = {
  nats: { name: "NATS", packages: ["@nats-io/jetstream", "@nats-io/transport-node"], foreignFlags: ["sasl"] },
  kafka: {
    name: "Kafka",
    packages: ["kafkajs", "kafkajs-snappy", "lz4js", "fzstd"],
    foreignFlags: ["subject", "creds", "nkey"],
  },
} as const;

export async function openBroker(values: BrokerValues, env: NodeJS.ProcessEnv): Promise<Broker> {
  const address = parseAddress(values.broker);
  const { name, packages, foreignFlags } = KINDS[address.kind];
  const foreign = foreignFlags.find((flag) => values[flag] !== undefined);
  if (foreign) throw new Error(`--${foreign} does not apply to ${name}`);

  const variable = (suffix: string): string | undefined => env[`${name.toUpperCase()}_${suffix}`] || undefined;
  const file = (flag: string | undefined, suffix: string): string | undefined => {
    const path = flag ?? variable(suffix);
    try {
      return path && readFileSync(path, "utf8");
    } catch (error) {
      // The path is left out, since a secret is easily given in place of the name of its file.
      throw new Error(`cannot read the ${suffix.toLowerCase()} file: ${(error as NodeJS.ErrnoException).code}`);
    }
  };
  const pem = { ca: file(values.tlsCa, "CA"), cert: file(values.tlsCert, "CERT"), key: file(values.tlsKey, "KEY") };
  const options: BrokerOptions = {
    ...address,
    user: address.user || variable("USER") || variable("TOKEN"),
    password: address.password || variable("PASSWORD"),
    tls: values.tls || values.broker.startsWith("tls:") || pem.ca || pem.cert ? pem : undefined,
    // The members of a Kafka group must all read the same topic.
    group: values.group ?? `rankledger-${address.source}`,
    deadLetter: values.deadLetter,
    concurrency: values.concurrency,
    timeoutMs: values.timeout * 1000,
  };
  try {
    if (address.kind === "kafka")
      return await (await import("./kafka.ts")).openKafka({ ...options, sasl: values.sasl });
    const keys = { creds: file(values.creds, "CREDS"), nkey: file(values.nkey, "NKEY") };
    return await (await import("./nats.ts")).openNats({ ...options, ...keys, subject: values.subject });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "ERR_MODULE_NOT_FOUND") throw new Error(`cannot use ${name} at ${address.servers}: ${message}`);
    const versions = createRequire(import.meta.url)("../../../package.json").optionalDependencies;
    const wanted = packages.map((each) => `${each}@${versions[each]}`).join(" ");
    throw new Error(`${name} needs optional packages; where rankledger is installed, run: npm install ${wanted}`);
  }
}
