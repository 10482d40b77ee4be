import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { idsOf } from "../../test/support/events.ts";
import { scriptedApp } from "../../test/support/scripted-gateway.ts";
import { Refusal } from "../rules/refusal.ts";

const TOP = "/v1/seasons/arena/leaderboard/top";
const APPLY = "/internal/v1/seasons/arena/scores:apply";
const event = { event_id: "e", player_id: "ana", score: 1, completed_at: "2025-01-01T00:00:00Z" };

afterEach(() => vi.useRealTimers());

test("a read from memory is answered without a promise", async () => {
  const { app, send } = scriptedApp();
  await send(TOP, "admin");
  const header = (name) => (name === "authorization" ? "Bearer admin" : undefined);
  const reply = app({ method: "GET", target: "/v1/seasons/arena/players/bo/rank", header } as any);
  expect(reply).toMatchObject({ status: 200 });
});

test("a probe that finds the node not ready is no failure to report", async () => {
  const noteFailure = vi.fn();
  const { send } = scriptedApp({ stopping: AbortSignal.abort(), noteFailure });
  expect((await send("/readyz")).status).toBe(503);
  expect(noteFailure).not.toHaveBeenCalled();
});

test("a kept page follows the version, and says how fresh it is now", async () => {
  const { send, state, setScore } = scriptedApp();
  const top = async (query = ""): Promise<any> => (await send(TOP + query, "admin")).json();
  const first = await top();
  state.freshnessSeconds = 0.25;
  expect(await top()).toEqual({ ...first, freshness_seconds: 0.25 });
  setScore("cy", 40);
  expect(idsOf(await top())).toEqual(["cy", "ana", "bo"]);
  expect(idsOf(await top("?limit=1"))).toEqual(["cy"]);
  expect(idsOf(await top("?limit=1&offset=1"))).toEqual(["ana"]);
});

test("a stale node names nobody to the public, and a player only to themselves", async () => {
  const { send, state } = scriptedApp();
  const json = async (...request: [string, string?, object?]): Promise<any> => (await send(...request)).json();
  const { token } = await json("/internal/v1/players/bo/tokens", "admin", {});
  const fresh = await send(TOP);
  expect(idsOf(await fresh.json())).toEqual(["ana", "bo"]);
  state.freshnessSeconds = 6;
  expect((await send(TOP)).headers.get("etag")).not.toBe(fresh.headers.get("etag"));
  expect(idsOf(await json(TOP))).toEqual([null, null]);
  expect(idsOf(await json(TOP, token))).toEqual([null, "bo"]);
  expect(idsOf(await json(TOP, "admin"))).toEqual(["ana", "bo"]);
  expect(await json("/v1/seasons/arena/players/bo/rank", token)).toMatchObject({ rank: 2, stale: true });
  for (const key of [undefined, token]) {
    expect((await send("/v1/seasons/arena/players/ana/rank", key)).status).toBe(503);
    expect((await send("/v1/seasons/arena/ranks", key, { player_ids: ["ana"] })).status).toBe(503);
  }
  expect((await send("/v1/seasons/arena/players/bo/friends", token, { friend_ids: ["ana"] })).status).toBe(503);
});

test("an unexpected error is logged and observed, and not shown", async () => {
  const { send, gateway, state } = scriptedApp();
  gateway.call = async () => {
    throw new Error("table secrets is locked");
  };
  const response = await send("/admin/v1/keys", "admin");
  expect(await response.text()).not.toContain("secrets");
  expect(state.logged).toHaveLength(1);
  expect(state.observed).toEqual([["listKeys", 500]]);
});

test("a full queue on one board of many makes the whole write one to retry", async () => {
  const { send, gateway } = scriptedApp();
  gateway.submit = async () => [new Refusal("board_not_found", "no a"), new Refusal("queue_full", "busy")];
  const response = await send("/internal/v1/scores:apply", "admin", { ...event, boards: ["a", "b"] });
  expect([response.status, response.headers.get("retry-after")]).toEqual([429, "1"]);
});

test("callers are limited one by one, and start afresh each second", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { send } = scriptedApp({ rateLimits: { address: 3, key: 2 } });
  const statuses = async (key, count) => {
    const seen: number[] = [];
    while (seen.length < count) seen.push((await send(TOP, key)).status);
    return seen;
  };
  expect(await statuses("admin", 3)).toEqual([200, 200, 429]);
  expect(await statuses("wrong", 3)).toEqual([401, 401, 429]);
  vi.advanceTimersByTime(1000);
  expect(await statuses(undefined, 4)).toEqual([200, 200, 200, 429]);
  expect(await statuses("admin", 1)).toEqual([200]);
});

test("a token that was in use stops when it expires", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { send } = scriptedApp();
  const { token }: any = await (await send("/internal/v1/players/bo/tokens", "admin", { ttl_seconds: 60 })).json();
  expect((await send(TOP, token)).status).toBe(200);
  vi.advanceTimersByTime(61_000);
  expect((await send(TOP, token)).status).toBe(401);
});

test("large bodies are parsed a turn apart", async () => {
  const { send, gateway } = scriptedApp();
  const turns: number[] = [];
  let turn = 0;
  const count = () => {
    turn++;
    if (turns.length < 5) setImmediate(count);
  };
  count();
  const { submit } = gateway;
  gateway.submit = (...write) => turns.push(turn) && submit(...write);
  await Promise.all(Array.from({ length: 5 }, () => send(APPLY, "admin", { events: Array(1000).fill(event) })));
  expect(new Set(turns).size).toBe(5);
});

test("large bodies past the room for them get 429, small ones go on, and the room comes back", async () => {
  const { send, gateway, state } = scriptedApp();
  const body = JSON.stringify(event).padEnd(30 * 1024 * 1024);
  const { submit } = gateway;
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  gateway.submit = (...write) => {
    const answer = submit(...write);
    return held.then(() => answer);
  };
  const waiting = Array.from({ length: 4 }, () => send(APPLY, "admin", body));
  await vi.waitUntil(() => state.writes.length === 4, { timeout: 30_000 });
  expect(await (await send(APPLY, "admin", body)).json()).toMatchObject({ status: 429, code: "queue_full" });
  waiting.push(send(APPLY, "admin", event));
  release();
  expect((await Promise.all(waiting)).map((response) => response.status)).toEqual([200, 200, 200, 200, 200]);
  expect((await send(APPLY, "admin", body)).status).toBe(200);
});

test("a client that leaves a download stops its source", async () => {
  const { send, gateway } = scriptedApp();
  let stopped = false;
  gateway.stream = async () =>
    (async function* () {
      try {
        for (;;) yield "{}\n";
      } finally {
        stopped = true;
      }
    })();
  const reader = (await send("/admin/v1/backup", "admin")).body!.getReader();
  await reader.read();
  await reader.cancel();
  expect(stopped).toBe(true);
});

test("the console is served with a strict policy, and only the embed page may be framed", async () => {
  const consoleFolder = mkdtempSync(join(tmpdir(), "rankledger-"));
  onTestFinished(() => rmSync(consoleFolder, { recursive: true }));
  mkdirSync(join(consoleFolder, "assets"));
  for (const file of ["index.html", "embed.html", "assets/a.js", "other.txt"]) {
    writeFileSync(join(consoleFolder, file), file);
  }
  const { send } = scriptedApp({ consoleFolder });
  for (const [path, file, type, framedBy] of [
    ["/", "index.html", "text/html", "'none'"],
    ["/embed/arena?limit=5", "embed.html", "text/html", "*"],
    ["/assets/a.js", "assets/a.js", "text/javascript", "'none'"],
  ]) {
    const response = await send(path);
    expect(await response.text()).toBe(file);
    expect(response.headers.get("content-type")).toContain(type);
    expect(response.headers.get("content-security-policy")).toContain(`frame-ancestors ${framedBy}`);
  }
  expect((await send("/assets/..%2Fother.txt")).status).toBe(404);
});
