import type { Segments } from "../../rules/scores/commands.ts";
import { type Score, scoreJson } from "../../rules/scores/score.ts";
import type { Column } from "../../rules/settings.ts";
import type { Entry } from "../query/view.ts";
import { type JsonWriter, literal } from "./json-writer.ts";

const RANK = literal('"rank":');
const PLAYER_ID = literal(',"player_id":');
const SCORE = literal(',"score":');
const REACHED_AT = literal(',"reached_at":"');
const QUOTE = literal('"');
const [SEGMENTS, COLON, COMMA, CLOSE] = [',"segments":{', ":", ",", "}"].map(literal);
const METADATA = literal(',"metadata":');

/** Writes an entry's fields without the braces, so that callers can add their own. Snapshot hashes cover these bytes. */
export function writeEntry(
  out: JsonWriter,
  columns: readonly Column[],
  entry: Entry,
  anonymous: boolean,
  rank = entry.rank,
): JsonWriter {
  out.put(RANK).integer(rank).put(PLAYER_ID);
  if (anonymous || entry.playerId === null) out.raw("null");
  else out.string(entry.playerId);
  writeScore(out.put(SCORE), columns, entry.score).put(REACHED_AT).time(entry.reachedAt).put(QUOTE);
  if (entry.segments) out.shared(entry.segments, writeSegments);
  if (entry.metadata !== undefined && !anonymous) out.put(METADATA).raw(entry.metadata);
  return out;
}

/** An entry's segments are never empty, and have no nulls. */
function writeSegments(out: JsonWriter, segments: Segments): void {
  let before = SEGMENTS;
  for (const name in segments) {
    out
      .put(before)
      .string(name)
      .put(COLON)
      .string(segments[name] as string);
    before = COMMA;
  }
  out.put(CLOSE);
}

export function writeScore(out: JsonWriter, columns: readonly Column[], score: Score): JsonWriter {
  return columns.length === 1 && columns[0].decimals === 0 ? out.integer(score[0]) : out.raw(scoreJson(columns, score));
}
