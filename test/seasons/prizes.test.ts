import fc from "fast-check";
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { naiveAmounts } from "../support/life-model.ts";
import { claim, corrected, finished, outcomeOf } from "../support/paying.ts";
import { adjustment, approve, lines } from "../support/revisions.ts";
import { admin, audit, closeNow, play } from "../support/seasons.ts";

const SNAPSHOTS = admin("cup.1", "/snapshots");
const amounts = async (node, revision: number | string = "latest") =>
  (await lines(node, `${SNAPSHOTS}/${revision}/rewards`)).map(({ player_id, amount }) => `${player_id} ${amount}`);

test.each([
  { ties: "shared" },
  { ties: "dense", order: "asc" },
  { ties: "earliest", operator: "latest" },
  { ties: "shared", partitions: 3, operator: "sum" },
  { ties: "shared", columns: [{ name: "wins" }, { name: "time", order: "asc" }] },
])("ties share their places, to the unit: %j", async (settings) => {
  const prize = fc.oneof(fc.nat(9), fc.integer({ min: 2 ** 53 - 9, max: 2 ** 53 - 1 }));
  const cases = fc.tuple(fc.array(fc.nat(3), { minLength: 1, maxLength: 14 }), fc.array(prize, { minLength: 1 }));
  for (const [scores, prizes] of fc.sample(cases, { numRuns: 6, seed: 3 })) {
    const node = await openNode();
    const played = scores.map((score, i) => [`p${i}`, "columns" in settings ? [score >> 1, score & 1] : score]);
    await finished(node, "cup", Object.fromEntries(played), { ...settings, prizes });
    const standings = await lines(node, `${SNAPSHOTS}/1/standings`);
    const due = naiveAmounts(standings, prizes);
    expect(await amounts(node)).toEqual(
      standings.flatMap(({ player_id }, i) => (due[i] ? `${player_id} ${due[i]}` : [])),
    );
    let paid = 0n;
    for (const [i, { player_id }] of standings.entries()) {
      expect(await node.ok("GET", `${SNAPSHOTS}/1/rewards/${player_id}`)).toMatchObject({
        amount: due[i],
        bracket: null,
      });
      const answer = await claim(node, "cup.1", player_id);
      expect(outcomeOf(answer)).toBe(due[i] ? "claimed" : "no_reward");
      paid += BigInt(answer.body.amount ?? 0);
    }
    expect(paid).toBe(prizes.slice(0, scores.length).reduce((total, one) => total + BigInt(one), 0n));
    expect((await audit(node, "cup.1")).differences).toEqual([]);
  }
});

test("a season keeps its prizes, and a revision can bring others", async () => {
  const node = await openNode();
  const brackets = [{ name: "podium", max_rank: 3 }];
  await node.board("cup", { prizes: [10, 5], brackets });
  await play(node, "cup", { ana: 9, bo: 8, cy: 7, di: 6 });
  await closeNow(node, "cup.1");
  await node.ok("PATCH", "/admin/v1/boards/cup", { prizes: [99] });
  await approve(node, "cup.1", 1);
  expect(await amounts(node)).toEqual(["ana 10", "bo 5", "cy 0"]);
  expect(await node.ok("POST", SNAPSHOTS)).toMatchObject({ revision: 1, prizes: [10, 5] });

  await corrected(node, "cup.1", [], { prizes: [10, 6, 0, 1] });
  expect(await node.ok("POST", SNAPSHOTS, { prizes: [10, 6, 0, 1] })).toMatchObject({ revision: 2, brackets });
  expect(await lines(node, `${SNAPSHOTS}/2/differences?from=1`)).toMatchObject([
    { player_id: "bo", old_amount: 5, new_amount: 6, old_bracket: "podium", new_bracket: "podium" },
    { player_id: "di", old_amount: 0, new_amount: 1, new_bracket: null },
  ]);
  await corrected(node, "cup.1", [adjustment("ban", "ana")], { brackets: [] });
  expect([await amounts(node), await amounts(node, 1)]).toEqual([
    ["bo 10", "cy 6"],
    ["ana 10", "bo 5", "cy 0"],
  ]);
  await corrected(node, "cup.1", [], { prizes: [] });
  expect(await amounts(node)).toEqual([]);
});

test("forgotten prizes are taken from the board by a new revision", async () => {
  const node = await openNode();
  await finished(node, "cup", { ana: 9 });
  await node.ok("PATCH", "/admin/v1/boards/cup", { prizes: [7] });
  expect(await amounts(node)).toEqual([]);
  await corrected(node, "cup.1", []);
  expect(await amounts(node, 2)).toEqual(["ana 7"]);
});

test.each([[[1.5]], [[-1]], [[2 ** 53]], [["5"]], [Array(10_001).fill(1)]])(
  "bad prizes are refused: %#",
  async (prizes) => {
    const { status, body } = await (await openNode()).call("PUT", "/admin/v1/boards/cup", { prizes });
    expect([status, body.detail]).toEqual([400, expect.stringContaining("prizes")]);
  },
);

test.each([
  [{ max_attempts: 1 }, ["bo 10", "ana 5"]],
  [{ operator: "sum", best_of: 1 }, ["ana 10", "bo 5"]],
])("prizes go by the events that count, and can be laid over a segment: %j", async (settings, expected) => {
  const node = await openNode();
  await node.board("cup", { ...settings, prizes: [10, 5], segments: ["region"] });
  await node.apply("cup", [
    node.event("1", "ana", 1, -2, { segments: { region: "EU" } }),
    node.event("2", "ana", 9, -1),
    node.event("1", "bo", 8, -2, { segments: { region: "NA" } }),
    node.event("2", "bo", 7, -1),
  ]);
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  expect(await amounts(node)).toEqual(expected);
  for (const region of ["EU", "NA"])
    expect(await lines(node, `${SNAPSHOTS}/1/rewards?segment=region:${region}`)).toMatchObject([{ amount: 10 }]);
});
