// Steps that the tests of prizes, claims and series share.
import { approve } from "./revisions.ts";
import { admin, closeNow, pass, play } from "./seasons.ts";

export const claim = (node, season, player, claim_id = `pay-${player}`) =>
  node.call("POST", `/internal/v1/seasons/${season}/rewards/${encodeURIComponent(player)}:claim`, { claim_id });

/** The status of a claim, or the code of its refusal. */
export const outcomeOf = ({ status, body }) => (status === 200 ? body.status : body.code);

/** Every page of a list. */
export async function listAll(node, path, field): Promise<any[]> {
  const items = [];
  for (let cursor = ""; ; ) {
    const page = await node.ok("GET", path + cursor);
    items.push(...page[field]);
    if (page.next_cursor === null) return items;
    cursor = `&cursor=${encodeURIComponent(page.next_cursor)}`;
  }
}

export async function claimsOf(node, season, query = "") {
  const claims = await listAll(node, admin(season, `/claims?limit=2${query}`), "claims");
  return claims.sort((a, b) => a.revision - b.revision || a.rank - b.rank || b.amount - a.amount);
}

export const rewardsOf = (node, player, query = "") =>
  listAll(node, `/v1/players/${player}/rewards?limit=2${query}`, "rewards");

/** Lets background work run until the catalog stops changing. */
export async function settle(node) {
  for (let revision = -1; revision !== (await node.store.documents.latestRevision()); ) {
    revision = await node.store.documents.latestRevision();
    await pass(node, 1000);
  }
}

/** Makes a board, and plays, closes and approves its first season. */
export async function finished(node, board, scores, settings = {}, extras = {}) {
  await node.board(board, settings);
  await play(node, board, scores, extras);
  await closeNow(node, `${board}.1`);
  await approve(node, `${board}.1`, 1);
}

/** Gathers adjustments or other terms into a revision, and approves it. */
export async function corrected(node, season, adjustments, terms?) {
  if (adjustments.length > 0) await node.adjust(season, adjustments);
  const { revision } = await node.ok("POST", admin(season, "/snapshots"), terms);
  await approve(node, season, revision);
}
