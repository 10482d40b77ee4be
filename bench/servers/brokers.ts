/** Debian's nats-server, and librdkafka's mock Kafka cluster, each with one stream or topic. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect, type NatsConnection } from "@nats-io/transport-node";
import { until } from "../load/clock.ts";
import { LOOPBACK } from "../load/connection.ts";
import { freePort, type Sandbox } from "./sandbox.ts";

const SOURCE = "scores";
const PUBLISHES_AT_ONCE = 5000;

export interface Broker {
  readonly name: string;
  readonly address: string;
  readonly pid: number;
  /** Resolves once the broker has stored them. */
  publish(messages: readonly string[]): Promise<void>;
}

export async function startNats(sandbox: Sandbox): Promise<Broker> {
  const port = await freePort();
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = sandbox.spawn("nats-server", ["-js", "-a", LOOPBACK, "-p", `${port}`, "-sd", sandbox.folder()], {
    env,
  });
  async function connected(use: (connection: NatsConnection) => Promise<unknown>): Promise<void> {
    const connection = await connect({ servers: `${LOOPBACK}:${port}` });
    await use(connection).finally(() => connection.close());
  }
  const addStream = async (connection: NatsConnection): Promise<unknown> =>
    (await jetstreamManager(connection)).streams.add({ name: SOURCE, subjects: [SOURCE] });
  await child.ready(() => connected(addStream).then(() => true));
  const publish = (messages: readonly string[]): Promise<void> =>
    connected(async (connection) => {
      for (const [i, message] of messages.entries()) {
        // The stream's answer to a request shows that it has stored what came before.
        if ((messages.length - 1 - i) % PUBLISHES_AT_ONCE > 0) connection.publish(SOURCE, message);
        else await connection.request(SOURCE, message, { timeout: 30_000 });
      }
    });
  return { name: "NATS", address: `nats://${LOOPBACK}:${port}/${SOURCE}`, pid: child.pid, publish };
}

/** The mock keeps the last 5 MB of each of a topic's four partitions. */
export async function startKafkaMock(sandbox: Sandbox): Promise<Broker> {
  const child = sandbox.spawn("kcat", ["-b", `${LOOPBACK}:1`, "-X", "test.mock.num.brokers=1", "-C", "-t", "keep"]);
  const found = (): string | undefined => /replaced with ([\d.:]+)/.exec(child.output)?.[1];
  await until("the mock cluster's address", () => (child.crash ? Promise.reject(child.crash) : found() !== undefined));
  const server = found() as string;
  async function publish(messages: readonly string[]): Promise<void> {
    const settings = ["-X", "sticky.partitioning.linger.ms=0", "-X", "linger.ms=200"];
    const producer = promisify(execFile)("kcat", ["-b", server, "-P", "-t", SOURCE, ...settings]);
    producer.child.stdin?.end(`${messages.join("\n")}\n`);
    await producer;
  }
  return { name: "the Kafka mock", address: `kafka://${server}/${SOURCE}`, pid: child.pid, publish };
}
