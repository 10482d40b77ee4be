/**
 * Turns a player's id into 31 bits that sort as the id does, so that ties are settled without a look at the players.
 * Ids often start alike, so the code is learned from a sample: it skips their common stem, and reads what follows as a
 * number in the base of their alphabet. With the stem "7656119" and the ten digits, it tells nine more digits apart.
 *
 *     an id before the stem      its first 29 bits
 *     an id with the stem        2^29 + the digits after it
 *     an id after the stem       2^29 + 2^30 + 1 + its first 29 bits
 *
 * A poor sample costs speed alone: ids with the same prefix are compared in full. A code never changes, and is a block:
 *
 *     | stem length, base | digits | for each byte: how many of the alphabet are below it | the stem |
 */
import type { Arena } from "../../memory/arena.ts";
import { type Address, slabOf, WORD_BYTES, wordOf, wordsFor } from "../../memory/slabs.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";

const STEM_LENGTH = 0;
const BASE = 1;
const DIGITS = 2;
const RANKS_BYTE = 16;
const STEM_BYTE = RANKS_BYTE + 256;

const WITH_STEM = 1 << 29;
const NUMBERS = 1 << 30;
const AFTER_STEM = WITH_STEM + NUMBERS + 1;
/** The alphabet is taken from this many bytes after the stem. */
const ALPHABET_SPAN = 6;
const DECIMAL = Buffer.from("0123456789");

/** UTF-8 has no byte above 0xF4, so as the high half of a float the result never makes a NaN. */
export function idPrefix(layout: PlayerLayout, code: Address, player: Handle): number {
  const { slabs } = layout;
  const id = slabs.bytes[slabOf(player)];
  const idInts = slabs.ints[slabOf(player)];
  const own = slabs.bytes[slabOf(code)];
  const ownInts = slabs.ints[slabOf(code)];
  const start = layout.idByte(player);
  const length = layout.idLength(player);
  const head = wordOf(code) * 2;
  const ranks = wordOf(code) * WORD_BYTES + RANKS_BYTE;
  const stem = wordOf(code) * WORD_BYTES + STEM_BYTE;
  const stemLength = ownInts[head + STEM_LENGTH];
  const base = ownInts[head + BASE];

  let at = 0;
  const wholeInts = Math.min(stemLength, length) & ~3;
  while (at < wholeInts && idInts[(start + at) >> 2] === ownInts[(stem + at) >> 2]) at += 4;
  while (at < stemLength && at < length && id[start + at] === own[stem + at]) at++;
  if (at === length) return firstBits(id, start);
  const next = id[start + at];
  if (at < stemLength) return firstBits(id, start) + (next < own[stem + at] ? 0 : AFTER_STEM);
  if (own[ranks + next + 1] === 0) return firstBits(id, start);
  if (own[ranks + next] === base) return firstBits(id, start) + AFTER_STEM;

  let number = 0;
  for (let left = ownInts[head + DIGITS]; left > 0; left--) {
    number = Math.imul(number, base);
    if (at === length) continue;
    const byte = id[start + at];
    const rank = own[ranks + byte];
    number = (number + rank) | 0;
    // A byte that is not of the alphabet counts as the next that is, followed by nothing.
    at = own[ranks + byte + 1] === rank ? length : at + 1;
  }
  return WITH_STEM + number;
}

function firstBits(bytes: Uint8Array, at: number): number {
  return ((bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3]) >>> 3;
}

/** A new code that suits ids like these, of which there is at least one. */
export function learnIdCode(arena: Arena, sample: readonly string[]): Address {
  // With a character for each byte, texts sort as the bytes do. Every season of over 64 players pays for this as it loads.
  const isAscii = Buffer.byteLength(sample.join("")) === sample.reduce((total, id) => total + id.length, 0);
  const ids = (isAscii ? sample : sample.map((id) => Buffer.from(id).toString("latin1"))).toSorted();
  // The ends are left out, so that a few test accounts do not cut the stem short.
  const usual = ids.slice(ids.length >> 3, ids.length - (ids.length >> 3));
  const [first, last] = [Buffer.from(usual[0], "latin1"), Buffer.from(usual[usual.length - 1], "latin1")];
  let stemLength = 0;
  while (stemLength < first.length && first[stemLength] === last[stemLength]) stemLength++;
  const alphabet = new Set(DECIMAL);
  for (const id of usual)
    for (let at = stemLength; at < Math.min(id.length, stemLength + ALPHABET_SPAN); at++)
      alphabet.add(id.charCodeAt(at));
  let digits = 0;
  while (alphabet.size ** (digits + 1) <= NUMBERS) digits++;
  // Serial numbers outgrow their sample, so the stem gives up its last digit, and as many more as there is room for.
  const shortest = Math.min(stemLength - 1, Math.max(...usual.map((id) => id.length)) - digits);
  while (stemLength > Math.max(0, shortest) && DECIMAL.includes(first[stemLength - 1])) stemLength--;

  const { slabs } = arena;
  const code = arena.allocate(wordsFor(STEM_BYTE + stemLength));
  slabs.setInt(code, STEM_LENGTH, stemLength);
  slabs.setInt(code, BASE, alphabet.size);
  slabs.setInt(code, DIGITS, digits);
  const bytes = slabs.bytes[slabOf(code)].subarray(wordOf(code) * WORD_BYTES);
  for (let byte = 0, below = 0; byte < 256; below += +alphabet.has(byte++)) bytes[RANKS_BYTE + byte] = below;
  first.copy(bytes, STEM_BYTE, 0, stemLength);
  return code;
}
