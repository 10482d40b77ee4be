import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { erase } from "../support/erasure.ts";
import { claim, listAll } from "../support/paying.ts";
import { adjustment, approve, lines } from "../support/revisions.ts";
import { closeNow, pass, play } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

const exportOf = (node, player) => lines(node, `/admin/v1/players/${player}/export`);

async function played(partitions) {
  const node = await openNode({ tables: TINY_TABLES });
  await node.board("cup", { partitions, prizes: [9, 4], segments: ["region"] });
  await node.board("duel", { review_above: 100 });
  await node.ok("PUT", "/internal/v1/players/ana/profile", { display_name: "Ana" });
  await play(node, "cup", { ana: 5, OTHER: 7 }, { segments: { region: "EU" }, metadata: { car: 3 } });
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  await claim(node, "cup.1", "ana");
  await pass(node, 2000);
  const many = Array.from({ length: 300 }, (_, i) => node.event(`e${i}`, i % 50 ? "ana" : "OTHER", i));
  await node.apply("cup", many);
  await node.adjust("cup", [
    adjustment("void", "ana", { event_id: "e299", adjustment_id: "void" }),
    adjustment("ban", "ana", { scope: "board", adjustment_id: "ban", evidence: { clip: 1 } }),
    adjustment("ban", "OTHER", { scope: "season" }),
  ]);
  await play(node, "duel", { ana: 101 });
  return node;
}

test.each([1, 3])("an export has all of a player and nobody else, with %i partitions", async (partitions) => {
  const node = await played(partitions);
  const all = await exportOf(node, "ana");
  const ofKind = (kind) => all.filter((line) => line.kind === kind);
  expect(all.filter(({ player_id }) => player_id !== "ana")).toEqual([]);
  expect(JSON.stringify(all)).not.toContain("OTHER");
  expect(ofKind("profile")).toMatchObject([{ display_name: "Ana", private: false }]);
  expect(ofKind("wide_ban")).toMatchObject([{ adjustment_id: "ban", board: "cup", evidence: { clip: 1 } }]);
  expect(ofKind("reward")).toMatchObject([{ season_id: "cup.1", rank: 2, amount: 4 }]);
  expect(ofKind("claim")).toMatchObject([{ season_id: "cup.1", claim_id: "pay-ana", amount: 4 }]);
  const standings = Object.fromEntries(ofKind("standing").map((line) => [line.season_id, line]));
  expect(standings).toMatchObject({
    "cup.1": { status: "FINAL", rank: 2, total_players: 2, score: 5, banned: false, segments: { region: "EU" } },
    "cup.2": { status: "OPEN", rank: null, score: 298, banned: true },
    "duel.1": { rank: null, score: null, banned: false },
  });
  for (const season of Object.keys(standings)) {
    const history = await listAll(node, `/internal/v1/seasons/${season}/players/ana/history?limit=1000`, "records");
    const records = all.filter(({ season_id, status, committed_at }) => season_id === season && status && committed_at);
    expect(
      records.map(({ season_id, adjustment_kind, kind, ...rest }) => ({ ...rest, kind: adjustment_kind ?? kind })),
    ).toEqual(history);
  }

  await putOnDisk(node);
  expect(await exportOf(node, "ana")).toEqual(all);
  expect(Array.from(node.engine.context.loadedSeasons.all(), ({ seasonId }) => seasonId)).not.toContain("cup.1");
  await erase(node, "ana");
  expect([await exportOf(node, "ana"), await exportOf(node, "nobody")]).toEqual([[], []]);
});

test("an export has a player's seats", async () => {
  const node = await openNode();
  await node.board("ladder", { league: { divisions: ["tin", "gold"], size: 4, promote: 1, demote: 1 } });
  await play(node, "ladder", { ana: 2, bob: 1 });
  await closeNow(node, "ladder.1");
  await approve(node, "ladder.1", 1);
  for (let round = 0; round < 3; round++) await pass(node, 1000);
  const all = await exportOf(node, "ana");
  expect(all.filter(({ kind }) => kind === "seat")).toMatchObject([
    { season_id: "ladder.2", segments: { division: "gold" } },
  ]);
  expect(all.findLast(({ kind }) => kind === "standing")).toMatchObject({ segments: { cohort: "tin-1" } });
});

test("a moderator pages through the seasons of their own boards", async () => {
  const node = await played(1);
  const path = "/internal/v1/players/ana/seasons";
  const seasons = await listAll(node, `${path}?limit=1`, "seasons");
  const standings = (await exportOf(node, "ana")).filter(({ kind }) => kind === "standing");
  expect(seasons).toEqual(standings.map(({ kind, ...standing }) => standing));
  expect((await node.ok("GET", path)).wide_bans).toMatchObject([{ adjustment_kind: "ban", scope: "board" }]);
  expect((await node.call("GET", `${path}?cursor=x`)).body.code).toBe("invalid_cursor");

  const { key } = await node.ok("POST", "/admin/v1/keys", { name: "mod", roles: ["moderate"], boards: ["duel"] });
  const as = { authorization: `Bearer ${key}` };
  expect((await node.call("GET", path, undefined, as)).body).toMatchObject({
    seasons: [{ season_id: "duel.1" }],
    wide_bans: [],
  });
  expect((await node.call("GET", "/admin/v1/players/ana/export", undefined, as)).status).toBe(403);
  const { job_id } = await node.ok("POST", "/admin/v1/erasures", { player_ids: ["ana"] });
  expect((await node.call("GET", `/internal/v1/jobs/${job_id}`, undefined, as)).status).toBe(404);
});
