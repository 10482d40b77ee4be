// Debian's nats-server and librdkafka's mock Kafka cluster, behind one interface, and the command that consumes them.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import net, { type AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { afterAll } from "vitest";
import { freePort } from "./free-port.ts";
import { seriesIn } from "./metrics.ts";
import { ADMIN_KEY, BIN, scratch, until } from "./server.ts";

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** Starts a program, which is killed when the test file ends. */
export function launch(program: string, args: string[], env = {}) {
  const child = spawn(program, args, { env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin`, ...env } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const ended = once(child, "close").then(([status]) => ({ status, output }));
  const stop = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return ended;
  };
  cleanups.push(stop);
  const explain = (error) => Promise.reject(new Error(`${error}\n${output}`));
  const says = (pattern: RegExp) => until(`${pattern}`, () => pattern.exec(output), 60).catch(explain);
  return { ended, stop, says, explain };
}

export function startConsumer(address: string, url: string, flags: string[] = [], env = {}) {
  // The mock takes 3 s to form a group, and times out a member that waits for it.
  const timeout = address.startsWith("kafka") ? "4" : "2";
  const args = [BIN, "consume", address, "--timeout", timeout, "--metrics-port", "0", ...flags];
  const consumer = launch(process.execPath, args, { RANKLEDGER_URL: url, RANKLEDGER_KEY: ADMIN_KEY, ...env });
  async function metric(name: string) {
    const [, port] = await consumer.says(/metrics are on port (\d+)/);
    return seriesIn(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text())[`rankledger_consumer_${name}`];
  }
  // A scrape asks the broker, so scrapes are spaced out.
  const isDrained = async () => (await metric("lag_messages")) === 0 || sleep(200, false);
  const drained = () => until("a lag of 0", isDrained, 60).catch(consumer.explain);
  return { ...consumer, metric, drained };
}

export async function startNats(flags: string[] = [], login = {}) {
  const port = await freePort();
  const args = ["-js", "-a", "127.0.0.1", "-p", `${port}`, "-sd", scratch(), ...flags];
  let server = launch("nats-server", args);
  await server.says(/Server is ready/);
  const connection = await connect({ port, maxReconnectAttempts: -1, reconnectTimeWait: 50, ...login });
  cleanups.push(() => connection.close());
  const manager = await jetstreamManager(connection);
  const client = manager.jetstream();
  return {
    port,
    manager,
    async restart() {
      await server.stop("SIGINT");
      server = launch("nats-server", args);
      await until("JetStream", () => manager.getAccountInfo());
    },
    async source(name: string) {
      await manager.streams.add({ name, subjects: [`${name}.>`] });
      return {
        address: `nats://127.0.0.1:${port}/${name}`,
        deadAddress: `nats://127.0.0.1:${port}/${name}_DEAD`,
        async publish(messages: unknown[]) {
          await Promise.all(messages.map((each) => client.publish(`${name}.x`, bytesOf(each))));
        },
        async deadLetters() {
          const { state } = await manager.streams.info(`${name}_DEAD`);
          const read = async (_, i) => {
            const { header, data } = (await manager.streams.getMessage(`${name}_DEAD`, { seq: i + 1 }))!;
            const fields = Object.fromEntries(header.keys().map((key) => [key, header.get(key)]));
            return { body: Buffer.from(data).toString(), headers: fields };
          };
          return Promise.all(Array.from({ length: state.messages }, read));
        },
      };
    },
  };
}

/** The mock lives as long as the kcat that holds it. It makes a topic, of four partitions, when one is first named. */
export async function startKafka() {
  const mock = launch("kcat", "-b 127.0.0.1:1 -X test.mock.num.brokers=1 -d mock -C -t keep".split(" "));
  const [, server] = await mock.says(/bootstrap\.servers=([\d.:]+)/);
  const kcat = (args: string[], input?: Buffer) =>
    new Promise<string>((resolve, reject) => {
      const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
      execFile("kcat", ["-b", server, ...args], { maxBuffer: 2 ** 26 }, done).stdin?.end(input);
    });
  return {
    server,
    stop: mock.stop,
    source: async (name: string) => ({
      address: `kafka://${server}/${name}`,
      deadAddress: `kafka://${server}/${name}.dead`,
      async publish(messages: unknown[], codec = "none") {
        const lines = Buffer.concat(messages.flatMap((each) => [bytesOf(each), Buffer.from("\n")]));
        await kcat(["-P", "-t", name, "-z", codec, "-X", "sticky.partitioning.linger.ms=0"], lines);
      },
      async deadLetters() {
        const lines = await kcat(["-C", "-t", `${name}.dead`, "-e", "-J", "-X", "fetch.wait.max.ms=10"]);
        return (lines.match(/.+/g) ?? []).map((line) => {
          const { payload, headers: flat } = JSON.parse(line);
          return {
            body: payload,
            headers: Object.fromEntries(flat.flatMap((x, i) => (i % 2 ? [] : [[x, flat[i + 1]]]))),
          };
        });
      },
    }),
  };
}

function bytesOf(message: unknown) {
  return Buffer.isBuffer(message) ? message : Buffer.from(JSON.stringify(message));
}

/** Stands before a server. `mode` decides the fate of each request that has events. */
export async function startGate(target: () => string) {
  const gate = {
    url: "",
    mode: "pass" as "pass" | "lose request" | "lose answer" | 429 | 503,
    stopped: [] as number[],
  };
  const server = createServer(async (request, response) => {
    try {
      const body = await buffer(request);
      const mode = body.includes("player_id") ? gate.mode : "pass";
      const forward = () =>
        fetch(target() + request.url, {
          method: "POST",
          body,
          headers: { authorization: `${request.headers.authorization}` },
        });
      if (mode === "pass") {
        const answer = await forward();
        const text = await answer.text();
        return void response.writeHead(answer.status).end(text);
      }
      if (mode === "lose answer") await forward();
      gate.stopped.push(Date.now());
      if (typeof mode !== "number") return;
      const problem = { code: mode === 429 ? "queue_full" : "unavailable", detail: "not now" };
      response.writeHead(mode, { "retry-after": "1" }).end(JSON.stringify(problem));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanups.push(() => server.close().closeAllConnections());
  gate.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return gate;
}

/** One address for a mock that is replaced, since a mock cannot be given a port. */
export async function startRelay(target: () => string) {
  const relay = net.createServer((socket) => {
    pipeline(socket, net.connect(Number(target().split(":")[1]), "127.0.0.1"), socket, () => {});
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  cleanups.push(() => relay.close());
  return `127.0.0.1:${(relay.address() as AddressInfo).port}`;
}
