/**
 * A player is one block that never moves. Its address is the player's handle.
 *
 *     word 0   stamp: how many records the season had once this player's last was made, 44 bits | gap
 *     word 1   link: the details, or else the superseded standing | number
 *     word 2   reached at, 48 bits | flags | length of the id
 *     then     a word for each score column
 *              a word for each segment name
 *              the id's bytes
 *
 * The gap says how long after "reached at" the player's newest record can be, at most.
 *
 * A segment's word has two forms, so that a value's number can take an int and no player grows for it:
 *
 *     short    | named at, 48 bits | the value's number, up to `MOST_SHORT_NUMBER`, or `LEFT` |
 *     long     | named at less reached at, 32 bits | the value's number, negated |
 *
 * Where 32 bits do not reach, which is after 24 days, the details say when it was named.
 *
 * An undo cell is a copy of the words before the id, so the same code reads a block or a cell. It needs no number, and
 * keeps its details there, so its link is always the standing before it:
 *
 *     block ─► details ─► cell ─► cell
 *                          └─► details
 *
 * Checkpoints hold these words too, so padding is zeroed, and a change here needs a new `LAYOUT`.
 */
import type { Arena } from "../../memory/arena.ts";
import { type Address, type Slabs, slabOf, WORD_BYTES, wordOf, wordsFor } from "../../memory/slabs.ts";
import type { Score } from "../../rules/scores/score.ts";
import { flagsOf, type Membership, SCORED, type Standing, standingWithFlags } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import { decodeGap, encodeGap, GAP_CODES } from "../set/gap.ts";
import { readDetails, readNamedTime, writeDetails } from "./details.ts";
import type { IdBatch } from "./id-batch.ts";

export type Handle = Address;

export const LAYOUT = 4;
const MOST_SHORT_NUMBER = 0x7ffe;
/** In place of a value's number: the player has left the segment. */
const LEFT = 0x7fff;

/** Whether players that were packed under a layout can be read. Layout 2 had no tally, and the short form alone, which it let overflow. */
export function canUnpack(layout: number, segmentCount: number): boolean {
  return layout === LAYOUT || (layout === 2 && segmentCount <= MOST_SHORT_NUMBER);
}

// Offsets in ints, but for the two in words.
const STAMP_WORD = 0;
const LINK = 2;
const NUMBER = 3;
const CELL_DETAILS = 3;
const REACHED = 4;
const FLAGS = 5;
const SCORE_WORD = 3;

// Flags beyond those of a standing.
const IS_CELL = 0x20;
const DETAILED = 0x40;
const ERASED = 0x80;

/** What packing a block must know of it. */
export const BLOCK = { LINK, NUMBER, FLAGS, IS_CELL, DETAILED, ERASED } as const;

export class PlayerLayout {
  readonly slabs: Slabs;
  readonly standingWords: number;
  readonly #columns: number;
  readonly #segments: number;

  constructor(slabs: Slabs, rules: Rules) {
    this.slabs = slabs;
    this.#columns = rules.columns.length;
    this.#segments = rules.segments.length;
    this.standingWords = SCORE_WORD + this.#columns + this.#segments;
  }

  create(arena: Arena, number: number, ids: IdBatch, index: number): Handle {
    const start = ids.starts[index];
    const length = ids.starts[index + 1] - start;
    const words = this.standingWords + wordsFor(length);
    const player = arena.allocate(words);
    const ints = this.slabs.ints[slabOf(player)];
    const at = wordOf(player) * 2;
    for (let i = 0; i < words * 2; i++) ints[at + i] = 0;
    ints[at + FLAGS] = length << 24;
    ints[at + NUMBER] = number;
    const bytes = this.slabs.bytes[slabOf(player)];
    const idAt = this.idByte(player);
    const source = ids.bytes;
    for (let i = 0; i < length; i++) bytes[idAt + i] = source[start + i];
    return player;
  }

  /** Adds a player's id to a batch. */
  copyId(player: Handle, ids: IdBatch, index: number): void {
    ids.put(index, this.slabs.ints[slabOf(player)], this.idByte(player) >> 2, this.idLength(player));
  }

  /** Notes a player's block, as far as the start of the id, for the next fetch. */
  want(player: Handle): void {
    this.slabs.want(player);
    this.slabs.want(player + this.standingWords);
  }

  /** Fetches players' blocks. A handle of 0 is passed over. */
  fetch(players: readonly Handle[]): void {
    for (let i = 0; i < players.length; i++) if (players[i] !== 0) this.want(players[i]);
    this.slabs.fetch();
  }

  /** Fetches the details of players whose blocks have been fetched, passing over a handle of 0. For the writing thread only. */
  fetchDetails(players: readonly Handle[]): void {
    for (let i = 0; i < players.length; i++) {
      const details = players[i] === 0 ? 0 : this.details(players[i]);
      if (details !== 0) this.slabs.want(details);
    }
    this.slabs.fetch();
  }

  stamp(cell: Address): number {
    return Math.floor(this.slabs.float(cell, STAMP_WORD) / GAP_CODES);
  }

  setStamp(player: Handle, stamp: number): void {
    this.slabs.setFloat(player, STAMP_WORD, stamp * GAP_CODES + this.#gapCode(player));
  }

  /** The block or undo cell that was current when the season had `records` records; 0 before the player's first. */
  cellAt(player: Handle, records: number): Address {
    let cell = player;
    while (cell !== 0 && this.stamp(cell) > records) {
      this.slabs.fence();
      cell = this.slabs.reach(this.slabs.int(cell, LINK));
    }
    return cell;
  }

  /** Copies the standing into `cell`, for readers of older versions. */
  saveUndo(player: Handle, cell: Address): void {
    const { slabs } = this;
    const details = this.details(player);
    slabs.copy(player, cell, this.standingWords);
    this.#setFlag(cell, IS_CELL);
    slabs.setInt(cell, CELL_DETAILS, details);
    if (details !== 0) slabs.setInt(cell, LINK, slabs.int(details, LINK));
  }

  linkUndo(player: Handle, cell: Address): void {
    this.slabs.setInt(this.details(player) || player, LINK, cell);
  }

  /** Gives an erased player's new block the stamp and the past of the old one. */
  inherit(player: Handle, old: Handle): void {
    this.setStamp(player, this.stamp(old));
    this.linkUndo(player, this.slabs.int(this.details(old) || old, LINK));
    this.markErased(player);
  }

  number(player: Handle): number {
    return this.slabs.int(player, NUMBER);
  }

  /** A time that no record of the player's is later than. For the writing thread only. */
  newestTime(player: Handle): number {
    return (secondOf(this.reachedAt(player)) + decodeGap(this.#gapCode(player))) * 1000 + 999;
  }

  /** The newest time is kept as a gap after "reached at", so it must be set again whenever the standing is. */
  setNewestTime(player: Handle, time: number): void {
    const code = encodeGap(secondOf(time) - secondOf(this.reachedAt(player)));
    this.slabs.setFloat(player, STAMP_WORD, this.stamp(player) * GAP_CODES + code);
  }

  flags(cell: Address): number {
    return (this.slabs.int(cell, FLAGS) >>> 16) & 0xff;
  }

  isErased(player: Handle): boolean {
    return (this.flags(player) & ERASED) !== 0;
  }

  markErased(player: Handle): void {
    this.#setFlag(player, ERASED);
  }

  reachedAt(cell: Address): number {
    return this.#time(cell, REACHED);
  }

  column(cell: Address, column: number): number {
    return this.slabs.float(cell, SCORE_WORD + column);
  }

  score(cell: Address): Score {
    const score = [this.column(cell, 0)];
    for (let i = 1; i < this.#columns; i++) score.push(this.column(cell, i));
    return score;
  }

  /** The number of the player's value for a segment name, or 0. */
  segment(cell: Address, name: number): number {
    const upper = this.slabs.int(cell, this.#segmentInt(name) + 1);
    return upper < 0 ? -upper : upper >>> 16 === LEFT ? 0 : upper >>> 16;
  }

  /** When a segment in the short form was named. It follows no address, so any thread may call it. */
  shortNamedAt(cell: Address, name: number): number {
    return this.#time(cell, this.#segmentInt(name));
  }

  details(cell: Address): Address {
    const flags = this.flags(cell);
    return flags & DETAILED ? this.slabs.int(cell, flags & IS_CELL ? CELL_DETAILS : LINK) : 0;
  }

  /** Copies a standing out. For the writing thread only: nothing here guards against a change under way. */
  standing(cell: Address, values: { textOf(number: number): string } | undefined): Standing {
    const flags = this.flags(cell);
    const standing = standingWithFlags(flags);
    if (flags & SCORED) standing.score = this.score(cell);
    standing.reachedAt = this.reachedAt(cell);
    const details = this.details(cell);
    if (details !== 0) readDetails(this.slabs, details, standing);
    if (this.#segments > 0) {
      const memberships: (Membership | undefined)[] = [];
      for (let name = 0; name < this.#segments; name++) {
        const number = this.segment(cell, name);
        const named = number !== 0 || this.slabs.int(cell, this.#segmentInt(name) + 1) >>> 16 === LEFT;
        memberships.push(
          named ? { value: values?.textOf(number) ?? "", namedAt: this.#namedAt(cell, name) } : undefined,
        );
      }
      standing.memberships = memberships;
    }
    return standing;
  }

  setStanding(arena: Arena, player: Handle, standing: Standing, segmentNumbers: readonly number[]): void {
    const namedFarOff = this.#segments > 0 && isNamedFarOff(standing, segmentNumbers);
    const detailed = this.#replaceDetails(arena, player, writeDetails(arena, standing, namedFarOff)) ? DETAILED : 0;
    const kept = (this.slabs.int(player, FLAGS) >>> 16) & (0xff00 | ERASED);
    this.#setTime(player, REACHED, standing.reachedAt, kept | detailed | flagsOf(standing));
    const { score, memberships } = standing;
    if (score) for (let i = 0; i < this.#columns; i++) this.slabs.setFloat(player, SCORE_WORD + i, score[i]);
    for (let name = 0; name < this.#segments; name++) {
      const at = this.#segmentInt(name);
      const namedAt = memberships[name]?.namedAt ?? 0;
      if (memberships[name]?.value === "") this.#setTime(player, at, namedAt, LEFT);
      else if (segmentNumbers[name] <= MOST_SHORT_NUMBER) this.#setTime(player, at, namedAt, segmentNumbers[name]);
      else {
        this.slabs.setInt(player, at, namedAt - standing.reachedAt);
        this.slabs.setInt(player, at + 1, -segmentNumbers[name]);
      }
    }
  }

  id(player: Handle): string {
    const start = this.idByte(player);
    return this.slabs.bytes[slabOf(player)].toString("utf8", start, start + this.idLength(player));
  }

  idLength(player: Handle): number {
    return this.slabs.int(player, FLAGS) >>> 24;
  }

  hasId(player: Handle, ids: IdBatch, index: number): boolean {
    return ids.equals(index, this.slabs.ints[slabOf(player)], this.idByte(player) >> 2, this.idLength(player));
  }

  /** Where the id starts among the bytes of the player's slab. It starts a word, and is padded with zeros. */
  idByte(player: Handle): number {
    return (wordOf(player) + this.standingWords) * WORD_BYTES;
  }

  /** Byte order. Two players have the same id only if one is erased. */
  compareIds(a: Handle, b: Handle): number {
    const intsA = this.slabs.ints[slabOf(a)];
    const intsB = this.slabs.ints[slabOf(b)];
    const atA = this.idByte(a) >> 2;
    const atB = this.idByte(b) >> 2;
    const lengthA = this.idLength(a);
    const lengthB = this.idLength(b);
    for (let i = 0, shared = (Math.min(lengthA, lengthB) + 3) >> 2; i < shared; i++) {
      const differing = intsA[atA + i] ^ intsB[atB + i];
      if (differing === 0) continue;
      // The first byte that differs is the one with the lowest differing bit.
      const shift = (31 - Math.clz32(differing & -differing)) & 24;
      return ((intsA[atA + i] >> shift) & 0xff) - ((intsB[atB + i] >> shift) & 0xff);
    }
    return lengthA - lengthB || this.number(a) - this.number(b);
  }

  #gapCode(player: Handle): number {
    return this.slabs.float(player, STAMP_WORD) & (GAP_CODES - 1);
  }

  #setFlag(cell: Address, flag: number): void {
    this.slabs.setInt(cell, FLAGS, this.slabs.int(cell, FLAGS) | (flag << 16));
  }

  #segmentInt(name: number): number {
    return (SCORE_WORD + this.#columns + name) * 2;
  }

  #namedAt(cell: Address, name: number): number {
    const at = this.#segmentInt(name);
    if (this.slabs.int(cell, at + 1) >= 0) return this.#time(cell, at);
    return readNamedTime(this.slabs, this.details(cell), name) ?? this.reachedAt(cell) + this.slabs.int(cell, at);
  }

  #time(cell: Address, at: number): number {
    return ((this.slabs.int(cell, at + 1) << 16) >> 16) * 2 ** 32 + (this.slabs.int(cell, at) >>> 0);
  }

  #setTime(cell: Address, at: number, time: number, upperBits: number): void {
    this.slabs.setInt(cell, at, time | 0);
    this.slabs.setInt(cell, at + 1, (Math.floor(time / 2 ** 32) & 0xffff) | (upperBits << 16));
  }

  /** Gives whether the player has details now. Readers of older versions may be passing through the link meanwhile. */
  #replaceDetails(arena: Arena, player: Handle, details: Address): boolean {
    const { slabs } = this;
    const old = this.details(player);
    if (old === 0 && details === 0) return false;
    const superseded = slabs.int(old || player, LINK);
    if (details !== 0) {
      slabs.setInt(details, LINK, superseded);
      slabs.fence();
    }
    slabs.setInt(player, LINK, details || superseded);
    arena.retire(old);
    return details !== 0;
  }
}

/** Whether a segment in the long form was named too long before or after "reached at" for its word to say when. */
function isNamedFarOff({ memberships, reachedAt }: Standing, segmentNumbers: readonly number[]): boolean {
  for (let name = 0; name < segmentNumbers.length; name++) {
    if (segmentNumbers[name] > MOST_SHORT_NUMBER && Math.abs((memberships[name]?.namedAt ?? 0) - reachedAt) >= 2 ** 31)
      return true;
  }
  return false;
}

function secondOf(time: number): number {
  return Math.floor(time / 1000);
}
