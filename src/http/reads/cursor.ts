import type { Reading, ReadTarget } from "../../engine/gateway.ts";
import type { Place } from "../../index/query/view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { seal, unseal } from "../seal.ts";
import type { Ranking } from "./listing.ts";
import { type AskedSegment, type ReadCall, targetOf } from "./reads.ts";

export interface PageCursor {
  readonly list: Ranking["name"] | "values";
  readonly seasonId: string;
  readonly stream: number;
  /** In a list of values, it is the last that was given, and there is no `place`. */
  readonly segment: ReadTarget["segment"];
  readonly version: number;
  readonly tag: number;
  readonly direction: "after" | "before";
  readonly place?: Place;
}

/** Sealed, because the player's number would let anyone follow a player who has since gone private. */
export function cursorText(secret: Uint8Array, cursor: PageCursor): string {
  const { seasonId, stream, segment, version, tag, direction, place, list } = cursor;
  const fields = [seasonId, stream, segment, version, tag, direction, place?.score, place?.reachedAt, place?.player];
  return seal(secret, "cursor", JSON.stringify(list === "players" ? fields : [...fields, list]));
}

/** Opens a request's cursor. It is the path's board that was authorised, so a cursor may lead nowhere else. */
export function cursorOf(
  secret: Uint8Array,
  { input }: ReadCall,
  wanted: PageCursor["list"],
  text: string,
): PageCursor {
  const json = unseal(secret, "cursor", text);
  if (!json) throw new Refusal("invalid_cursor", "the cursor is not one that this service gave out");
  const [seasonId, stream, segment, version, tag, direction, score, reachedAt, player, list = "players"] =
    JSON.parse(json);
  const { params, query } = input;
  if (list !== wanted) refuseCursor("list");
  if (params.season !== seasonId && params.season !== boardOf(seasonId)) refuseCursor("season");
  if (query.segment && segmentText(query.segment) !== segmentText(segment)) refuseCursor("segment");
  if (query.version !== undefined && query.version !== version) refuseCursor("version");
  const place = score ? { score, reachedAt, player } : undefined;
  return { list, seasonId, stream, segment: segment ?? undefined, version, tag, direction, place };
}

export function refuseCursor(differing: string): never {
  throw new Refusal("invalid_cursor", `the cursor is for another ${differing}`);
}

/** The cursor's version, or the current one if that has expired. */
export function resumedTarget({ grant, input }: ReadCall, cursor: PageCursor, segment?: AskedSegment): ReadTarget {
  const query = { segment, version: cursor.version, min_version: input.query.min_version };
  return { ...targetOf(grant, cursor.seasonId, query), orCurrent: { tag: cursor.tag } };
}

/** The `relocated` field with a comma before it, or nothing if the reading is of the cursor's own version. */
export function relocation(cursor: PageCursor, reading: Reading): string {
  if (reading.stream !== cursor.stream) throw new Refusal("invalid_cursor", "the cursor's board has been deleted");
  return reading.version !== cursor.version || reading.tag !== cursor.tag ? ',"relocated":true' : "";
}

export function segmentText(segment: AskedSegment | undefined): string {
  return segment ? `${segment.name}:${segment.value ?? ""}` : "";
}
