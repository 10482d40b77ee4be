// What a screen needs to find a row: positions, values by their start, boards by name, and a season's own settings.
import fc from "fast-check";
import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/operations.ts";
import { mayTouch } from "../../src/rules/access.ts";
import { openNode } from "../support/engine.ts";
import { finished, settle } from "../support/paying.ts";
import { adjustment, approve } from "../support/revisions.ts";
import { admin, closeNow, play } from "../support/seasons.ts";

const VISITOR = { authorization: "" };
const CLANS = ["a", "a b", "ab", "abc", "abd", "Ab", "b", "é", "éa", "😀", "😀x"];

async function clans(settings) {
  const node = await openNode();
  await node.board("war", { segments: ["clan"], ...settings });
  const fighter = (i) => node.event(`e${i}`, `p${i}`, i % 2, -i, { segments: { clan: CLANS[i % CLANS.length] } });
  await node.apply(
    "war",
    Array.from({ length: 44 }, (_, i) => fighter(i)),
  );
  return node;
}

/** Checks a season while it is open, and again once it is frozen. */
async function openAndFrozen(node, check) {
  await check();
  await closeNow(node, "war.1");
  await settle(node);
  await check();
}

test.each([{}, { partitions: 3 }, { ties: "dense" }])(
  "a position is the row's offset among ties: %j",
  async (settings) => {
    const node = await clans(settings);
    await openAndFrozen(node, async () => {
      for (const segment of ["", "&segment=clan:ab"]) {
        for (const [position, { player_id }] of (await node.top("war.1", segment)).entries()) {
          const path = `/v1/seasons/war.1/players/${player_id}/rank?position=true${segment}`;
          expect(await node.ok("GET", path)).toMatchObject({ position });
        }
      }
    });
    expect(await node.ok("GET", "/v1/seasons/war.1/players/p1/rank")).not.toHaveProperty("position");
  },
);

test("a team has a position too", async () => {
  const node = await clans({ teams: { segment: "clan" } });
  for (const [position, { team_id }] of (
    await node.ok("GET", "/v1/seasons/war/teams/top?limit=99")
  ).entries.entries()) {
    const path = `/v1/seasons/war/teams/${encodeURIComponent(team_id)}/rank?position=true`;
    expect(await node.ok("GET", path)).toMatchObject({ position });
  }
});

test.each([1, 3])("values are paged by their start: %i partitions", async (partitions) => {
  const node = await clans({ partitions });
  await openAndFrozen(node, async () => {
    const all = (await node.ok("GET", "/v1/seasons/war.1/segments/clan?limit=99")).values;
    for (const prefix of [...CLANS, "A", "c", "aa", "abcd"]) {
      const found: unknown[] = [];
      for (let cursor = ""; cursor !== null; ) {
        const query = new URLSearchParams({ prefix, limit: "2", ...(cursor && { cursor }) });
        const page = await node.ok("GET", `/v1/seasons/war.1/segments/clan?${query}`);
        found.push(...page.values);
        cursor = page.next_cursor;
      }
      expect(found, prefix).toEqual(all.filter(({ value }) => value.startsWith(prefix)));
    }
  });
});

test("a page of boards is what a filter over all of them gives, as they come and go", async () => {
  const node = await openNode();
  const names = ["b", "a", "ab", "a-b", "abb", "B", "ba", "bb", "aB"];
  for (const name of [...names, "aa"]) await node.board(name);
  await node.board("ab", { public: true });
  await node.ok("DELETE", "/admin/v1/boards/aa");
  const text = fc.constantFrom("a", "b", "ab", "aa", "B", "c");
  const maybe = (values) => fc.option(values, { nil: undefined });
  const patterns = fc.array(
    fc.oneof(
      text,
      text.map((start) => `${start}*`),
    ),
    { minLength: 1, maxLength: 3 },
  );
  const asked = fc.record({
    prefix: maybe(text),
    search: maybe(text),
    cursor: maybe(text),
    limit: fc.integer({ min: 1, max: 4 }),
  });
  await fc.assert(
    fc.asyncProperty(asked, maybe(patterns), async (query: any, boards: any) => {
      const { prefix = "", search = "", cursor = "", limit } = query;
      const wanted = names
        .filter((name) => name > cursor && name.startsWith(prefix) && mayTouch({ boards }, name))
        .filter((name) => name.toLowerCase().includes(search.toLowerCase()))
        .sort();
      const page: any = await node.service.call("listBoards", { query }, { name: "test", boards });
      expect(page.boards.map(({ board }) => board)).toEqual(wanted.slice(0, limit));
      expect(page.next_cursor).toBe(wanted.length > limit ? wanted[limit - 1] : null);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a past season is shown by its own settings", async () => {
  const node = await openNode();
  await node.board("laps", { public: true, decimals: 3, display: "time" });
  await node.board("secret");
  await play(node, "laps", { ana: 81.07 });
  await node.ok("PUT", "/admin/v1/boards/laps?from=next", { public: true });
  await closeNow(node, "laps.1");
  const shown = (query) => node.call("GET", `/v1/boards/laps${query}`, undefined, VISITOR);
  expect((await shown("")).body).toMatchObject({ decimals: 0, display: "number" });
  for (const season of ["laps.1", "laps.previous"]) {
    expect((await shown(`?season=${season}`)).body).toMatchObject({
      current_season: "laps.2",
      decimals: 3,
      display: "time",
    });
  }
  expect([(await shown("?season=laps.9")).status, (await shown("?season=secret.1")).status]).toEqual([404, 400]);
});

test("a series tells a visitor each source's points, without replaced points, bonuses or private players", async () => {
  const node = await openNode();
  await node.board("title", { public: true, operator: "sum", series: { sources: ["gp-*"], points: [25, 18, 15] } });
  await finished(node, "gp-1", { ana: 9, bo: 8, cy: 7 });
  await finished(node, "gp-2", { cy: 9, bo: 8 });
  await settle(node);
  await node.adjust("gp-1.1", [adjustment("ban", "ana", { scope: "season" })]);
  await node.ok("POST", admin("gp-1.1", "/snapshots"));
  await approve(node, "gp-1.1", 2);
  await settle(node);
  await play(node, "title", { cy: 5 }, { match_id: "gp-3.1", metadata: { source: "gp-3.1", rank: 1 } });
  await node.ok("PUT", "/internal/v1/players/bo/profile", { private: true });

  const points = (board, headers) =>
    node.call("POST", `/v1/seasons/${board}/points`, { player_ids: ["cy", "bo", "ana"] }, headers);
  const rounds = [
    { source: "gp-1.1", rank: 2, points: 18 },
    { source: "gp-2.1", rank: 1, points: 25 },
  ];
  for (const headers of [VISITOR, { "rankledger-privacy": "public" }]) {
    const answer = OPERATIONS.seriesPoints.response.parse((await points("title", headers)).body);
    expect(answer).toMatchObject({
      season_id: "title.1",
      players: [{ player_id: "cy", rounds, more: false }, null, null],
    });
  }
  expect((await points("title", {})).body.players[1].rounds.map((round) => round.points)).toEqual([25, 18]);
  expect([(await points("gp-1", {})).status, (await points("gp-1", VISITOR)).status]).toEqual([400, 401]);
});
