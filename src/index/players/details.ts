/**
 * What only some standings have, in a block of its own. It takes no room in the player's block: it stands first in the
 * chain of undo cells, under a stamp that no version has reached, so whoever looks for an older standing passes it by.
 *
 *     word 0   stamp: infinity
 *     word 1   link: the superseded standing | the metadata's length, and which words follow it
 *     then     the metadata's bytes
 *              score version
 *              set time
 *              when each segment was named, if the player's block cannot say
 *              the tally
 */
import type { Arena } from "../../memory/arena.ts";
import { type Address, type Slabs, slabOf, WORD_BYTES, wordOf, wordsFor } from "../../memory/slabs.ts";
import { NEVER, type Standing } from "../../rules/scores/standing.ts";
import { IdBatch } from "./id-batch.ts";

/** The offset, in ints, of the int that gives the block's size. */
export const DETAILS_FORM = 3;
const HEAD_WORDS = 2;
const VERSIONED = 1 << 30;
const NAMED_TIMES_SHIFT = 27;
/** The tally's length is kept plus one, so that 0 means no tally. */
const TALLY_SHIFT = 16;
const TALLY_CODES = 1 << (NAMED_TIMES_SHIFT - TALLY_SHIFT);
const texts = new IdBatch();

const metadataBytes = (form: number): number => form & ((1 << TALLY_SHIFT) - 1);
const tallyCode = (form: number): number => (form >> TALLY_SHIFT) & (TALLY_CODES - 1);
const namedTimes = (form: number): number => (form >> NAMED_TIMES_SHIFT) & 7;
const versionWord = (form: number): number => HEAD_WORDS + wordsFor(metadataBytes(form));
const namedTimesWord = (form: number): number => versionWord(form) + (form & VERSIONED ? 2 : 0);
const tallyWord = (form: number): number => namedTimesWord(form) + namedTimes(form);

export function detailsWords(form: number): number {
  return tallyWord(form) + Math.max(0, tallyCode(form) - 1);
}

/** A new block with no link, or 0 if the standing needs none. */
export function writeDetails(arena: Arena, standing: Standing, withNamedTimes: boolean): Address {
  const { scoreVersion, setAt, metadata, memberships, tally } = standing;
  const versioned = scoreVersion >= 0 || setAt !== NEVER;
  if (!versioned && metadata === undefined && tally === undefined && !withNamedTimes) return 0;
  const { slabs } = arena;
  const length = metadata === undefined ? 0 : Buffer.byteLength(metadata);
  const times = withNamedTimes ? memberships.length : 0;
  const code = tally ? tally.length + 1 : 0;
  if (length >> TALLY_SHIFT !== 0 || code >= TALLY_CODES) throw new RangeError("a standing is too large for the index");
  const form = length | (code << TALLY_SHIFT) | (versioned ? VERSIONED : 0) | (times << NAMED_TIMES_SHIFT);
  const details = arena.allocate(detailsWords(form));
  slabs.setFloat(details, HEAD_WORDS + wordsFor(length) - 1, 0);
  slabs.setFloat(details, 0, Number.POSITIVE_INFINITY);
  slabs.setInt(details, DETAILS_FORM, form);
  if (metadata) slabs.bytes[slabOf(details)].write(metadata, (wordOf(details) + HEAD_WORDS) * WORD_BYTES);
  if (versioned) {
    slabs.setFloat(details, versionWord(form), scoreVersion);
    slabs.setFloat(details, versionWord(form) + 1, setAt);
  }
  for (let name = 0; name < times; name++)
    slabs.setFloat(details, namedTimesWord(form) + name, memberships[name]?.namedAt ?? 0);
  if (tally) for (let i = 0, word = tallyWord(form); i < tally.length; i++) slabs.setFloat(details, word + i, tally[i]);
  return details;
}

/** The pieces of a copy of packed details that has no metadata. */
export function packedWithoutMetadata(packed: Int32Array): Int32Array[] {
  const form = packed[DETAILS_FORM];
  const head = packed.slice(0, HEAD_WORDS * 2);
  head[DETAILS_FORM] = form - metadataBytes(form);
  return [head, packed.subarray(versionWord(form) * 2)];
}

export function readDetails(slabs: Slabs, details: Address, into: Standing): void {
  into.metadata = readMetadata(slabs, details);
  const form = slabs.int(details, DETAILS_FORM);
  if (tallyCode(form) > 0) {
    const tally: number[] = [];
    for (let word = tallyWord(form), end = detailsWords(form); word < end; word++)
      tally.push(slabs.float(details, word));
    into.tally = tally;
  }
  if ((form & VERSIONED) === 0) return;
  into.scoreVersion = slabs.float(details, versionWord(form));
  into.setAt = slabs.float(details, versionWord(form) + 1);
}

/** Notes the last word of details, which may be 0, for the next fetch. */
export function wantDetailsEnd(slabs: Slabs, details: Address): void {
  if (details !== 0) slabs.want(details + detailsWords(slabs.int(details, DETAILS_FORM)) - 1);
}

/** The last number of the tally. Undefined if these details, which may be 0, hold none. */
export function readTallyEnd(slabs: Slabs, details: Address): number | undefined {
  const form = details === 0 ? 0 : slabs.int(details, DETAILS_FORM);
  return tallyCode(form) > 1 ? slabs.float(details, detailsWords(form) - 1) : undefined;
}

export function readScoreVersion(slabs: Slabs, details: Address): number | undefined {
  const form = slabs.int(details, DETAILS_FORM);
  const version = form & VERSIONED ? slabs.float(details, versionWord(form)) : -1;
  return version < 0 ? undefined : version;
}

/** Undefined if these details, which may be 0, hold no such times. */
export function readNamedTime(slabs: Slabs, details: Address, name: number): number | undefined {
  const form = details === 0 ? 0 : slabs.int(details, DETAILS_FORM);
  return name < namedTimes(form) ? slabs.float(details, namedTimesWord(form) + name) : undefined;
}

/** The metadata of many details, some of which may be 0. Their cache misses overlap, and one call decodes them all. */
export function readAllMetadata(slabs: Slabs, all: readonly Address[]): (string | undefined)[] {
  for (const details of all) if (details !== 0) slabs.want(details);
  slabs.fetch();
  const lengths = all.map((details) => (details === 0 ? 0 : metadataBytes(slabs.int(details, DETAILS_FORM))));
  for (let i = 0; i < all.length; i++) if (lengths[i] > 0) slabs.want(all[i] + HEAD_WORDS + ((lengths[i] - 1) >> 3));
  slabs.fetch();
  texts.reserve(
    all.length,
    lengths.reduce((total, length) => total + length, 0),
  );
  for (let i = 0; i < all.length; i++)
    texts.put(i, slabs.ints[slabOf(all[i])], (wordOf(all[i]) + HEAD_WORDS) * 2, lengths[i]);
  return texts.decode(all.length).map((text) => text || undefined);
}

function readMetadata(slabs: Slabs, details: Address): string | undefined {
  const length = metadataBytes(slabs.int(details, DETAILS_FORM));
  if (length === 0) return undefined;
  const start = (wordOf(details) + HEAD_WORDS) * WORD_BYTES;
  return slabs.bytes[slabOf(details)].toString("utf8", start, start + length);
}
