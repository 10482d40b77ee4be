import fc from "fast-check";
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { adjustment, approve, lines, revise } from "../support/revisions.ts";
import { admin, closeNow } from "../support/seasons.ts";

const SNAPSHOTS = `${admin("arena.1")}/snapshots`;
const BRACKETS = [
  { name: "gold", max_rank: 2 },
  { name: "silver", top_percent: 40 },
];

/** The brackets worked out from the standings alone. */
function paid(standings, ties) {
  const line = standings[Math.ceil((standings.length * 40) / 100) - 1];
  const inSilver = (entry) => (ties === "earliest" ? entry.rank <= line.rank : entry.score >= line.score);
  return standings.map((entry) => {
    const bracket = entry.rank <= 2 ? "gold" : inSilver(entry) ? "silver" : null;
    return { player_id: entry.player_id, rank: entry.rank, score: entry.score, bracket };
  });
}

function changed(before, after) {
  const ids = new Set([...before, ...after].map(({ player_id }) => player_id));
  return [...ids].flatMap((player_id) => {
    const [was, is] = [before, after].map((rewards) => rewards.find((reward) => reward.player_id === player_id));
    const [old_bracket, new_bracket] = [was?.bracket ?? null, is?.bracket ?? null];
    const [old_rank, new_rank] = [was?.rank ?? null, is?.rank ?? null];
    return old_bracket === new_bracket ? [] : [{ player_id, old_bracket, new_bracket, old_rank, new_rank }];
  });
}

const sorted = (items) => items.map((item) => JSON.stringify(item)).sort();

test.each([
  ["shared", 1],
  ["dense", 1],
  ["earliest", 1],
  ["shared", 3],
])("rewards and differences match the standings: %s ties, %i partitions", async (ties, partitions) => {
  for (const scores of fc.sample(fc.array(fc.nat(6), { minLength: 8, maxLength: 30 }), { numRuns: 4, seed: 5 })) {
    const node = await openNode();
    await node.board("arena", { ties, partitions, segments: ["region"], brackets: BRACKETS });
    const region = (i) => ({ segments: { region: i % 3 ? "EU" : "NA" } });
    await node.apply(
      "arena",
      scores.map((score, i) => node.event("e", `p${i}`, score, -(i % 4), region(i))),
    );
    await closeNow(node, "arena.1");
    await approve(node, "arena.1", 1);
    const [leader] = await node.top("arena.1");
    await revise(node, "arena.1", [
      adjustment("ban", leader.player_id),
      adjustment("set", "p1", { score: 9 }),
      adjustment("set", "p2", { score: -1 }),
      adjustment("set", "newcomer", { score: 5 }),
      adjustment("move", "p3", { segments: { region: "EU" } }),
    ]);

    const expected: Record<string, any[]> = {};
    for (const query of ["", "segment=region:EU", "segment=region:none"]) {
      const before = paid(await lines(node, `${SNAPSHOTS}/1/standings?${query}`), ties);
      const after = paid(await lines(node, `${SNAPSHOTS}/2/standings?${query}`), ties);
      expect(await lines(node, `${SNAPSHOTS}/1/rewards?${query}`)).toEqual(before.filter(({ bracket }) => bracket));
      for (const reward of before) {
        const shown = await node.ok("GET", `${SNAPSHOTS}/1/rewards/${reward.player_id}?${query}`);
        expect(shown).toEqual({ season_id: "arena.1", revision: 1, ...reward });
      }
      expected[query] = changed(before, after);
      expect(sorted(await lines(node, `${SNAPSHOTS}/2/differences?from=1&${query}`))).toEqual(sorted(expected[query]));
    }

    const erased = ["p1", "p2", "p3", "p4", "newcomer", leader.player_id];
    for (const player of erased) await node.ok("DELETE", `/admin/v1/players/${player}`);
    for (const [query, differences] of Object.entries(expected)) {
      const anonymous = differences.map((item) =>
        erased.includes(item.player_id) ? { ...item, player_id: null } : item,
      );
      expect(sorted(await lines(node, `${SNAPSHOTS}/2/differences?from=1&${query}`))).toEqual(sorted(anonymous));
    }
  }
});

test("only an approved revision pays, by the brackets that it was approved with", async () => {
  const node = await openNode();
  await node.board("arena", { brackets: [{ name: "winner", max_rank: 1 }] });
  await node.apply("arena", [node.event("e", "ana", 9), node.event("e", "bob", 8)]);
  await closeNow(node, "arena.1");
  const codeOf = async (path) => (await node.call("GET", path)).body.code;
  expect(await codeOf(`${SNAPSHOTS}/1/rewards`)).toBe("conflict");
  expect(await codeOf(`${SNAPSHOTS}/1/rewards/ana`)).toBe("conflict");

  await approve(node, "arena.1", 1);
  await node.board("arena", { brackets: [{ name: "anyone", top_percent: 100 }] });
  expect(await lines(node, `${SNAPSHOTS}/1/rewards`)).toEqual([
    { player_id: "ana", rank: 1, score: 9, bracket: "winner" },
  ]);
  expect(await codeOf(`${SNAPSHOTS}/1/rewards/nobody`)).toBe("not_ranked");
  expect(await codeOf(`${SNAPSHOTS}/2/rewards`)).toBe("not_found");
  expect(await codeOf(`${SNAPSHOTS}/1/differences?from=2`)).toBe("not_found");
  expect(await codeOf(`${SNAPSHOTS}/1/rewards?segment=region:EU`)).toBe("invalid_request");
  expect(await codeOf(`${admin("arena")}/snapshots/1/rewards`)).toBe("invalid_request");
  expect([...node.engine.context.loadedSeasons.all()].filter((season) => season.versions.holds)).toEqual([]);
});
