/** Checks a request to merge, and files it. From then on the merge stands, and ends whatever crashes. */
import { LIMITS } from "../../../contract/limits.ts";
import type { Engine } from "../../../engine/index.ts";
import type { Merge, StoredLink } from "../../../rules/links.ts";
import { Refusal } from "../../../rules/refusal.ts";

export type MergeRequest = Omit<Merge, "into" | "at">;

export interface Plan {
  readonly merge: Merge;
  readonly from: StoredLink;
  /** Undefined if the merge has been filed already. */
  readonly into?: StoredLink;
}

/** Only ids at the end of their chains are linked, and both links are compared when written, so no race makes a circle. */
export async function planMerge({ context }: Engine, request: MergeRequest): Promise<Plan> {
  const { catalog, merges, players, clock } = context;
  const { mergeId, from: oldId, asked } = request;
  if (oldId === asked) throw new Refusal("invalid_request", "a player cannot be merged into itself");
  await catalog.refresh();
  const spent = await merges.isSpent(mergeId);
  const [from, [newId, into]] = await Promise.all([merges.read(oldId), merges.newest(asked)]);
  const erased = [oldId, newId].find((playerId) => players.isErased(playerId, 0));
  if (erased !== undefined)
    throw new Refusal("player_erased", `${JSON.stringify(erased)} was erased, and cannot be merged`);
  if (from.merge?.mergeId === mergeId && from.merge.asked === asked) return { merge: from.merge, from };
  if (spent) throw new Refusal("conflict", `merge_id ${JSON.stringify(mergeId)} was used for another merge`);
  if (from.merge) {
    const { into: earlier } = from.merge;
    throw new Refusal("player_merged", `${JSON.stringify(oldId)} was already merged into ${JSON.stringify(earlier)}`);
  }
  if (newId === oldId) {
    const detail = `${JSON.stringify(asked)} was merged into ${JSON.stringify(oldId)}, so this would make a circle`;
    throw new Refusal("conflict", detail);
  }
  if (from.oldIds.length + into.oldIds.length >= LIMITS.mergedIds)
    throw new Refusal("too_large", `a player can have ${LIMITS.mergedIds} old ids at most`);
  return { merge: { ...request, into: newId, at: clock() }, from, into };
}
