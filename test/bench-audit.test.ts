import { describe, expect, test } from "vitest";
import { percentiles } from "../bench/load/latencies.ts";
import { Audit, type Question } from "../bench/model/audit.ts";
import { SEGMENT_NAMES, segmentSpan, segmentValue } from "../bench/model/game.ts";
import { checkClans, checkCohort } from "../bench/model/groups.ts";
import { idText } from "../bench/model/ids.ts";
import { playersIn, Standings } from "../bench/model/standings.ts";
import { WORKLOADS } from "../bench/model/workloads.ts";
import { resultsText, select } from "../bench/report/page.ts";
import { merged } from "../bench/report/results.ts";

const PLAYERS = 3000;

/** The board as a sort by the ids' real bytes gives it, which the audit never does. */
function sortedBoard(standings: Standings) {
  const { workload, scores, reached } = standings;
  const shared = workload.ties === "shared";
  const sorted = playersIn({ from: 0, to: PLAYERS })
    .map((player) => ({ player, player_id: idText(workload.playerIds, player), score: scores[player] }))
    .sort(
      (a, b) =>
        b.score - a.score ||
        (shared ? 0 : reached[a.player] - reached[b.player]) ||
        (a.player_id < b.player_id ? -1 : 1),
    );
  return sorted.map((entry, i) => ({
    ...entry,
    rank: 1 + (shared ? sorted.findIndex(({ score }) => score === entry.score) : i),
  }));
}

describe.each(Object.entries(WORKLOADS))("the benchmark's audit of the %s workload", (_, workload) => {
  const standings = new Standings({ ...workload, firstScore: (player) => workload.firstScore(player) % 50 }, PLAYERS);
  standings.join(playersIn({ from: 0, to: PLAYERS }));
  standings.move(500);
  for (const player of standings.reached.keys()) standings.reached[player] = player % 7;
  const board = sortedBoard(standings);
  const window = board.slice(1990, 2011);
  const around: Question = { kind: "neighbors", player: board[2000].player, radius: 10 };
  const audit =
    (question: Question, entries: any[], total_players = PLAYERS) =>
    () =>
      new Audit(standings).add(question, { total_players, entries }).verify();

  test("passes right answers", () => {
    expect(audit({ kind: "page", offset: 0, limit: PLAYERS + 5 }, board)).not.toThrow();
    expect(audit(around, window)).not.toThrow();
    expect(audit({ kind: "neighbors", player: board[1].player, radius: 3 }, board.slice(0, 5))).not.toThrow();
    expect(audit({ kind: "ranks", players: [board[9].player, board[2].player] }, [board[9], board[2]])).not.toThrow();
  });

  test.each([
    ["a rank off by one", window.with(3, { ...window[3], rank: window[3].rank + 1 })],
    ["a wrong score", window.with(3, { ...window[3], score: window[3].score + 1 })],
    ["tied players swapped", window.with(3, window[4]).with(4, window[3])],
    ["a window off by one", board.slice(1991, 2012)],
    ["a player left out", window.slice(0, -1)],
    ["a stranger", window.with(3, { ...window[3], player_id: "nobody" })],
  ])("catches %s", (_, entries) => {
    expect(audit(around, entries)).toThrow("wrong answer");
  });

  test("catches a wrong count, a missing player, and friends ranked as in the whole board", () => {
    expect(audit(around, window, PLAYERS - 1)).toThrow("wrong answer");
    expect(audit({ kind: "ranks", players: [5] }, [null])).toThrow("wrong answer");
    const friends = [board[100], board[2900]].map((entry) => ({ ...entry, global_rank: entry.rank }));
    const question: Question = { kind: "friends", players: friends.map(({ player }) => player) };
    expect(audit(question, friends)).toThrow("wrong answer");
    expect(
      audit(
        question,
        friends.map((entry, i) => ({ ...entry, rank: i + 1 })),
      ),
    ).not.toThrow();
  });
});

test("the benchmark's percentiles are by nearest rank", () => {
  expect(percentiles(Array.from({ length: 1000 }, (_, i) => 1000 - i))).toEqual({ p50: 500, p99: 990, p999: 999 });
});

describe("the benchmarks page", () => {
  const result = (name, build, day, more = {}) => ({
    name,
    build,
    measuredAt: `2030-01-0${day}T00:00:00.000Z`,
    value: day,
    unit: "s",
    players: 100_000,
    workload: "game",
    runtime: "Node 20.19.0",
    machine: "a machine",
    command: "",
    ...more,
  });
  const [single, lone] = ["one plain event a request", "a lone write on an idle server"];

  test("sets apart a row of another build, and names its build", () => {
    const text = resultsText(select([result(single, "new", 2), result(lone, "old", 1)]), "chart.svg");
    const [current, earlier] = text.split("### From other builds");
    expect(current).toMatch(/Build `new`.*One event a request/s);
    expect(current).not.toContain("A lone write");
    expect(earlier).toMatch(/A lone write.*`old`.*Not measured yet: A match of 10/s);
  });

  test("takes neither an older file, a smaller run nor another runtime for the current figure", () => {
    const others = [
      result(single, "old", 1),
      result(single, "new", 3, { players: 2000 }),
      result(single, "new", 4, { runtime: "Bun 1.5.0" }),
    ];
    expect(select(merged([result(single, "new", 2), ...others])).current).toMatchObject([{ value: 2 }]);
  });
});

test("the benchmark's segments are the runs of players that it audits", () => {
  const players = playersIn({ from: 0, to: 2003 });
  for (const name of SEGMENT_NAMES) {
    for (const player of [0, 250, 251, 667, 668, 2002]) {
      const valueFor = (one) => segmentValue(name, one, players.length);
      const sharing = players.filter((other) => valueFor(other) === valueFor(player));
      expect(playersIn(segmentSpan(name, player, players.length))).toEqual(sharing);
    }
  }
});

test("the benchmark's audits of a cohort and of clans refuse a wrong answer", () => {
  const standings = new Standings({ ...WORKLOADS.game, firstScore: (player) => 100 - player }, 100);
  standings.join(playersIn({ from: 0, to: 100 }));
  const entries = playersIn({ from: 30, to: 60 }).map((player, i) => ({
    player_id: idText(WORKLOADS.game.playerIds, player),
    score: 100 - player,
    rank: i + 1,
    zone: i < 7 ? "promote" : "stay",
  }));
  const cohort = (shown, player = 36) => checkCohort(standings, player, { division: "bronze", entries: shown } as any);
  expect(cohort(entries)).toEqual({ rank: 7, zone: "promote" });
  expect(() => cohort(entries, 5)).toThrow("wrong answer");
  expect(() => cohort(entries.slice(0, 29))).toThrow("wrong answer");
  for (const fault of [{ zone: "promote" }, { score: 64 }, { rank: 7 }]) {
    expect(() => cohort(entries.with(7, { ...entries[7], ...fault }))).toThrow("wrong answer");
  }

  const clan = { team_id: "clan-1", rank: 2, score: 455, members: 50, reached_at: "" };
  checkClans(standings, 2, [clan]);
  for (const fault of [{ rank: 1 }, { score: 1275 }, { members: 10 }]) {
    expect(() => checkClans(standings, 2, [{ ...clan, ...fault }])).toThrow("wrong answer");
  }
});
