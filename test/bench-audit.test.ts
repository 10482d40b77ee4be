import { describe, expect, test } from "vitest";
import { percentiles } from "../bench/load/latencies.ts";
import { Audit, type Question } from "../bench/model/audit.ts";
import { idText } from "../bench/model/ids.ts";
import { playersIn, Standings } from "../bench/model/standings.ts";
import { WORKLOADS } from "../bench/model/workloads.ts";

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
