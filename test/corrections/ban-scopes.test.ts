import { describe, expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { ban, DAY, id, listed, revert, unban } from "./moderator.ts";

const [PAID, PAST, CLOSING, OPEN, FUTURE] = ["08", "09", "10", "11", "12"].map((day) => `daily.2027-03-${day}`);
const SEASONS = {
  paid: PAID,
  past: PAST,
  closing: CLOSING,
  open: OPEN,
  other: "other.1",
  future: FUTURE,
  created: "created.1",
};
const ON_BOARD = "past closing open future";
const EVERYWHERE = "past closing open other future created";
const wide = ban("x", { ...id("b"), scope: "all" });

// Adjustments, each in a season, and where the player is then missing.
const CASES: [name: string, steps: [season: string, adjustment: object][], bannedIn: string][] = [
  ["a season ban stays in its season", [[OPEN, ban("x", { scope: "season" })]], "open"],
  ["a board ban reaches the board's seasons that are not approved", [[OPEN, ban("x")]], ON_BOARD],
  ["a board ban reaches an approved season that it names", [[PAID, ban("x")]], `paid ${ON_BOARD}`],
  ["a ban of all reaches every board", [[OPEN, wide]], EVERYWHERE],
  [
    "an unban lifts a board ban from any season",
    [
      [CLOSING, ban("x")],
      [OPEN, unban("x")],
    ],
    "",
  ],
  [
    "an unban lifts a ban of all on its board alone",
    [
      [OPEN, wide],
      [OPEN, unban("x")],
    ],
    "other created",
  ],
  [
    "a revert lifts a ban wherever it reached",
    [
      [CLOSING, wide],
      [CLOSING, revert("b")],
    ],
    "",
  ],
  [
    "a ban can be reverted where it was inherited",
    [
      [CLOSING, wide],
      ["other.1", revert("b")],
    ],
    "",
  ],
  [
    "a revert in a frozen season reaches the open ones",
    [
      [PAST, ban("x", id("b"))],
      [PAST, revert("b")],
    ],
    "",
  ],
  [
    "a reverted revert bans again",
    [
      [OPEN, wide],
      [OPEN, revert("b", id("r"))],
      [OPEN, revert("r")],
    ],
    EVERYWHERE,
  ],
  [
    "a reverted unban bans again",
    [
      [OPEN, ban("x")],
      [OPEN, unban("x", id("u"))],
      [OPEN, revert("u")],
    ],
    ON_BOARD,
  ],
  [
    "a ban after an unban stands",
    [
      [OPEN, ban("x")],
      [CLOSING, unban("x")],
      [OPEN, ban("x")],
    ],
    ON_BOARD,
  ],
  ["a shadow ban reaches nothing", [[OPEN, { ...wide, rule_version: "trial" }]], ""],
  [
    "an unban of all lifts a ban of all",
    [
      [OPEN, wide],
      ["other.1", unban("x", { scope: "all" })],
    ],
    "",
  ],
  [
    "an unban of one season leaves the rest banned",
    [
      [OPEN, ban("x")],
      [PAST, unban("x", { scope: "season" })],
    ],
    "closing open future",
  ],
  [
    "a revert leaves another board's ban of the same id",
    [
      ["other.1", ban("x", id("b"))],
      [OPEN, wide],
      [OPEN, revert("b")],
    ],
    "other",
  ],
];

async function fourDays(partitions) {
  const node = await openNode();
  const play = (board) =>
    node.apply(
      board,
      ["x", "y"].map((player) => node.event(`e${node.time.now}`, player, 5)),
    );
  node.time.now -= 2 * DAY;
  await node.ok("PUT", "/internal/v1/rules/trial", { mode: "shadow" });
  await node.board("daily", { partitions, schedule: { every: "day" }, grace_seconds: 86_400 });
  await node.board("other", { partitions });
  await play("other");
  await play("daily");
  for (let day = 0; day < 3; day++) {
    node.time.now += DAY;
    await play("daily");
  }
  await expect
    .poll(async () => {
      await node.chores();
      return (await node.ok("GET", "/v1/boards/daily/seasons")).seasons.map((season) => season.status);
    })
    .toEqual(["OPEN", "CLOSING", "FROZEN", "FROZEN"]);
  await node.ok("POST", `/admin/v1/seasons/${PAID}/approve`, { revision: 1 });
  return node;
}

describe.each([
  [1, false],
  [1, true],
  [3, false],
  [3, true],
])("with %i partitions, restarting at each step: %s", (partitions, restarts) => {
  test.each(CASES)("%s", async (_, steps, bannedIn) => {
    let node = await fourDays(partitions);
    const restart = async () => {
      if (restarts) node = await openNode({ store: node.store, time: node.time });
    };
    for (const [season, adjustment] of steps) {
      await restart();
      expect((await node.adjust(season, [adjustment]))[0].status).not.toBe("rejected");
    }
    await restart();
    node.time.now += DAY;
    await node.board("created", { partitions });
    for (const board of ["daily", "created"])
      await node.apply(
        board,
        ["x", "y"].map((player) => node.event("later", player, 5)),
      );
    const missing: string[] = [];
    for (const [name, season] of Object.entries(SEASONS)) {
      const players = (await node.top(season)).map((entry) => entry.player_id);
      expect(players).toContain("y");
      if (!players.includes("x")) missing.push(name);
    }
    expect(missing.join(" ")).toBe(bannedIn);
  });
});

test("an inherited ban says where it was made, by whom and why", async () => {
  const node = await fourDays(1);
  await node.adjust(CLOSING, [ban("x", { ...id("b"), reason: "aimbot" })]);
  const [newest] = await listed(node, `seasons/${OPEN}/players/x/history`, "records");
  expect(newest).toMatchObject({
    adjustment_id: "b",
    inherited_from: CLOSING,
    author: "admin",
    reason: "aimbot",
    standing: null,
  });
});
