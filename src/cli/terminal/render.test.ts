import { expect, test } from "vitest";
import { render } from "./render.ts";

test("lines up a ranking, and lets no text reach the terminal as a control", () => {
  const reading = { season_id: "a.1", status: "OPEN", leaderboard_version: 7, freshness_seconds: 0, total_players: 2 };
  const entries = [
    { rank: 1, player_id: "\x1b[2J\n", score: 1000, profile: { display_name: "\u202eAna" } },
    { rank: 2, player_id: "太郎", score: 5 },
    null,
  ];
  expect(render({ ...reading, entries, next_cursor: "abc" }, ["rank", "player_id", "name", "score", "tier"])).toBe(
    [
      "a.1  OPEN  version 7  players 2",
      "",
      "    RANK  PLAYER_ID        NAME       SCORE",
      "       1  \\u001b[2J\\u000a  \\u202eAna   1000",
      "       2  太郎                            5",
      "unranked",
      "",
      "more: --cursor abc",
    ].join("\n"),
  );
});
