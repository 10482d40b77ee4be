import { describe, expect, test } from "vitest";
import { openNode, START } from "../support/engine.ts";
import { admit, ban, id, move, revert, set, table, unban, voided } from "./moderator.ts";

const at = (second) => new Date(START + second * 1000).toISOString();
const event = (event_id, score, second = -60, more = {}) => ({
  event_id,
  player_id: "p",
  score,
  completed_at: at(second),
  ...more,
});
const [SUM, LATEST, HELD] = [{ operator: "sum" }, { operator: "latest" }, { review_above: 100 }];
const MAX = Number.MAX_SAFE_INTEGER;

// Each step is a command for one player, its status or code, and the score that the board then lists.
const CASES: Record<string, [settings: object, ...steps: [command: any, outcome: string, listed: unknown][]]> = {
  "a set may lower a best score, and only later events apply on top": [
    {},
    [event("e1", 900), "applied", 900],
    [set("p", 500), "applied", 500],
    [event("e2", 950, 0), "stale", 500],
    [event("e3", 400, 1), "unchanged", 500],
    [event("e4", 600, 2), "applied", 600],
  ],
  "a set to zero ranks the player": [{}, [set("p", 0), "applied", 0]],
  "a set in the past keeps the events after it": [
    SUM,
    [event("e1", 10, -30), "applied", 10],
    [event("e2", 5, -10), "applied", 15],
    [set("p", 100, { effective_at: at(-20) }), "applied", 105],
    [set("p", 7, { effective_at: at(-25) }), "stale", 105],
  ],
  "a set covers an event that is dated ahead of the clock": [
    {},
    [event("e1", 900, 200), "applied", 900],
    [set("p", 1), "applied", 1],
  ],
  "of two sets at one time the later stands": [
    {},
    [set("p", 5), "applied", 5],
    [set("p", 3, id("second")), "applied", 3],
    [revert("second"), "applied", 5],
  ],
  "a set's score_version makes older versions stale": [
    LATEST,
    [set("p", 5, { score_version: 7 }), "applied", 5],
    [event("e1", 9, 5, { score_version: 7 }), "stale", 5],
    [event("e2", 2, 6, { score_version: 8 }), "applied", 2],
  ],
  "a set that cannot be exact or is badly dated is refused": [
    { decimals: 1 },
    [set("p", 1.25), "invalid_adjustment", null],
    [set("p", 2 ** 53), "score_out_of_range", null],
    [set("p", 1, { effective_at: at(301) }), "invalid_adjustment", null],
    [set("p", 1, { reached_at: at(5) }), "invalid_adjustment", null],
    [set("p", "1.5"), "applied", 1.5],
  ],
  "a set takes a tuple": [
    { columns: [{ name: "points" }, { name: "time", order: "asc" }] },
    [set("p", 3), "invalid_adjustment", null],
    [set("p", [3, 40]), "applied", [3, 40]],
  ],
  "a void falls back to the next best, and then to no standing": [
    {},
    [event("e1", 5), "applied", 5],
    [event("e2", 9), "applied", 9],
    [voided("p", "e2"), "applied", 5],
    [voided("p", "e2"), "unchanged", 5],
    [event("e2", 9), "duplicate", 5],
    [voided("p", "e1"), "applied", null],
  ],
  "a void of the latest brings back the one before": [
    LATEST,
    [event("e1", 5, -9), "applied", 5],
    [event("e2", 3, -8), "applied", 3],
    [voided("p", "e2"), "applied", 5],
  ],
  "a void may come before its event": [
    SUM,
    [voided("p", "e2", id("early")), "unchanged", null],
    [event("e1", 5), "applied", 5],
    [event("e2", 9), "unchanged", 5],
    [event("e3", 1), "applied", 6],
    [revert("early"), "applied", 15],
  ],
  "a void frees the score_version of its event": [
    {},
    [event("e1", 9, -9, { score_version: 5 }), "applied", 9],
    [event("e2", 4, -8, { score_version: 2 }), "stale", 9],
    [voided("p", "e1"), "applied", 4],
  ],
  "a void that would overflow a sum is refused": [
    SUM,
    [event("e1", -5), "applied", -5],
    [event("e2", MAX), "applied", MAX - 5],
    [event("e3", 5), "applied", MAX],
    [voided("p", "e1"), "score_out_of_range", MAX],
  ],
  "events accrue under a ban": [
    SUM,
    [event("e1", 5), "applied", 5],
    [ban("p"), "applied", null],
    [event("e2", 2), "applied", null],
    [unban("p"), "applied", 7],
  ],
  "a player may be banned before they play": [{}, [ban("p"), "applied", null], [event("e1", 5), "applied", null]],
  "a player is out while any ban stands": [
    {},
    [event("e1", 5), "applied", 5],
    [ban("p", id("one")), "applied", null],
    [ban("p", { ...id("two"), scope: "season" }), "unchanged", null],
    [revert("one"), "unchanged", null],
    [revert("two"), "applied", 5],
  ],
  "an unban lifts all earlier bans and no later one": [
    {},
    [event("e1", 5), "applied", 5],
    [unban("p"), "unchanged", 5],
    [ban("p"), "applied", null],
    [ban("p", { scope: "all" }), "unchanged", null],
    [unban("p", id("appeal")), "applied", 5],
    [revert("appeal"), "applied", null],
  ],
  "a held event counts once admitted, unless it is void": [
    HELD,
    [event("e1", 100), "applied", 100],
    [event("e2", 101), "held", 100],
    [event("e2", 101), "duplicate", 100],
    [admit("p", "e2", id("ok")), "applied", 101],
    [revert("ok"), "applied", 100],
    [voided("p", "e2"), "unchanged", 100],
    [admit("p", "e2"), "unchanged", 100],
  ],
  "only a waiting event can be admitted": [
    HELD,
    [event("e1", 5), "applied", 5],
    [admit("p", "e1"), "invalid_adjustment", 5],
    [admit("p", "e9"), "not_found", 5],
  ],
  "a revert of a set revives what it made stale, and can be reverted": [
    {},
    [set("p", 5, id("s")), "applied", 5],
    [event("e1", 9), "stale", 5],
    [revert("s", id("r")), "applied", 9],
    [revert("r", id("rr")), "applied", 5],
    [revert("rr"), "applied", 9],
  ],
  "a revert needs a target other than itself": [
    {},
    [revert("nothing"), "not_found", null],
    [revert("self", id("self")), "not_found", null],
  ],
  "an id is recorded once, and for one thing": [
    SUM,
    [set("p", 5, id("s")), "applied", 5],
    [event("e1", 1, 1), "applied", 6],
    [set("p", 5, { ...id("s"), reason: "reworded" }), "duplicate", 6],
    [set("p", 6, id("s")), "adjustment_conflict", 6],
    [ban("q", id("s")), "adjustment_conflict", 6],
    [revert("s", id("r")), "applied", 1],
    [revert("s", id("r")), "duplicate", 1],
  ],
  "a move needs a declared segment": [
    { segments: ["region"] },
    [event("e1", 5), "applied", 5],
    [move("p", { planet: "Mars" }), "invalid_adjustment", 5],
    [move("p", { region: "EU" }), "applied", 5],
    [move("p", { region: "EU" }), "unchanged", 5],
  ],
  "only allowed rulesets are recorded": [
    { rulesets: ["v2"] },
    [event("e1", 5), "ruleset_not_allowed", null],
    [event("e1", 5, -60, { ruleset: "v1" }), "ruleset_not_allowed", null],
    [event("e1", 5, -60, { ruleset: "v2" }), "applied", 5],
  ],
};

describe.each([1, 3])("with %i partitions", (partitions) => {
  test.each(Object.keys(CASES))("%s", async (name) => {
    const [settings, ...steps] = CASES[name];
    const node = await openNode();
    await node.board("b", { ...settings, partitions });
    for (const [command, outcome, listed] of steps) {
      const [result] = await (command.kind ? node.adjust : node.apply)("b", [command]);
      const score = (await node.top("b"))[0]?.score ?? null;
      expect([result.code ?? result.status, score], JSON.stringify(command)).toEqual([outcome, listed]);
    }
    const restarted = await openNode({ store: node.store, time: node.time });
    expect(await restarted.top("b")).toEqual(await node.top("b"));
  });

  async function arena() {
    const node = await openNode();
    await node.board("b", { partitions, segments: ["region"] });
    const scores = Object.entries({ a: 50, b: 40, c: 30, d: 20, e: 10 });
    await node.apply(
      "b",
      scores.map(([player, score]) => node.event("e1", player, score, -1000, { segments: { region: "EU" } })),
    );
    return node;
  }

  test("a batch answers each item in its place, and may revert its own", async () => {
    const node = await arena();
    const batch = [ban("a", id("x")), { kind: "ban" }, ban("a", id("x")), revert("x"), set("e", 45), ban("b", id("x"))];
    const { results } = await node.ok("POST", "/internal/v1/seasons/b/adjustments?rank=true", { adjustments: batch });
    expect(results.map((result) => result.code ?? result.status)).toEqual([
      "applied",
      "invalid_adjustment",
      "duplicate",
      "applied",
      "applied",
      "adjustment_conflict",
    ]);
    expect(results[4]).toMatchObject({ season_id: "b.1", score: 45, rank: 2 });
  });

  test("one adjustment alone is answered with a result or a problem", async () => {
    const node = await arena();
    const send = (body, season = "b") => node.call("POST", `/internal/v1/seasons/${season}/adjustments`, body);
    const first = await send(set("a", 1, id("s")));
    expect(first.body).toEqual({
      status: "applied",
      season_id: "b.1",
      leaderboard_version: expect.any(Number),
      score: 1,
    });
    await send(set("a", 2));
    expect((await send(set("a", 1, id("s")))).body).toEqual({ ...first.body, status: "duplicate" });
    const refused = [
      await send(revert("none")),
      await send(ban("a", id("s"))),
      await send(ban("a", { reason: "" })),
      await send(ban("a"), "b.9"),
    ];
    expect(refused.map(({ status, body }) => `${status} ${body.code}`)).toEqual([
      "404 not_found",
      "409 adjustment_conflict",
      "400 invalid_adjustment",
      "404 season_not_found",
    ]);
  });

  test("one id sent for several players at once is recorded for one", async () => {
    const node = await arena();
    const answers = await Promise.all([..."abcde"].map((player) => node.adjust("b", [ban(player, id("x"))])));
    expect(answers.flat().filter((result) => result.status === "applied")).toHaveLength(1);
    expect(await node.top("b")).toHaveLength(4);
  });

  test("ranks close up after the first, a middle and the last player go", async () => {
    const node = await arena();
    const tables = [];
    for (const removal of [ban("a"), voided("c", "e1"), ban("e")]) {
      await node.adjust("b", [removal]);
      tables.push(await table(node, "b"));
    }
    expect(tables).toEqual(["1 b 40, 2 c 30, 3 d 20, 4 e 10", "1 b 40, 2 d 20, 3 e 10", "1 b 40, 2 d 20"]);
  });

  test("a banned player is counted in no view of the ban's version", async () => {
    const node = await arena();
    const [{ leaderboard_version }] = await node.adjust("b", [ban("a")]);
    for (const segment of ["", "&segment=region:EU"]) {
      const read = (path, body?) =>
        node.call(body ? "POST" : "GET", `/v1/seasons/b.1/${path}?version=${leaderboard_version}${segment}`, body);
      expect((await read("players/b/rank")).body).toMatchObject({ rank: 1, total_players: 4, percentile: 100 });
      expect((await read("players/a/rank")).body.code).toBe("not_ranked");
      for (const answer of [
        await read("leaderboard/top"),
        await read("players/b/neighbors"),
        await read("players/b/friends", { friend_ids: ["a"] }),
      ]) {
        expect(answer.body.entries[0]).toMatchObject({ player_id: "b", rank: 1 });
      }
    }
  });

  test("a moved player is in exactly one region at every version", async () => {
    const node = await arena();
    const regionsAt = async (version) => {
      const lists = await Promise.all(
        ["EU", "NA"].map((region) => table(node, "b.1", `&version=${version}&segment=region:${region}`)),
      );
      return ["EU", "NA"].filter((_, i) => lists[i].includes(" a "));
    };
    const [moved] = await node.adjust("b", [move("a", { region: "NA" }, id("m"))]);
    const [older] = await node.apply("b", [node.event("e2", "a", 60, -500, { segments: { region: "EU" } })]);
    const [back] = await node.adjust("b", [revert("m")]);
    const versions = [
      moved.leaderboard_version - 1,
      ...[moved, older, back].map((result) => result.leaderboard_version),
    ];
    expect(await Promise.all(versions.map(regionsAt))).toEqual([["EU"], ["NA"], ["NA"], ["EU"]]);
  });

  test("a rule's switch makes its adjustments count, only be recorded, or be refused", async () => {
    const node = await arena();
    const under = async (mode, adjustment) => {
      await node.ok("PUT", "/internal/v1/rules/speed-2", { mode });
      const [result] = await node.adjust("b", [{ ...adjustment, rule_version: "speed-2" }]);
      return result.code ?? result.status;
    };
    expect([await under("shadow", ban("a")), await under("off", ban("b")), await under("live", ban("c"))]).toEqual([
      "shadow",
      "rule_disabled",
      "applied",
    ]);
    await node.adjust("b", [set("a", 51)]);
    const restarted = await openNode({ store: node.store, time: node.time });
    expect(await table(restarted, "b")).toBe("1 a 51, 2 b 40, 3 d 20, 4 e 10");
    expect((await restarted.ok("GET", "/internal/v1/rules")).rules).toEqual([
      { rule_version: "speed-2", mode: "live", author: "admin", updated_at: at(0) },
    ]);
  });
});
