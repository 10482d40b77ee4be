import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { Client } from "./index.ts";

/** A client whose server is `answer`, and the requests that it has made. */
function connect(answer, options = {}) {
  const sent: any[] = [];
  const fetch = async (request) => {
    const url = new URL(request.url);
    const text = await request.text();
    const query = Object.fromEntries(url.searchParams);
    const seen = { path: url.pathname, query, body: text && JSON.parse(text), request, at: Date.now() };
    const response = await answer(seen, sent.push(seen));
    return response instanceof Response ? response : Response.json(response);
  };
  return { client: new Client({ url: "http://127.0.0.1:1/", key: "k", fetch, ...options }), sent };
}

const problem = (status, code, headers = {}) => Response.json({ code, detail: `because ${code}` }, { status, headers });
const receipt = { status: "applied", season_id: "arena.1", leaderboard_version: 7, score: 1 };
const applied = ({ body }) => ({ results: body.events.map(({ score }) => ({ ...receipt, score })) });
const at = (version, rest = {}) => ({ season_id: "arena.1", leaderboard_version: version, ...rest });
const ana = { player_id: "ana", score: 1 };

/** A body that arrives one byte at a time. */
function trickle(text) {
  const bytes = [...new TextEncoder().encode(text)];
  const pull = (out) => (bytes.length ? out.enqueue(Uint8Array.of(bytes.shift()!)) : out.close());
  return new Response(new ReadableStream({ pull }));
}

async function collect(values) {
  const all: any[] = [];
  for await (const value of values) all.push(value);
  return all;
}

/** Runs the clock forward until a call has its outcome. */
async function outcome(call) {
  let done = false;
  const result = call.catch((error) => error).finally(() => (done = true));
  while (!done) await vi.advanceTimersByTimeAsync(50);
  return result;
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

describe("requests", () => {
  test("ids stay text in a path and a query", async () => {
    const { client, sent } = connect(() => ({}));
    await client.call("rank", { params: { season: "a", player: "x/../y?z#%" }, query: { segment: "r:a&b=+" } });
    expect(sent[0].path).toBe("/v1/seasons/a/players/x%2F..%2Fy%3Fz%23%25/rank");
    expect(sent[0].query).toEqual({ segment: "r:a&b=+" });
    expect(sent[0].request.headers.get("authorization")).toBe("Bearer k");
  });

  test.each(["", ".", "..", "\ud800"])("the id %j is refused unsent", async (player) => {
    const { client, sent } = connect(() => ({}));
    await expect(client.call("erasePlayer", { params: { player } })).rejects.toMatchObject({ code: "invalid_request" });
    expect(sent).toEqual([]);
  });

  test("a page from something else is not taken for an answer", async () => {
    const { client } = connect(() => new Response("<html>"));
    await expect(client.call("whoami")).rejects.toMatchObject({ code: "bad_response" });
  });
});

describe("retries", () => {
  test("send the very same event, after the wait that was asked for", async () => {
    const { client, sent } = connect((request, count) => {
      if (count === 1) throw new TypeError("fetch failed");
      return count === 2 ? problem(429, "queue_full", { "retry-after": "3" }) : applied(request);
    });
    expect(await outcome(client.submit("arena", ana))).toEqual(receipt);
    expect(sent.map(({ body }) => body)).toEqual([sent[0].body, sent[0].body, sent[0].body]);
    expect(sent[2].at - sent[1].at).toBeGreaterThanOrEqual(3000);
  });

  test("run out, and are not spent on a refusal", async () => {
    const down = connect(() => problem(503, "unavailable"), { retries: 2 });
    expect(await outcome(down.client.top("arena"))).toMatchObject({ code: "unavailable", status: 503 });
    expect(down.sent).toHaveLength(3);
    const refusing = connect(() => problem(403, "forbidden"));
    expect(await outcome(refusing.client.top("arena"))).toMatchObject({ detail: "because forbidden" });
    expect(refusing.sent).toHaveLength(1);
  });

  test("never close a second season", async () => {
    const { client, sent } = connect(() => Promise.reject(new TypeError("fetch failed")));
    const error = await outcome(client.call("closeSeason", { params: { season: "arena" } }));
    expect([error.code, sent.length]).toEqual(["network", 1]);
  });

  test("follow a try that hangs", async () => {
    const hang = ({ request }) => new Promise((_, fail) => request.signal.addEventListener("abort", fail));
    const { client } = connect((request, count) => (count === 1 ? hang(request) : at(1)), { timeoutMs: 500 });
    expect(await outcome(client.top("arena"))).toEqual(at(1));
  });
});

describe("batches", () => {
  test("concurrent submits share a request without a timer, in rising id order, and fail alone", async () => {
    const rejected = { status: "rejected", code: "score_out_of_range", detail: "too high" };
    const { client, sent } = connect((request) => ({ results: applied(request).results.with(3, rejected) }));
    const calls = Array.from({ length: 50 }, (_, score) => client.submit("arena", { ...ana, score }));
    const results: any[] = await Promise.allSettled(calls);
    expect(sent).toHaveLength(1);
    expect(results[3].reason).toMatchObject({ code: "score_out_of_range", status: 422 });
    expect(results.map(({ value }) => value?.score)).toEqual([...Array(50).keys()].with(3, undefined!));
    const ids = sent[0].body.events.map(({ event_id }) => event_id);
    expect(ids).toEqual([...new Set(ids)].sort());
  });

  const ranked = ({ body }) =>
    body.player_ids.includes("")
      ? problem(400, "invalid_request")
      : at(1, { entries: body.player_ids.map((id) => (id === "new" ? null : { player_id: id })) });

  test("one bad id fails one lookup", async () => {
    const { client } = connect(ranked);
    const calls = ["a", "", "new", "b"].map((id) => client.rank("arena", id).catch(({ code }) => code));
    const expected = [at(1, { player_id: "a" }), "invalid_request", null, at(1, { player_id: "b" })];
    expect(await Promise.all(calls)).toEqual(expected);
  });

  test("lookups are split by view and by size, and all are answered", async () => {
    const { client, sent } = connect(ranked);
    const ids = Array.from({ length: 6500 }, (_, i) => `p${i}`);
    const calls = ids.map((id, i) => client.rank("arena", id, i === 0 ? { segment: "region:EU" } : {}));
    expect((await Promise.all(calls)).map((rank) => rank!.player_id)).toEqual(ids);
    expect(sent.map(({ body }) => body.player_ids.length)).toEqual([1, ...Array(6).fill(1000), 499]);
    expect(sent.filter(({ query }) => query.segment)).toHaveLength(1);
  });
});

describe("on a node that lags", () => {
  function lagging(request) {
    if (request.body.events) return applied(request);
    const caughtUp = request.query.min_version === "7" && request.path.includes("arena.1");
    if (caughtUp) return at(7, { entries: [ana] });
    if (!request.path.endsWith("neighbors")) return at(6, { entries: [null] });
    return Response.json(at(6, { code: "not_ranked", detail: "" }), { status: 404 });
  }

  test("reads show the client's own write", async () => {
    const { client } = connect(lagging);
    expect(await client.neighbors("arena", "ana")).toBeNull();
    await client.submit("arena", ana);
    expect(await client.rank("arena", "ana")).toEqual(at(7, ana));
    for (const read of [client.top("arena"), client.neighbors("arena", "ana"), client.friends("arena", "ana", [])]) {
      expect(await read).toEqual(at(7, { entries: [ana] }));
    }
  });

  test("a pinned read is left alone, and an old write is forgotten", async () => {
    const { client } = connect(lagging);
    await client.submit("arena", ana);
    expect(await client.top("arena.1", { version: 6 })).toMatchObject(at(6));
    vi.advanceTimersByTime(31_000);
    expect(await client.top("arena")).toMatchObject(at(6));
  });
});

describe("streams", () => {
  const season = { params: { season: "arena" } };

  test("lines survive any split, and a cut one is an error", async () => {
    const whole = connect(() => trickle('{"player_id":"Zoë😀"}\n{"rank":2}\n')).client;
    expect(await collect(whole.lines("exportSeason", season))).toEqual([{ player_id: "Zoë😀" }, { rank: 2 }]);
    const cut = connect(() => trickle('{"rank":1}\n{"ra')).client;
    await expect(collect(cut.lines("exportSeason", season))).rejects.toMatchObject({ code: "network" });
  });

  test("a watch resumes after a drop and an outage, and stops at a refusal", async () => {
    const answers = [
      trickle(': hello\n\nid: a\ndata: {"n":1}\n\nid: b\ndata: {"n"'),
      problem(503, "unavailable"),
      trickle('id: c\r\ndata: {"n":2}\r\n\r\n'),
      problem(401, "unauthorized"),
    ];
    const { client, sent } = connect(() => answers.shift(), { retries: 0 });
    const lists: any[] = [];
    const watch = async () => {
      for await (const list of client.watchTop("arena")) lists.push(list);
    };
    expect(await outcome(watch())).toMatchObject({ code: "unauthorized" });
    expect(lists).toEqual([{ n: 1 }, { n: 2 }]);
    expect(sent.map(({ request }) => request.headers.get("last-event-id"))).toEqual([null, "a", "a", "c"]);
  });

  test("a watch gives up on a silent connection", async () => {
    const { client } = connect((_, count) =>
      count === 1 ? new Response(new ReadableStream()) : trickle("data: 2\n\n"),
    );
    expect(await outcome(client.watchTop("arena").next())).toEqual({ done: false, value: 2 });
  });

  test.each(["abort", "break"])("%s ends a watch and frees its connection", async (how) => {
    const cancel = vi.fn();
    const start = (out) => out.enqueue(new TextEncoder().encode("data: {}\n\n"));
    const { client } = connect(() => new Response(new ReadableStream({ start, cancel })));
    const stop = new AbortController();
    for await (const _ of client.watchTop("arena", { signal: stop.signal })) {
      if (how === "break") break;
      stop.abort();
    }
    await vi.waitFor(() => expect(cancel).toHaveBeenCalled());
  });
});

test("a download comes as bytes or as text, with a character cut between chunks, and ends on an abort", async () => {
  const bytes = Buffer.from('{"player_id":"zoë"}\n');
  const cut = bytes.indexOf("ë") + 1;
  const source = { cancelled: 0 };
  const endless = () =>
    new ReadableStream({
      start(controller) {
        controller.enqueue(bytes.subarray(0, cut));
        controller.enqueue(bytes.subarray(cut));
      },
      cancel: () => void source.cancelled++,
    });
  const client = new Client({ url: "http://test", fetch: () => new Response(endless()) });
  const stop = new AbortController();
  const raw = client.bytes("backup", {}, { signal: stop.signal });
  const text = client.text("backup", {}, { signal: stop.signal });
  expect(Buffer.concat([(await raw.next()).value, (await raw.next()).value])).toEqual(bytes);
  expect((await text.next()).value + (await text.next()).value).toBe(bytes.toString());
  const waiting = raw.next();
  stop.abort(new Error("enough"));
  await expect(waiting).rejects.toThrow("enough");
  await expect(text.next()).rejects.toThrow("enough");
  expect(source.cancelled).toBe(2);
});

test("a write shares no request with a dry run, and only a batch of its own is atomic", async () => {
  const { client, sent } = connect(applied);
  await Promise.all([
    client.submit("arena", ana, { dry_run: true }),
    client.submit("arena", ana, { atomic: true }),
    client.submit("arena", ana),
    client.submitBatch("arena", [ana, ana, ana], { atomic: true }),
  ]);
  const bySize = Object.fromEntries(sent.map(({ body, query }) => [body.events.length, query]));
  expect(bySize).toEqual({ 1: { dry_run: "true" }, 2: {}, 3: { atomic: "true" } });
});
