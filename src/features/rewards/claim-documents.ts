/**
 * How claims are stored. A claim is one catalog document, written only if its key is free, so the database alone
 * decides a race. The key is a keyed hash of the player's id, and the body names the player by number:
 *
 *     {stream}/{hash}            a claim
 *     {stream}/{hash}            after an erasure: only whether this id has claimed, so that it cannot claim again
 *     {stream}/erased-{number}   after an erasure: the claim, with no claim id and nothing that leads to the hash
 */
import { hash } from "node:crypto";
import type { Board, Context } from "../../engine/index.ts";
import type { Finish, Payment } from "../../rules/rewards/payment.ts";
import { paysAnything } from "../../rules/rewards/terms.ts";
import { newestApproved, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Document, DocumentChange } from "../../store/store.ts";

export const CLAIM = "claim";
/**
 * Filed under a season's key by its first claim, and holds its stream. It outlasts the season, so that one which is
 * opened again under the same id, after retention deleted the claims, pays nobody a second time.
 */
export const CLAIMED_SEASON = "claimed season";

export interface Claim extends Payment {
  /** The player's number in the season. */
  readonly player: number;
  /** Null once the player is erased, since it may hold their id. */
  readonly claimId: string | null;
  readonly revision: number;
  readonly rank: number;
  readonly amount: number;
  readonly finish?: Finish;
  readonly at: number;
  readonly by: string;
}

interface ErasedId {
  readonly erased: true;
  readonly claimed: boolean;
}

/** What is stored under one player's key. */
export interface ClaimSlot {
  readonly key: string;
  /** Of the document, for a compare-and-swap. 0 if there is none. */
  readonly revision: number;
  readonly claim: Claim | undefined;
  /** Also true if the claim was made before the player was erased. */
  readonly claimed: boolean;
}

export function claimPrefix(stream: number): string {
  return `${stream}/`;
}

export function claimKey(seed: Board["entry"]["seed"], stream: number, playerId: string): string {
  return claimPrefix(stream) + hash("sha256", JSON.stringify([seed, stream, playerId]), "base64url").slice(0, 22);
}

export function erasedClaimKey(stream: number, player: number): string {
  return `${claimPrefix(stream)}erased-${player}`;
}

/** Undefined for what an erasure leaves under a player's key. */
export function claimOf({ body }: Document): Claim | undefined {
  const stored = JSON.parse(body as string) as Claim | ErasedId;
  return "erased" in stored ? undefined : stored;
}

export async function readSlot({ store }: Context, key: string): Promise<ClaimSlot> {
  const document = await store.documents.get(CLAIM, key);
  if (!document) return { key, revision: 0, claim: undefined, claimed: false };
  const claim = claimOf(document);
  const claimed = claim !== undefined || (JSON.parse(document.body as string) as ErasedId).claimed;
  return { key, revision: document.revision, claim, claimed };
}

export function slotChange({ key, revision }: ClaimSlot, value: Claim | ErasedId): DocumentChange {
  return { kind: CLAIM, key, body: JSON.stringify(value), expect: revision };
}

/**
 * Call it once the season hides the player. If the season pays, their key is written even if they have not claimed, which
 * stops a claim that was decided before they were hidden.
 */
export async function eraseClaim(context: Context, entry: SeasonEntry, key: string): Promise<void> {
  const approval = newestApproved(entry.life)?.approval;
  for (let written = false; !written; ) {
    const slot = await readSlot(context, key);
    if (!slot.claim && !(approval && paysAnything(approval))) return;
    const changes = [slotChange(slot, { erased: true, claimed: slot.claimed })];
    if (slot.claim) {
      const body = JSON.stringify({ ...slot.claim, claimId: null });
      changes.push({ kind: CLAIM, key: erasedClaimKey(entry.stream, slot.claim.player), body });
    }
    written = (await context.store.documents.write(changes)) !== undefined;
  }
}
