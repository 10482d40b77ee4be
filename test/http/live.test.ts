import { expect, test } from "vitest";
import { useApi } from "../support/api.ts";
import { eventsOf, idsOf } from "../support/events.ts";

const api = useApi();
const { event } = api;
const watch = async (path, key?, headers?) => eventsOf(await api.open("GET", path, undefined, key, headers));

test("a top list comes at once and when it changes, and resumes without a repeat", async () => {
  const { path, write } = await api.board({ public: true }, { a: 3, b: 2, c: 1 });
  const live = `${path}/leaderboard/top/live?limit=2`;
  const stream = await watch(live, null);
  const first = await stream.next();
  expect(idsOf(first)).toEqual(["a", "b"]);
  const resumed = await watch(live, null, { "last-event-id": first.id });
  await write(event("c", 9));
  const behind = await watch(live, null, { "last-event-id": first.id });
  for (const each of [stream, resumed, behind]) {
    expect(idsOf(await each.next())).toEqual(["c", "a"]);
    await each.close();
  }
});

test("a window is empty until its player is ranked", async () => {
  const { path, write } = await api.board({}, { a: 4, b: 3, c: 1 });
  const stream = await watch(`${path}/players/new/neighbors/live?radius=1`);
  expect(idsOf(await stream.next())).toEqual([]);
  await write(event("new", 2));
  expect(idsOf(await stream.next())).toEqual(["b", "new", "c"]);
  await stream.close();
});

test("watchers of one list each get their own view of a player who goes private", async () => {
  const { path, write } = await api.board({ public: true }, { shy: 2, bold: 1 });
  const keys = [await api.playerToken("shy"), undefined, await api.playerToken("bold"), null];
  const streams = await Promise.all(keys.map((key) => watch(`${path}/leaderboard/top/live`, key)));
  const nextIds = (some) => Promise.all(some.map(async (stream) => idsOf(await stream.next()).join()));
  expect(await nextIds(streams)).toEqual(Array(4).fill("shy,bold"));
  await api.profile("shy", { private: true });
  expect(await nextIds(streams.slice(2))).toEqual([",bold", ",bold"]);
  await write(event("bold", 3));
  expect(await nextIds(streams)).toEqual(["bold,shy", "bold,shy", "bold,", "bold,"]);
  for (const stream of streams) await stream.close();
});

test("a stream ends when its board goes private, its key is revoked, or its token expires", async () => {
  const { name, path } = await api.board({ public: true });
  const { id, key } = await api.key(["read"]);
  for (const [secret, lapse] of [
    [null, () => api.ok("PUT", `/admin/v1/boards/${name}`, {})],
    [key, () => api.ok("DELETE", `/admin/v1/keys/${id}`)],
  ]) {
    const stream = await watch(`${path}/leaderboard/top/live`, secret);
    expect(await stream.next()).toMatchObject({ entries: [] });
    await lapse();
    expect(await stream.next()).toBeUndefined();
  }
  const stream = await watch(`${path}/leaderboard/top/live`, await api.playerToken("ana", { ttl_seconds: 2 }));
  expect(await stream.next()).toMatchObject({ entries: [] });
  expect(await stream.next()).toBeUndefined();
});
