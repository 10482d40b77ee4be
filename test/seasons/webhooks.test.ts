import { expect, test } from "vitest";
import { Client } from "../../src/client/index.ts";
import { metricsText } from "../../src/server/metrics/metrics.ts";
import { openNode, type TestNode } from "../support/engine.ts";
import { seriesIn } from "../support/metrics.ts";
import { startReceiver } from "../support/receiver.ts";
import { adjustment, approve, revise } from "../support/revisions.ts";
import { admin, closeNow } from "../support/seasons.ts";
import { ADMIN_KEY, event, startServer, until } from "../support/server.ts";

const WEBHOOKS = "/admin/v1/webhooks";
const DAY_MS = 86_400_000;
const LEADER = { events: ["leader.changed"] };

const subscribe = (node: TestNode, { url }, more = {}) => node.ok("POST", WEBHOOKS, { url, ...more });
const deliveries = async (node: TestNode, { id }) => (await node.ok("GET", `${WEBHOOKS}/${id}/deliveries`)).deliveries;

let events = 0;
async function score(node: TestNode, player, points, board = "arena") {
  node.time.now++;
  await node.apply(board, [node.event(`e${++events}`, player, points)]);
}

/** Runs the chores until the webhook's deliveries are as `done` wants them. */
const settle = (node: TestNode, webhook, done = (all) => all.every(({ state }) => state === "delivered")) =>
  until("the deliveries", async () => {
    await node.chores();
    const all = await deliveries(node, webhook);
    return done(all) && all;
  });

test("tells of a freeze, an approval and a revision, on the boards asked for", async () => {
  const [node, receiver] = [await openNode(), await startReceiver()];
  const types = ["season.frozen", "season.final", "season.revised"];
  const webhook = await subscribe(node, receiver, { events: types, boards: ["are*"] });
  for (const board of ["arena", "other"]) {
    await node.board(board);
    await score(node, "ana", 9, board);
    await score(node, "bob", 8, board);
    await closeNow(node, `${board}.1`);
  }
  await settle(node, webhook);
  await approve(node, "arena.1", 1);
  await approve(node, "arena.1", 1);
  await settle(node, webhook);
  await revise(node, "arena.1", [adjustment("ban", "ana")]);
  await settle(node, webhook);
  await approve(node, "arena.1", 2);
  const listed = await settle(node, webhook);

  const [first, second] = (await node.ok("GET", admin("arena.1"))).snapshots;
  const data = ({ revision, leaderboard_version, total_players, sha256 }) => {
    return { board: "arena", season_id: "arena.1", revision, leaderboard_version, total_players, sha256 };
  };
  expect(receiver.payloads()).toMatchObject([
    { type: "season.frozen", data: data(first) },
    { type: "season.final", data: data(first) },
    { type: "season.revised", data: data(second) },
    { type: "season.final", data: data(second) },
  ]);
  expect(listed.map(({ id }) => id).reverse()).toEqual(receiver.posts.map(({ headers }) => headers["webhook-id"]));

  const page = await node.ok("GET", `${WEBHOOKS}/${webhook.id}/deliveries?limit=3`);
  const rest = await node.ok("GET", `${WEBHOOKS}/${webhook.id}/deliveries?cursor=${page.next_cursor}`);
  expect([[...page.deliveries, ...rest.deliveries], rest.next_cursor]).toEqual([listed, null]);
});

test.each([1, 3])("tells of each new leader once, across a restart, with %i partitions", async (partitions) => {
  let node = await openNode();
  const receiver = await startReceiver();
  await node.board("arena", { partitions });
  await score(node, "old", 1);
  node.time.now++;
  const webhook = await subscribe(node, receiver, LEADER);
  const play = async (player, points) => {
    await score(node, player, points);
    await settle(node, webhook);
  };
  await play("last", 0);
  await play("mia", 5);
  await play("mia", 6);
  await play("ana", 6);
  node = await openNode({ store: node.store, time: node.time });
  await play("last", 2);
  await play("zoe", 7);
  await node.adjust("arena", [adjustment("ban", "zoe")]);
  await settle(node, webhook);
  expect(receiver.payloads().map(({ data }) => `${data.player_id} ${data.score}`)).toEqual(["mia 5", "zoe 7", "ana 6"]);
});

test("a retry keeps its id across a restart, and names no leader who has since gone private or been erased", async () => {
  let node = await openNode();
  const receiver = await startReceiver((response) => response.writeHead(500).end());
  await node.board("arena");
  const webhook = await subscribe(node, receiver, LEADER);
  await score(node, "ana", 1);
  const [failed] = await settle(node, webhook, (all) => all[0]?.last_error);
  expect(failed).toMatchObject({ state: "pending", attempts: 1, last_error: "the answer was HTTP 500" });
  expect(Date.parse(failed.next_attempt_at)).toBe(node.time.now + 5000);

  node = await openNode({ store: node.store, time: node.time });
  await node.ok("PUT", "/internal/v1/players/ana/profile", { private: true });
  node.time.now += 5000;
  await settle(node, webhook, ([{ next_attempt_at }]) => receiver.posts.length === 2 && next_attempt_at);
  await node.ok("DELETE", "/admin/v1/players/ana");
  receiver.answer = (response) => response.end();
  node.time.now += 30_000;
  expect(await settle(node, webhook)).toMatchObject([{ attempts: 3 }]);
  expect(receiver.payloads().map(({ data }) => data.player_id)).toEqual(["ana", null, null]);
  expect(new Set(receiver.posts.map(({ headers }) => headers["webhook-id"]))).toEqual(new Set([failed.id]));
});

test("gives up after the last retry, and drops the delivery a week later", async () => {
  const [node, receiver] = [await openNode(), await startReceiver((response) => response.destroy())];
  await node.board("arena");
  const webhook = await subscribe(node, receiver, LEADER);
  await score(node, "ana", 1);
  const [failed] = await settle(node, webhook, ([delivery]) => {
    const waits = Date.parse(delivery?.next_attempt_at) - node.time.now;
    if (receiver.posts.length === delivery?.attempts && waits > 0) node.time.now += waits;
    return delivery?.state === "failed";
  });
  expect([failed.attempts, receiver.posts.length]).toEqual([11, 11]);
  node.time.now += 7 * DAY_MS;
  expect(await settle(node, webhook, (all) => all.length === 0)).toEqual([]);
});

test("a receiver that hangs holds up no other, and two nodes post each notice once", async () => {
  const [node, stuck, quick] = [await openNode(), await startReceiver(() => {}), await startReceiver()];
  await subscribe(node, stuck, LEADER);
  const webhook = await subscribe(node, quick, LEADER);
  const other = await openNode({ store: node.store, time: node.time });
  for (let i = 0; i < 30; i++) {
    await node.board(`level${i}`);
    await score(node, "ana", 1, `level${i}`);
    await other.engine.context.catalog.refresh();
    await other.top(`level${i}`);
  }
  await until("all deliveries", async () => {
    await Promise.all([node.chores(), other.chores()]);
    const all = await deliveries(node, webhook);
    return all.length >= 30 && all.every(({ state }) => state === "delivered");
  });
  expect(quick.posts).toHaveLength(30);
  expect(stuck.posts.length).toBeLessThan(30);
});

test("the secret is shown once, and a deleted webhook leaves no delivery", async () => {
  const [node, receiver] = [await openNode(), await startReceiver()];
  await node.board("arena");
  const { secret, ...webhook } = await subscribe(node, receiver);
  expect(secret).toMatch(/^whsec_/);
  expect(await node.ok("GET", WEBHOOKS)).toEqual({ webhooks: [webhook] });
  await score(node, "ana", 1);
  await settle(node, webhook);
  expect((await node.call("GET", `${WEBHOOKS}/${webhook.id}/deliveries?cursor=x`)).body.code).toBe("invalid_cursor");

  await node.ok("DELETE", `${WEBHOOKS}/${webhook.id}`);
  expect((await node.call("DELETE", `${WEBHOOKS}/${webhook.id}`)).status).toBe(404);
  await score(node, "bob", 2);
  await until("the sweep", async () => {
    await node.chores();
    return !(await node.store.documents.get("webhook", webhook.id));
  });
  expect(await node.store.documents.list(`delivery ${webhook.id}`, { limit: 10 })).toEqual([]);
  expect(receiver.posts).toHaveLength(1);
});

const failedCount = async (node: TestNode) =>
  seriesIn(await metricsText(node.reader, [])).rankledger_webhook_failed_deliveries;
const untilFailedCount = (node: TestNode, count) =>
  until(`${count} failed deliveries`, async () => (await node.chores().then(() => failedCount(node))) === count);

/** A webhook with one notice, whose receiver answers as `answer` does. */
async function withNotice(answer) {
  const [node, receiver] = [await openNode(), await startReceiver(answer)];
  await node.board("arena");
  const webhook = await subscribe(node, receiver, LEADER);
  await score(node, "ana", 1);
  /** Waits for the outcome of an attempt. Each fails in words of its own. */
  const failure = async (status) =>
    (await settle(node, webhook, (all) => all.at(-1)?.last_error?.endsWith(`${status}`))).at(-1);
  return { node, receiver, webhook, failure };
}

/** Answers 501 to the first post, 502 to the second, and so on. */
function failInTurn() {
  let status = 500;
  return (response) => response.writeHead(++status).end();
}

test("410 disables a webhook, whose notices are kept and counted until a resend", async () => {
  const { node: first, receiver, webhook, failure } = await withNotice((response) => response.writeHead(410).end());
  expect(await failure(410)).toMatchObject({ state: "failed", attempts: 1 });
  await score(first, "bob", 2);
  await untilFailedCount(first, 2);
  const node = await openNode({ store: first.store, time: first.time });
  await untilFailedCount(node, 2);
  expect(receiver.posts).toHaveLength(1);
  expect((await node.ok("GET", WEBHOOKS)).webhooks[0].disabled_at).toBeDefined();

  receiver.answer = (response) => response.end();
  const resend = `${WEBHOOKS}/${webhook.id}/resend`;
  const [{ id }] = await deliveries(node, webhook);
  expect((await node.call("POST", resend, { delivery_ids: [id, "msg_0"] })).status).toBe(404);
  expect(await node.ok("POST", resend, { delivery_ids: [id] })).toEqual({ resent: 1 });
  await untilFailedCount(node, 1);
  expect(await node.ok("POST", resend)).toEqual({ resent: 1 });
  await settle(node, webhook);
  await untilFailedCount(node, 0);
  expect(receiver.payloads().map(({ data }) => data.player_id)).toEqual(["ana", "bob", "ana"]);
  expect(receiver.posts[2].headers["webhook-id"]).toBe(receiver.posts[0].headers["webhook-id"]);
  expect((await node.ok("GET", WEBHOOKS)).webhooks[0].disabled_at).toBeUndefined();
});

test.each([
  [{ "retry-after": "120" }, 120],
  [{ "retry-after": "Mon, 01 Jan 2001 00:10:00 GMT", date: "Mon, 01 Jan 2001 00:00:00 GMT" }, 600],
  [{ "retry-after": "1" }, 5],
  [{ "retry-after": "soon" }, 5],
  [{ "retry-after": "9".repeat(400) }, 86_400],
])("Retry-After, case %#, puts the next attempt off", async (headers, seconds) => {
  const { node, failure } = await withNotice((response) => response.writeHead(503, headers).end());
  expect(Date.parse((await failure(503)).next_attempt_at) - node.time.now).toBe(seconds * 1000);
});

test("a 429 with Retry-After holds back the webhook's other notices too", async () => {
  const tooMany = (response) => response.writeHead(429, { "retry-after": "60" }).end();
  const { node, receiver, webhook, failure } = await withNotice(tooMany);
  await failure(429);
  receiver.answer = (response) => response.end();
  const witness = await subscribe(node, await startReceiver(), LEADER);
  await score(node, "bob", 2);
  await settle(node, witness, (all) => all[0]?.state === "delivered");
  expect(await deliveries(node, webhook)).toMatchObject([{ attempts: 0 }, { attempts: 1 }]);
  node.time.now += 60_000;
  expect(await settle(node, webhook)).toHaveLength(2);
});

test.each([
  [365, 1, false],
  [365, 10, false],
  [365, 10, true],
  [-365, 1, false],
  [-365, 10, true],
])("a jump of %i days after %i attempts loses no notice (restart: %s)", async (days, attempts, restarts) => {
  const { node, receiver, webhook, failure } = await withNotice(failInTurn());
  for (let n = 1; n < attempts; n++) node.time.now = Date.parse((await failure(500 + n)).next_attempt_at);
  await failure(500 + attempts);
  node.time.now += days * DAY_MS;
  await failure(501 + attempts);
  await score(node, "bob", 2);
  await settle(node, webhook, (all) => all.length === 2 && all.every(({ last_error }) => last_error));

  receiver.answer = (response) => response.end();
  node.time.now -= days * DAY_MS;
  if (restarts) await node.service.stop();
  const after = restarts ? await openNode({ store: node.store, time: node.time }) : node;
  expect(await settle(after, webhook)).toHaveLength(2);
});

test("a jump of the clock does not drop a delivery that was given up", async () => {
  const { node, receiver, webhook, failure } = await withNotice((response) => response.writeHead(410).end());
  await failure(410);
  for (const days of [365, -365]) {
    node.time.now += days * DAY_MS;
    await until("another week", async () => {
      await node.chores();
      const [{ dueAt }] = await node.store.documents.list(`delivery ${webhook.id}`, { limit: 1 });
      return dueAt === node.time.now + 7 * DAY_MS;
    });
  }
  expect(await deliveries(node, webhook)).toMatchObject([{ state: "failed" }]);
  expect(receiver.posts).toHaveLength(1);
});

test("the command line and the SDK send a delivery again, with a signature that is fresh", async () => {
  const server = await startServer({ args: ["--allow-private-webhooks"] });
  const receiver = await startReceiver((response) => response.writeHead(410).end());
  const { id, secret } = await server.ok("POST", WEBHOOKS, { url: receiver.url });
  await server.board("arena");
  await server.apply("arena", [event("ana", 1)]);
  const untilState = (state) => until(state, async () => (await deliveries(server as any, { id }))[0].state === state);
  await untilState("failed");
  receiver.answer = (response) => response.end();
  expect(JSON.parse((await server.cli("webhooks", "resend", id, "--json")).stdout)).toEqual({ resent: 1 });
  await untilState("delivered");
  const delivery = receiver.posts[0].headers["webhook-id"];
  expect((await server.cli("webhooks", "resend", id, "--deliveries", delivery)).status).toBe(0);
  await untilState("delivered");
  const client = new Client({ url: server.url, key: ADMIN_KEY });
  expect(await client.call("resendDeliveries", { params: { id }, body: {} })).toEqual({ resent: 0 });
  expect(receiver.verified(secret)).toHaveLength(3);
});
