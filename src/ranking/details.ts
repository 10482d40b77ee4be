/**
 * What only some standings have, in a block of its own. It takes no room in the player's block: it stands first in the
 * chain of undo cells, under a stamp that no version has reached, so whoever looks for an older standing passes it by.
 *
 *     word 0   stamp: infinity
 *     word 1   link: the superseded standing | the metadata's length, and whether the last two words are there
 *     then     the metadata's bytes
 *              score version
 *              set time
 */
import type { Arena } from "../memory/arena.ts";
import { type Address, type Slabs, slabOf, WORD_BYTES, wordOf, wordsFor } from "../memory/slabs.ts";
import { NEVER, type Standing } from "../rules/standing.ts";

/** The offset, in ints, of the int that gives the block's size. */
export const DETAILS_FORM = 3;
const HEAD_WORDS = 2;
const VERSIONED = 1 << 30;

export function detailsWords(form: number): number {
  return HEAD_WORDS + wordsFor(form & ~VERSIONED) + (form & VERSIONED ? 2 : 0);
}

/** A new block with no link, or 0 if the standing needs none. */
export function writeDetails(arena: Arena, { scoreVersion, setAt, metadata }: Standing): Address {
  const versioned = scoreVersion >= 0 || setAt !== NEVER;
  if (!versioned && metadata === undefined) return 0;
  const { slabs } = arena;
  const length = metadata === undefined ? 0 : Buffer.byteLength(metadata);
  const form = versioned ? length | VERSIONED : length;
  const words = detailsWords(form);
  const details = arena.allocate(words);
  slabs.setFloat(details, HEAD_WORDS + wordsFor(length) - 1, 0);
  slabs.setFloat(details, 0, Number.POSITIVE_INFINITY);
  slabs.setInt(details, DETAILS_FORM, form);
  if (metadata) slabs.bytes[slabOf(details)].write(metadata, (wordOf(details) + HEAD_WORDS) * WORD_BYTES);
  if (versioned) {
    slabs.setFloat(details, words - 2, scoreVersion);
    slabs.setFloat(details, words - 1, setAt);
  }
  return details;
}

export function readDetails(slabs: Slabs, details: Address, into: Standing): void {
  into.metadata = readMetadata(slabs, details);
  const form = slabs.int(details, DETAILS_FORM);
  if ((form & VERSIONED) === 0) return;
  into.scoreVersion = slabs.float(details, detailsWords(form) - 2);
  into.setAt = slabs.float(details, detailsWords(form) - 1);
}

export function readMetadata(slabs: Slabs, details: Address): string | undefined {
  const length = slabs.int(details, DETAILS_FORM) & ~VERSIONED;
  if (length === 0) return undefined;
  const start = (wordOf(details) + HEAD_WORDS) * WORD_BYTES;
  return slabs.bytes[slabOf(details)].toString("utf8", start, start + length);
}
