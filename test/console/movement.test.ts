import { expect, test } from "vitest";
import { MOVE_SHOWN_MS, movesAfter } from "../../console/standings/rows/movement.ts";

/** Plays lists of one-letter players, `?` for a hidden one, and gives the places that each is last marked with. */
function marksAfter(lists: string[], { firstRank = 1, stepMs = 1 } = {}) {
  const entriesOf = (list: string) =>
    [...list].map((id, i) => ({ player_id: id === "?" ? null : id, rank: firstRank + i, score: 0, reached_at: "" }));
  let moves: any = new Map();
  lists.forEach((list, i) => {
    moves = movesAfter(entriesOf(lists[i - 1] ?? ""), entriesOf(list), moves, i * stepMs);
  });
  return Object.fromEntries([...moves].map(([id, { places }]) => [id, places]));
}

test.each([
  ["the first list has no moves", ["abc"], {}, {}],
  ["moves one way add up", ["abc", "acb", "cab"], {}, { c: 2, a: -1, b: -1 }],
  ["a turn starts the count again", ["abc", "cab", "acb"], {}, { a: 1, c: -1, b: -1 }],
  ["a mark expires", ["ab", "ba", "ba"], { stepMs: MOVE_SHOWN_MS }, {}],
  ["a newcomer to the top came from below", ["ab", "za"], {}, { z: Infinity, a: -1 }],
  ["a newcomer to a lower page is not marked", ["ab", "za"], { firstRank: 16 }, { a: -1 }],
  ["hidden players are not marked", ["a?", "?a"], {}, { a: -1 }],
])("%s", (_, lists, options, expected) => {
  expect(marksAfter(lists, options)).toEqual(expected);
});
