import type { ReadTarget } from "../../engine/gateway.ts";
import type { Place } from "../../index/query/view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { seal, unseal } from "../seal.ts";

export interface PageCursor {
  readonly seasonId: string;
  readonly stream: number;
  readonly segment: ReadTarget["segment"];
  readonly version: number;
  readonly tag: number;
  readonly direction: "after" | "before";
  readonly place: Place;
}

/** Sealed, because the player's number would let anyone follow a player who has since gone private. */
export function cursorText(secret: Uint8Array, cursor: PageCursor): string {
  const { seasonId, stream, segment, version, tag, direction, place } = cursor;
  const fields = [seasonId, stream, segment, version, tag, direction, place.score, place.reachedAt, place.player];
  return seal(secret, "cursor", JSON.stringify(fields));
}

export function parseCursor(secret: Uint8Array, text: string): PageCursor {
  const json = unseal(secret, "cursor", text);
  if (!json) throw new Refusal("invalid_cursor", "the cursor is not one that this service gave out");
  const [seasonId, stream, segment, version, tag, direction, score, reachedAt, player] = JSON.parse(json);
  const place = { score, reachedAt, player };
  return { seasonId, stream, segment: segment ?? undefined, version, tag, direction, place };
}
