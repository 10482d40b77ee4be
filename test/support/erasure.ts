// The scenario that erasure is held to, on any store.
import { expect } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import type { TestNode } from "./engine.ts";
import { adjustment, approve, lines, revise } from "./revisions.ts";
import { admin, closeNow, sha256 as hashOf } from "./seasons.ts";
import { until } from "./server.ts";

/** Every text about the player has this in it, and no other text does. */
export const TRACE = "qzTRACE";
export const VICTIM = `m-${TRACE}`;

export const erase = (node: Pick<TestNode, "ok">, player = VICTIM) =>
  node.ok("DELETE", `/admin/v1/players/${encodeURIComponent(player)}`);

/** Runs a job to its end, with no other background work, and gives it. */
export async function eraseAll(node: TestNode, player_ids) {
  const { job_id } = await node.ok("POST", "/admin/v1/erasures", { player_ids });
  await node.service.chores.find(({ name }) => name === "erasure")!.run();
  return node.ok("GET", `/internal/v1/jobs/${job_id}`);
}

/** Gives the player's first event. They end up in `cup.1`, which has two revisions, in `cup.2`, and in a deleted board. */
export async function plant(node: TestNode, partitions) {
  const extras = { metadata: { note: TRACE }, match_id: `match-${TRACE}`, segments: { region: "EU" } };
  const play = async (board, round) => {
    const others = ["a", "b", "m", "n", "z"].map((id) =>
      node.event(`e${round}`, id, 5, 0, { segments: { region: "EU" } }),
    );
    const own = node.event(`${TRACE}-${round}`, VICTIM, 5, 0, extras);
    await node.apply(board, [...others, own]);
    return own;
  };
  const proof = { reason: `seen ${TRACE}`, evidence: { clip: TRACE } };
  for (const board of ["cup", "gone"]) await node.board(board, { ties: "earliest", partitions, segments: ["region"] });
  await node.ok("PUT", `/internal/v1/players/${VICTIM}/profile`, { display_name: TRACE });
  const first = await play("cup", 1);
  await play("gone", 1);
  await node.adjust("cup", [
    adjustment("ban", VICTIM, { ...proof, adjustment_id: `ban-${TRACE}` }),
    adjustment("unban", VICTIM, proof),
  ]);
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  await revise(node, "cup.1", [adjustment("ban", "m", { scope: "season" })]);
  await play("cup", 2);
  await node.apply(
    "cup",
    Array.from({ length: 300 }, (_, i) => node.event(`${TRACE}-more-${i}`, VICTIM, 1, 0, extras)),
  );
  for (const id of ["cup.1", "cup.2"]) await writeCheckpoint(node.store, (await node.engine.season(id)).season);
  await node.ok("DELETE", "/admin/v1/boards/gone?confirm=gone");
  return first;
}

/** Every listing of every revision. It also checks each hash against the bytes that are served. */
export async function revisionsOf(node: TestNode, season) {
  const listings: any[][] = [];
  for (const { revision, sha256 } of (await node.ok("GET", admin(season))).snapshots) {
    const path = `${admin(season)}/snapshots/${revision}/standings`;
    expect(hashOf((await node.call("GET", path)).text)).toBe(sha256);
    listings.push(await lines(node, path), await lines(node, `${path}?segment=region:EU`));
  }
  return listings;
}

export function anonymised(listings, erased) {
  const hide = ({ metadata, ...entry }) => ({ ...entry, player_id: null });
  return listings.map((entries) => entries.map((entry) => (erased.includes(entry.player_id) ? hide(entry) : entry)));
}

export async function expectVerified(node: TestNode, season) {
  const { job_id } = await node.ok("POST", `${admin(season)}/verify`);
  const job = await until("the verification", async () => {
    await node.chores();
    const job = await node.ok("GET", `/internal/v1/jobs/${job_id}`);
    return job.state !== "running" && job;
  });
  expect(job).toMatchObject({ state: "done", result: { ok: true } });
}
