import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { AckPolicy } from "@nats-io/jetstream";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { launch, startConsumer, startGate, startKafka, startNats, startRelay } from "../support/brokers.ts";
import { samples } from "../support/samples.ts";
import { ADMIN_KEY, BIN, event, scratch, startServer, type TestServer, until } from "../support/server.ts";
import { ROOT } from "../support/shell.ts";

// The tests mostly wait for a broker's timers.
vi.setConfig({ maxConcurrency: 10, testTimeout: 120_000 });

let server: TestServer;
let nats: Awaited<ReturnType<typeof startNats>>;
let kafka: Awaited<ReturnType<typeof startKafka>>;
beforeAll(async () => {
  [server, nats, kafka] = await Promise.all([startServer(), startNats(), startKafka()]);
});

/** A `sum` board and a stream or topic of the same name, with the totals that the board must come to. */
async function stage(broker, name: string, on = server) {
  await on.board(name, { operator: "sum" });
  const source = await broker.source(name);
  const totals: Record<string, number> = {};
  function events(count: number, more = {}) {
    return Array.from({ length: count }, (_, i) => {
      totals[`p${i % 7}`] = (totals[`p${i % 7}`] ?? 0) + i + 1;
      return event(`p${i % 7}`, i + 1, more);
    });
  }
  async function expectTotals(from = on) {
    expect(Object.fromEntries((await from.entries(name)).map((e) => [e.player_id, e.score]))).toEqual(totals);
  }
  const consume = (url = on.url, flags = ["--season", name], env = {}) =>
    startConsumer(source.address, url, flags, env);
  return { ...source, name, events, expectTotals, consume };
}

describe.concurrent.each(["nats", "kafka"])("from %s", (kind) => {
  const staged = (name: string) => stage(kind === "nats" ? nats : kafka, `${kind}-${name}`);

  test.each(["lose request", "lose answer"] as const)("kill -9 loses and doubles nothing: %s", async (mode) => {
    const { publish, events, consume, expectTotals, deadLetters } = await staged(mode.replace(" ", "-"));
    const gate = await startGate(() => server.url);
    await publish(events(300));
    const first = consume(gate.url);
    await first.drained();
    gate.mode = mode;
    await publish(events(1000));
    await until("a request in flight", () => gate.stopped.length > 0);
    expect(await first.metric("lag_messages")).toBe(1000);
    await first.stop("SIGKILL");

    const second = consume();
    await second.drained();
    await expectTotals();
    if (mode === "lose answer") expect(await second.metric('events_total{status="duplicate"}')).toBeGreaterThan(0);
    expect(await deadLetters()).toEqual([]);
  });

  test("bad messages become dead letters, stop nothing, and are not consumed again", async () => {
    const { name, publish, events, consume, expectTotals, deadLetters, deadAddress } = await staged("bad");
    const nested = `{"a": ${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
    const deep = JSON.stringify(event("x", 1, { metadata: "here" })).replace('"here"', nested);
    const bad = [
      [Buffer.from('{"a": 1}, {"b": 2}'), /not valid JSON/],
      [Buffer.from(deep), /metadata/],
      [null, /object/],
      [event("x", 1, { event_id: undefined }), /event_id/],
      [event("x", 1, { completed_at: undefined }), /completed_at/],
      [{ events: 5 }, /must be a list/],
      [{ events: [...events(1), event("x", "many")] }, /^events\[1\]: .*score/],
      [events(1, { boards: [name, "nowhere"] })[0], /^nowhere: /],
    ] as const;
    await publish([...events(50), ...bad.map(([message]) => message), { events: events(20) }, { events: [] }]);
    const consumer = consume();
    await consumer.drained();
    await expectTotals();
    const letters = await deadLetters();
    expect(letters).toHaveLength(bad.length);
    for (const [message, reason] of bad) {
      const text = Buffer.isBuffer(message) ? `${message}` : JSON.stringify(message);
      const { headers } = letters.find(({ body }) => body === text);
      expect(headers["rankledger-reason"]).toMatch(reason);
      expect(headers["rankledger-source"]).toMatch(new RegExp(`^${name}/\\d`));
    }
    expect(await consumer.metric('messages_total{outcome="dead_letter"}')).toBe(bad.length);
    expect((await consumer.stop("SIGTERM")).status).toBe(0);

    const mistaken = startConsumer(deadAddress, server.url, ["--season", name]);
    await mistaken.drained();
    expect(await mistaken.metric('messages_total{outcome="skipped"}')).toBe(bad.length);
  });

  test("two consumers share the messages, and one takes over when the other stops", async () => {
    const { name, publish, events, consume, expectTotals } = await staged("shared");
    const pair = [1, 2].map(() => consume(server.url, []));
    const recorded = () => Promise.all(pair.map((each) => each.metric('messages_total{outcome="recorded"}')));
    await until("both to have a share", async () => {
      await publish(events(100, { boards: [name] }));
      await pair[0].drained();
      return (await recorded()).every((count) => count > 0);
    });
    await publish(events(1000, { boards: [name] }));
    expect((await pair[0].stop("SIGTERM")).status).toBe(0);
    await publish(events(100, { boards: [name] }));
    await pair[1].drained();
    await expectTotals();
  });

  test("it waits as a 429 or a 503 asks", async () => {
    const { name, publish, events, consume, expectTotals, deadLetters } = await staged("slow");
    const gate = await startGate(() => server.url);
    gate.mode = 429;
    await publish(events(50));
    const consumer = consume(gate.url, ["--season", name, "--concurrency", "1"]);
    await consumer.says(/consuming/);
    await until("two tries", () => gate.stopped.length >= 2);
    gate.mode = 503;
    await until("two more", () => gate.stopped.length >= 4);
    gate.mode = "pass";
    await consumer.drained();
    for (const i of [1, 2, 3]) expect(gate.stopped[i] - gate.stopped[i - 1]).toBeGreaterThanOrEqual(1000);
    await expectTotals();
    expect(await consumer.metric('retries_total{cause="server"}')).toBe(gate.stopped.length);
    expect(await deadLetters()).toEqual([]);
  });
});

describe.concurrent("the set-up", () => {
  test("a wrong key, season or stream ends the command, and a missing board holds the messages back", async () => {
    const { name, address, publish, events, consume, deadLetters } = await stage(nats, "wrong");
    await publish(events(30, { boards: ["later"] }));
    const failures = [
      [consume(server.url, [], { RANKLEDGER_KEY: "not-the-key" }), /key/],
      [consume(server.url, ["--season", "nowhere"]), /nowhere/],
      [consume(server.url, ["--dead-letter", `${name}.dead`]), /would go back into wrong/],
      [startConsumer(`${address}X`, server.url), /no stream named wrongX/],
    ] as const;
    for (const [{ ended }, cause] of failures)
      expect(await ended).toEqual({ status: 1, output: expect.stringMatching(cause) });

    const consumer = consume(server.url, []);
    await consumer.says(/reached no board/);
    await server.board("later");
    await consumer.drained();
    expect(await server.entries("later")).toHaveLength(7);
    expect(await deadLetters()).toEqual([]);
  });

  test("a durable consumer that could lose messages is refused", async () => {
    const { name, consume } = await stage(nats, "lossy");
    await nats.manager.consumers.add(name, { durable_name: "rankledger-lossy", ack_policy: AckPolicy.All });
    expect((await consume().ended).output).toMatch(/must have explicit acknowledgements/);
  });

  test("a bad message at the broker's size limit is stored in part", async () => {
    const { publish, consume, deadLetters } = await stage(nats, "huge");
    await publish([Buffer.alloc(2 ** 20, "x")]);
    await consume().drained();
    expect((await deadLetters())[0].headers["rankledger-truncated-from"]).toBe(`${2 ** 20}`);
  });

  test("it outlives a restart of the server and one of NATS", async () => {
    let [own, broker] = await Promise.all([startServer(), startNats()]);
    const { publish, events, consume, expectTotals, deadLetters } = await stage(broker, "restarts", own);
    const consumer = consume((await startGate(() => own.url)).url);
    await consumer.says(/consuming/);
    await own.stop();
    await publish(events(200));
    await consumer.says(/waiting \(server\)/);
    await broker.restart();
    own = await startServer({ data: own.data });
    await publish(events(200));
    await consumer.drained();
    await expectTotals(own);
    expect(await deadLetters()).toEqual([]);
  });

  test("it outlives a Kafka broker that is replaced", async () => {
    let broker = await startKafka();
    const { name, publish, events, expectTotals } = await stage(broker, "replaced");
    await publish(events(100));
    const consumer = startConsumer(`kafka://${await startRelay(() => broker.server)}/${name}`, server.url, [
      "--season",
      name,
    ]);
    await consumer.drained();
    await broker.stop();
    await consumer.says(/waiting \(broker\)/);
    broker = await startKafka();
    await (await broker.source(name)).publish([...events(100), Buffer.from("bad")]);
    await consumer.drained();
    await expectTotals();
  });

  test("without its optional packages, it says what to install", async () => {
    const folder = scratch();
    for (const part of ["dist", "package.json"]) cpSync(join(ROOT, part), join(folder, part), { recursive: true });
    mkdirSync(join(folder, "node_modules"));
    for (const name of readdirSync(join(ROOT, "node_modules")).filter((each) => !/nats|kafka/.test(each))) {
      symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
    }
    const outcome = (address) => launch(process.execPath, [join(folder, "dist/cli/main.js"), "consume", address]).ended;
    expect((await outcome(`nats://127.0.0.1:${nats.port}/a`)).output).toMatch(/npm install @nats-io\/jetstream@~3/);
    expect((await outcome(`kafka://${kafka.server}/a`)).output).toMatch(/npm install kafkajs@/);
  });

  test("NATS with TLS and a password, which no error shows", async () => {
    const [cert, key] = ["cert", "key"].map((name) => join(scratch(), name));
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext";
    const names = "subjectAltName=DNS:localhost,IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), names, "-out", cert, "-keyout", key], { stdio: "ignore" });
    const flags = ["--tls", "--tlscert", cert, "--tlskey", key, "--user", "game", "--pass", "s3cret/@"];
    const broker = await startNats(flags, { user: "game", pass: "s3cret/@", tls: { caFile: cert } });
    const { address, publish, events, consume, expectTotals } = await stage(broker, "secure");
    await publish(events(5));
    const as = (login: string, more: string[]) => startConsumer(address.replace("//", `//${login}`), server.url, more);
    const failures = [
      [as("game:s3cret-old@", ["--tls-ca", cert]), /Authorization/],
      [as("game:s3cret%2F%40@", ["--tls"]), /certificate/],
      [as("game:s3cret", []), /must look like/],
      [startConsumer(`tls://game:s3cret@127.0.0.1:${nats.port}/secure`, server.url), /tls/i],
    ] as const;
    for (const [{ ended }, cause] of failures) {
      expect(await ended).toEqual({ status: 1, output: expect.stringMatching(cause) });
      expect((await ended).output).not.toContain("s3cret");
    }
    await consume(undefined, undefined, { NATS_USER: "game", NATS_PASSWORD: "s3cret/@", NATS_CA: cert }).drained();
    await expectTotals();
  });

  test("Kafka batches in each compression are read", async () => {
    const { name, publish, events, consume, expectTotals } = await stage(kafka, "compressed");
    for (const codec of ["gzip", "snappy", "lz4", "zstd"]) await publish(events(3000), codec);
    await consume(server.url, ["--season", name]).drained();
    await expectTotals();
  });
});

test.concurrent.each([0, 1])("sample %i of docs/brokers.md records the page's message", async (i) => {
  const own = await startServer();
  await own.board("arena");
  const source = await (i === 0 ? nats.source("SCORES") : kafka.source("scores"));
  await source.publish(samples("docs/brokers.md", "json").map((json) => JSON.parse(json)));
  const [, ...words] = samples("docs/brokers.md", "sh")
    [i].trim()
    .replace("localhost:4222", `127.0.0.1:${nats.port}`)
    .replace("localhost:9092", kafka.server)
    .replace("9464", "0")
    .split(" ");
  const consumer = launch(process.execPath, [BIN, ...words], { RANKLEDGER_URL: own.url, RANKLEDGER_KEY: ADMIN_KEY });
  await consumer.says(/consuming/);
  await until("the event", async () => (await own.entries("arena"))[0]?.score === 900);
  expect(await consumer.stop("SIGTERM")).toEqual({ status: 0, output: expect.stringMatching(/recorded +1\n/) });
});
