import { afterEach, expect, test, vi } from "vitest";
import { eventsOf, idsOf } from "../../../test/support/events.ts";
import { scriptedApp } from "../../../test/support/scripted-gateway.ts";
import { LIMITS } from "../../contract/limits.ts";

const LIVE = "/v1/seasons/arena/leaderboard/top/live";

afterEach(() => vi.restoreAllMocks());

function skipAhead(milliseconds) {
  const now = performance.now.bind(performance);
  vi.spyOn(performance, "now").mockImplementation(() => now() + milliseconds);
}

test("many changes make one event, computed once for all who watch", async () => {
  const { send, setScore, state, stopping } = scriptedApp();
  const streams = await Promise.all(Array.from({ length: 50 }, async () => eventsOf(await send(LIVE))));
  for (const stream of streams) await stream.next();
  state.reads = 0;
  for (let score = 40; score < 50; score++) setScore("cy", score);
  for (const stream of streams) expect((await stream.next()).entries[0].score).toBe(49);
  expect(state.reads).toBe(1);
  stopping.abort();
  for (const stream of streams) expect(await stream.next()).toBeUndefined();
  expect((await send(LIVE)).status).toBe(503);
});

test("a client that stops reading holds one event, is dropped, and delays nobody", async () => {
  const { send, setScore, listeners } = scriptedApp();
  const stuck = await send(LIVE);
  const reading = eventsOf(await send(LIVE));
  await reading.next();
  for (const score of [40, 41]) {
    setScore("cy", score);
    expect((await reading.next()).entries[0].score).toBe(score);
  }
  await reading.close();
  skipAhead(31_000);
  await vi.waitUntil(() => listeners.size === 0, { timeout: 10_000 });
  expect((await stuck.text()).match(/^data:/gm)).toHaveLength(1);
});

test("a quiet stream gets a heartbeat", async () => {
  const { send } = scriptedApp();
  const reader = (await send(LIVE)).body!.getReader();
  await reader.read();
  skipAhead(16_000);
  expect(`${(await reader.read()).value}`).toBe(":\n\n");
  await reader.cancel();
});

test("names leave a stream when the node goes stale, and return when it recovers", async () => {
  const { send, state } = scriptedApp();
  const stream = eventsOf(await send(LIVE));
  await stream.next();
  state.freshnessSeconds = 6;
  expect(idsOf(await stream.next())).toEqual([null, null]);
  state.freshnessSeconds = 0;
  expect(idsOf(await stream.next())).toEqual(["ana", "bo"]);
  await stream.close();
});

test("watchers past the limit are refused until one leaves", async () => {
  const { send, stopping } = scriptedApp();
  const responses: Response[] = [];
  while (responses.length < LIMITS.watchers) responses.push(await send(LIVE));
  expect(responses.at(-1)!.status).toBe(200);
  expect((await send(LIVE)).status).toBe(429);
  await responses[0].body!.cancel();
  await vi.waitUntil(async () => (await send(LIVE)).status === 200, { timeout: 10_000 });
  stopping.abort();
});
