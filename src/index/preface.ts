/**
 * The parts of a checkpoint that come before a stream's players: a sample of their ids, and the segment values in order
 * of number. Such a part starts with a word that no packed player does.
 *
 *     | 0, −1 | JSON, padded with spaces |
 */
import type { Address } from "../memory/slabs.ts";
import type { SegmentValue } from "./groups/value-names.ts";
import type { IndexShape } from "./index-shape.ts";
import { handleOfNumber } from "./players/roster.ts";
import { tablesOf } from "./version.ts";

const MARK = Buffer.from(Int32Array.of(0, -1).buffer);
const VALUES_PER_PART = 4096;
const SAMPLED_IDS = 64;
/** With fewer players, the id code is learned from the first of them, which saves the part. */
const LEAST_SAMPLED_PLAYERS = 1000;

export interface Preface {
  readonly ids?: readonly string[];
  readonly values?: readonly SegmentValue[];
}

/** Each step reads the version, which must still be held. */
export function* packPreface(shape: IndexShape, version: Address): Generator<Uint8Array> {
  const { layout } = shape;
  const { roster, playerCount } = tablesOf(layout.slabs, version);
  if (playerCount >= LEAST_SAMPLED_PLAYERS) {
    const numbers = sampledNumbers(playerCount);
    yield pack({ ids: numbers.map((number) => layout.id(handleOfNumber(layout.slabs, roster, number))) });
  }
  const names = shape.valuesAt(version);
  for (let first = 1; names && first <= names.count; first += VALUES_PER_PART)
    yield pack({ values: names.slice(first, VALUES_PER_PART) });
}

/** Undefined for a part that holds players. */
export function unpackPreface(part: Int32Array): Preface | undefined {
  const bytes = Buffer.from(part.buffer, part.byteOffset, part.byteLength);
  return MARK.equals(bytes.subarray(0, MARK.length)) ? JSON.parse(bytes.toString("utf8", MARK.length)) : undefined;
}

/** The part with stand-ins, by number, for any ids that it samples. Undefined for a part that holds players. */
export function prefaceWithout(
  part: Int32Array,
  playerCount: number,
  standIns: ReadonlyMap<number, string>,
): Uint8Array | undefined {
  const preface = unpackPreface(part);
  const numbers = sampledNumbers(playerCount);
  return preface && pack({ ...preface, ids: preface.ids?.map((id, i) => standIns.get(numbers[i]) ?? id) });
}

function sampledNumbers(playerCount: number): number[] {
  return Array.from({ length: SAMPLED_IDS }, (_, i) => Math.floor((i * playerCount) / SAMPLED_IDS));
}

function pack(preface: Preface): Uint8Array {
  const text = Buffer.from(JSON.stringify(preface));
  return Buffer.concat([MARK, text, Buffer.alloc(-text.length & 3, " ")]);
}
