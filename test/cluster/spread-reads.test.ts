// A node that holds nothing answers from another node's memory, and must say what that node says.
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/rules/refusal.ts";
import { openNode } from "../support/engine.ts";
import { eventsOf } from "../support/events.ts";
import { random } from "../support/naive.ts";

const READ = "/v1/seasons/arena.1";
const PLAYERS = 1500;
const STEMS = ["p", "player-with-a-long-common-prefix-", "\u{1F600}", "\uFF5E"];
const idOf = (n: number) => STEMS[n % STEMS.length] + n;
const pathOf = (n: number) => `${READ}/players/${encodeURIComponent(idOf(n))}`;
const viaJson = (value) => JSON.parse(JSON.stringify(value));

/** The holder answers as two nodes would: one for the even partitions, and one for the odd. */
async function openPair(settings) {
  const next = random(7);
  const holder = await openNode();
  await holder.board("arena", { segments: ["clan"], tiers: [{ name: "gold", top_percent: 30 }], ...settings });
  const events = Array.from({ length: PLAYERS }, (_, n) =>
    holder.event(`e${n}`, idOf(n), next(4) ? next(12) : next(5000), -next(3), {
      segments: { clan: `c${next(3) ? 0 : next(40)}` },
      metadata: next(4) ? undefined : { n },
    }),
  );
  for (let from = 0; from < PLAYERS; from += 500) await holder.apply("arena", events.slice(from, from + 500));
  const other = await openNode({ store: holder.store, time: holder.time });
  const link = { rounds: 0, down: undefined as number | undefined };
  other.engine.spreadOver({
    holdsHere: () => false,
    async ask(_, partitions, request) {
      link.rounds++;
      if (partitions.includes(link.down)) throw new Refusal("unavailable", "no holder answers");
      const shares = [0, 1].map((odd) => partitions.filter((number) => number % 2 === odd));
      const answer = async (own) => viaJson(await holder.engine.holderService.answer(viaJson(request(own))));
      return Promise.all(
        shares.filter((own) => own.length).map(async (own) => ({ partitions: own, value: await answer(own) })),
      );
    },
  } as any);
  /** What following the database does in a cluster. */
  const follow = () =>
    Promise.all(
      [...other.engine.context.spread.streams()].map((stream) => other.engine.context.spread.peek(stream)!.refresh()),
    );
  async function same(path, body?) {
    const [expected, given] = await Promise.all(
      [holder, other].map((node) => node.call(body ? "POST" : "GET", path, body)),
    );
    const shown = ({ status, body: { next_cursor, prev_cursor, ...rest } }) => [
      status,
      rest,
      !next_cursor,
      !prev_cursor,
    ];
    expect(shown(given), path).toEqual(shown(expected));
    expect(given.status, path).not.toBe(400);
    return given.body;
  }
  return { holder, other, link, follow, same };
}

describe.each([
  { ties: "shared", partitions: 16 },
  { ties: "earliest", partitions: 5, order: "asc" },
  { ties: "dense", teams: { segment: "clan", best: 3 } },
])("with %j", (settings) => {
  test("every read is the holder's", async () => {
    const { other, same } = await openPair(settings);
    const some = Array.from({ length: 60 }, (_, i) => idOf(i * 26));
    for (const segment of ["", "&segment=clan:c0", "&segment=clan:c7", "&segment=clan:none"]) {
      const query = segment.replace("&", "?");
      for (const [offset, limit] of [
        [0, 10],
        [0, 400],
        [99, 3],
        [130, 1],
        [700, 100],
        [500, 1000],
        [1490, 50],
        [2000, 5],
      ])
        await same(`${READ}/leaderboard/top?offset=${offset}&limit=${limit}${segment}`);
      let page = await same(`${READ}/leaderboard/top?limit=350${segment}`);
      while (page.next_cursor) page = await same(`${READ}/leaderboard/top?limit=350&cursor=${page.next_cursor}`);
      if (page.prev_cursor) await same(`${READ}/leaderboard/top?limit=20&cursor=${page.prev_cursor}`);
      for (const n of [0, 1, 502, 1499, 9999]) {
        await same(`${pathOf(n)}/rank${query}`);
        await same(`${pathOf(n)}/neighbors?radius=7${segment}`);
      }
      await same(`${READ}/ranks?percentile=true${segment}`, { player_ids: [...some, "nobody"] });
      await same(`${pathOf(3)}/friends${query}`, { friend_ids: [...some, some[0]] });
      for (const read of [
        "histogram?buckets=9",
        "rank-of-score?score=6",
        "score-for-rank?rank=11",
        "score-for-rank?top_percent=55",
      ])
        await same(`${READ}/leaderboard/${read}${segment}`);
    }
    await same(`${pathOf(5)}/neighbors?segment=clan`);
    await same(`${READ}/segments/clan?cursor=${(await same(`${READ}/segments/clan?limit=7`)).next_cursor}`);
    await same(`${READ}/leaderboard/top?version=1&limit=5`);
    for (const read of settings.teams ? ["top", "c3/rank", "c3/neighbors"] : []) await same(`${READ}/teams/${read}`);
    expect(other.engine.context.loadedSeasons.size).toBe(0);
  });
});

test("a name search, and a cursor of a version that has expired", async () => {
  const { holder, other, follow, same } = await openPair({ partitions: 4 });
  await holder.ok("PUT", `/internal/v1/players/${idOf(8)}/profile`, { display_name: "Ana" });
  await other.engine.context.catalog.refresh();
  expect((await same(`${READ}/players?name=an`)).entries).toHaveLength(1);

  const { next_cursor, leaderboard_version } = await same(`${READ}/leaderboard/top?limit=300`);
  await holder.apply("arena", [holder.event("late", "newcomer", 9999)]);
  holder.time.now += 61_000;
  holder.engine.context.home.publisher.flush();
  await follow();
  expect(await same(`${READ}/leaderboard/top?cursor=${next_cursor}`)).toMatchObject({ relocated: true });
  expect(await same(`${pathOf(1)}/rank?version=${leaderboard_version}`)).toMatchObject({ code: "version_expired" });
});

test("reads that wait together share their rounds, and a version's top is asked for once", async () => {
  const { other, link } = await openPair({ partitions: 16, tiers: [] });
  await other.ok("GET", `${READ}/leaderboard/top?limit=10`);
  const roundsOf = async (paths: string[]) => {
    link.rounds = 0;
    await Promise.all(paths.map((path) => other.ok("GET", path)));
    return link.rounds;
  };
  expect(await roundsOf([`${READ}/leaderboard/top?limit=50`, `${READ}/leaderboard/top?offset=20&limit=30`])).toBe(0);
  expect(await roundsOf(Array.from({ length: 40 }, (_, n) => `${pathOf(n)}/rank`))).toBe(2);
  expect(await roundsOf([`${pathOf(9)}/neighbors`])).toBe(4);
  expect(await roundsOf([`${READ}/leaderboard/histogram?buckets=50`])).toBe(3);
});

test("with a partition down, the top is the last one read and a rank is refused, until an erasure voids that top", async () => {
  const { holder, other, link, follow } = await openPair({ partitions: 4 });
  const top = `${READ}/leaderboard/top?limit=10`;
  const before = await other.ok("GET", top);
  await holder.apply("arena", [holder.event("late", "newcomer", 9999)]);
  await follow();
  link.down = 3;
  const { entries, total_players, leaderboard_version } = before;
  expect(await other.ok("GET", top)).toMatchObject({ stale: true, entries, total_players, leaderboard_version });
  for (const path of [`${pathOf(0)}/rank`, `${top}&offset=500`, `${top}&min_version=${leaderboard_version + 1}`])
    expect((await other.call("GET", path)).status).toBe(503);
  other.engine.context.home.publisher.tell({ type: "forget answers" });
  expect((await other.call("GET", top)).status).toBe(503);
  link.down = undefined;
  expect(await other.ok("GET", top)).toMatchObject({ stale: false, total_players: total_players + 1 });
});

test("a live top turns stale while a partition is down, and is current again when it is back", async () => {
  const { holder, other, link, follow } = await openPair({ partitions: 4 });
  const live = eventsOf(await other.open("GET", `${READ}/leaderboard/top/live?limit=1`));
  const { entries } = await live.next();
  await holder.apply("arena", [holder.event("late", "newcomer", 9999)]);
  link.down = 3;
  await follow();
  expect(await live.next()).toMatchObject({ stale: true, entries });
  link.down = undefined;
  expect(await live.next()).toMatchObject({ stale: false, entries: [{ player_id: "newcomer" }] });
  await live.close();
});
