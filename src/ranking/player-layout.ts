/**
 * A player is one block that never moves. Its address is the player's handle.
 *
 *     word 0   stamp: how many records the season had once this player's last was made
 *     word 1   undo: the superseded standing       | details: score version, set time, metadata
 *     word 2   reached at, 48 bits                 | flags | length of the id
 *     word 3   number                              | second of the newest record
 *     then     a word for each score column
 *              a word for each segment name: named at, 48 bits | the value's number
 *              the id's bytes
 *
 * An undo cell is a copy of the words before the id, so the same code reads a block or a cell. Checkpoints hold these
 * words too, so padding is zeroed, and a change here needs a new `LAYOUT`.
 */
import type { Arena } from "../memory/arena.ts";
import { type Address, type Slabs, slabOf, WORD_BYTES, wordOf } from "../memory/slabs.ts";
import type { Score } from "../rules/score.ts";
import type { Rules } from "../rules/settings.ts";
import { flagsOf, NEVER, SCORED, type Standing, standingWithFlags } from "../rules/standing.ts";
import type { IdBatch } from "./id-batch.ts";

export type Handle = Address;

export const LAYOUT = 1;

// Offsets in ints, but for the two in words.
const STAMP_WORD = 0;
const UNDO = 2;
const DETAILS = 3;
const REACHED = 4;
const NUMBER = 6;
const NEWEST = 7;
const SCORE_WORD = 4;
const ERASED = 0x80;

// A details block: score version, set time, the metadata's length, its bytes.
const METADATA_LENGTH = 4;
const METADATA_BYTE = 20;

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
    ints[at + REACHED + 1] = length << 24;
    ints[at + NUMBER] = number;
    const bytes = this.slabs.bytes[slabOf(player)];
    const idAt = this.#idByte(player);
    const source = ids.bytes;
    for (let i = 0; i < length; i++) bytes[idAt + i] = source[start + i];
    return player;
  }

  /** How many ints `pack` writes for a player. */
  packedInts(cell: Address): number {
    return (this.#blockWords(cell) + this.#detailsWords(this.details(cell))) * 2;
  }

  /**
   * Writes a player for a checkpoint, with their standing from `cell`: the block with no addresses in it, then the
   * details, whose length stands where their address did. Gives the index after.
   */
  pack(player: Handle, cell: Address, out: Int32Array, start: number): number {
    const details = this.details(cell);
    const detailsWords = this.#detailsWords(details);
    let at = this.#read(cell, this.standingWords, out, start);
    at = this.#read(player + this.standingWords, this.#blockWords(player) - this.standingWords, out, at);
    out[start + UNDO] = 0;
    out[start + DETAILS] = detailsWords;
    return this.#read(details, detailsWords, out, at);
  }

  /** Makes a player from what `pack` wrote at `start`, or gives 0 if it cannot have written that. */
  unpack(arena: Arena, packed: Int32Array, start: number): Handle {
    const words = this.standingWords + wordsFor(packed[start + REACHED + 1] >>> 24);
    const detailsAt = start + words * 2;
    const detailsWords = packed[start + DETAILS];
    const stated = detailsWords === 0 ? 0 : wordsFor(METADATA_BYTE + (packed[detailsAt + METADATA_LENGTH] & 0xffff));
    if (detailsWords !== stated || !(detailsAt + detailsWords * 2 <= packed.length)) return 0;
    const player = this.#write(arena, packed, start, words);
    this.slabs.setInt(player, UNDO, 0);
    this.slabs.setInt(player, DETAILS, detailsWords === 0 ? 0 : this.#write(arena, packed, detailsAt, detailsWords));
    return player;
  }

  /** Adds a player's id to a batch. */
  copyId(player: Handle, ids: IdBatch, index: number): void {
    ids.put(index, this.slabs.bytes[slabOf(player)], this.#idByte(player), this.#idLength(player));
  }

  /** Fetches players' blocks, as far as the start of the id. A handle of 0 is passed over. */
  fetch(players: readonly Handle[], from = 0, to: number = players.length): void {
    for (let i = from; i < to; i++) {
      if (players[i] === 0) continue;
      this.slabs.want(players[i]);
      this.slabs.want(players[i] + this.standingWords);
    }
    this.slabs.fetch();
  }

  stamp(cell: Address): number {
    return this.slabs.float(cell, STAMP_WORD);
  }

  setStamp(player: Handle, stamp: number): void {
    this.slabs.setFloat(player, STAMP_WORD, stamp);
  }

  /** The block or undo cell that was current when the season had `records` records; 0 before the player's first. */
  cellAt(player: Handle, records: number): Address {
    let cell = player;
    while (cell !== 0 && this.stamp(cell) > records) {
      this.slabs.fence();
      cell = this.slabs.reach(this.slabs.int(cell, UNDO));
    }
    return cell;
  }

  /** Copies the standing into `cell`, for readers of older versions. */
  saveUndo(player: Handle, cell: Address): void {
    this.slabs.copy(player, cell, this.standingWords);
  }

  linkUndo(player: Handle, cell: Address): void {
    this.slabs.setInt(player, UNDO, cell);
  }

  /** Gives an erased player's new block the stamp and the past of the old one. */
  inherit(player: Handle, old: Handle): void {
    this.setStamp(player, this.stamp(old));
    for (const field of [UNDO, NEWEST]) this.slabs.setInt(player, field, this.slabs.int(old, field));
    this.markErased(player);
  }

  number(player: Handle): number {
    return this.slabs.int(player, NUMBER);
  }

  /** No record of the player's is later than this. */
  newestTime(player: Handle): number {
    const second = this.slabs.int(player, NEWEST) >>> 0;
    return second === 0xffffffff ? Number.POSITIVE_INFINITY : second * 1000 + 999;
  }

  noteTime(player: Handle, time: number): void {
    const second = Math.min(Math.floor(time / 1000), 0xffffffff);
    if (second > this.slabs.int(player, NEWEST) >>> 0) this.slabs.setInt(player, NEWEST, second);
  }

  flags(cell: Address): number {
    return (this.slabs.int(cell, REACHED + 1) >>> 16) & 0xff;
  }

  isErased(player: Handle): boolean {
    return (this.flags(player) & ERASED) !== 0;
  }

  markErased(player: Handle): void {
    this.slabs.setInt(player, REACHED + 1, this.slabs.int(player, REACHED + 1) | (ERASED << 16));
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
    return this.slabs.int(cell, this.#segmentInt(name) + 1) >>> 16;
  }

  details(cell: Address): Address {
    return this.slabs.int(cell, DETAILS);
  }

  metadata(details: Address): string | undefined {
    const length = details === 0 ? 0 : this.slabs.int(details, METADATA_LENGTH);
    if (length === 0) return undefined;
    const start = wordOf(details) * WORD_BYTES + METADATA_BYTE;
    return this.slabs.bytes[slabOf(details)].toString("utf8", start, start + length);
  }

  /** For the writing thread only: nothing here guards against a change under way. */
  standing(cell: Address, segmentValues: readonly string[]): Standing {
    const flags = this.flags(cell);
    const standing = standingWithFlags(flags);
    if (flags & SCORED) standing.score = this.score(cell);
    standing.reachedAt = this.reachedAt(cell);
    const details = this.details(cell);
    if (details !== 0) {
      standing.scoreVersion = this.slabs.float(details, 0);
      standing.setAt = this.slabs.float(details, 1);
      standing.metadata = this.metadata(details);
    }
    if (this.#segments > 0) {
      standing.memberships = Array.from({ length: this.#segments }, (_, name) => {
        const value = this.segment(cell, name);
        return value ? { value: segmentValues[value], namedAt: this.#time(cell, this.#segmentInt(name)) } : undefined;
      });
    }
    return standing;
  }

  setStanding(arena: Arena, player: Handle, standing: Standing, segmentNumbers: readonly number[]): void {
    const kept = (this.slabs.int(player, REACHED + 1) >>> 16) & (0xff00 | ERASED);
    this.#setTime(player, REACHED, standing.reachedAt, kept | flagsOf(standing));
    const { score, memberships } = standing;
    if (score) for (let i = 0; i < this.#columns; i++) this.slabs.setFloat(player, SCORE_WORD + i, score[i]);
    for (let name = 0; name < this.#segments; name++) {
      this.#setTime(player, this.#segmentInt(name), memberships[name]?.namedAt ?? 0, segmentNumbers[name]);
    }
    arena.retire(this.details(player));
    this.slabs.setInt(player, DETAILS, this.#writeDetails(arena, standing));
  }

  id(player: Handle): string {
    const start = this.#idByte(player);
    return this.slabs.bytes[slabOf(player)].toString("utf8", start, start + this.#idLength(player));
  }

  hasId(player: Handle, ids: IdBatch, index: number): boolean {
    const start = ids.starts[index];
    const length = ids.starts[index + 1] - start;
    if (this.#idLength(player) !== length) return false;
    const bytes = this.slabs.bytes[slabOf(player)];
    const at = this.#idByte(player);
    const wanted = ids.bytes;
    for (let i = 0; i < length; i++) if (bytes[at + i] !== wanted[start + i]) return false;
    return true;
  }

  /** The id's first 31 bits. UTF-8 has no byte 0xFF, so as the high half of a float they never make a NaN. */
  idPrefix(player: Handle): number {
    const bytes = this.slabs.bytes[slabOf(player)];
    const at = this.#idByte(player);
    const length = this.#idLength(player);
    let prefix = 0;
    for (let i = 0; i < 4; i++) prefix = (prefix << 8) | (i < length ? bytes[at + i] : 0);
    return prefix >>> 1;
  }

  /** Byte order. Two players have the same id only if one is erased. */
  compareIds(a: Handle, b: Handle): number {
    const bytesA = this.slabs.bytes[slabOf(a)];
    const bytesB = this.slabs.bytes[slabOf(b)];
    const atA = this.#idByte(a);
    const atB = this.#idByte(b);
    const lengthA = this.#idLength(a);
    const lengthB = this.#idLength(b);
    for (let i = 0, shared = Math.min(lengthA, lengthB); i < shared; i++) {
      const difference = bytesA[atA + i] - bytesB[atB + i];
      if (difference !== 0) return difference;
    }
    return lengthA - lengthB || this.number(a) - this.number(b);
  }

  #blockWords(player: Handle): number {
    return this.standingWords + wordsFor(this.#idLength(player));
  }

  #detailsWords(details: Address): number {
    return details === 0 ? 0 : wordsFor(METADATA_BYTE + this.slabs.int(details, METADATA_LENGTH));
  }

  #read(address: Address, words: number, out: Int32Array, at: number): number {
    const ints = this.slabs.ints[slabOf(address)];
    for (let i = 0, from = wordOf(address) * 2; i < words * 2; i++) out[at + i] = ints[from + i];
    return at + words * 2;
  }

  #write(arena: Arena, packed: Int32Array, from: number, words: number): Address {
    const address = arena.allocate(words);
    const ints = this.slabs.ints[slabOf(address)];
    for (let i = 0, at = wordOf(address) * 2; i < words * 2; i++) ints[at + i] = packed[from + i];
    return address;
  }

  #idLength(player: Handle): number {
    return this.slabs.int(player, REACHED + 1) >>> 24;
  }

  #idByte(player: Handle): number {
    return (wordOf(player) + this.standingWords) * WORD_BYTES;
  }

  #segmentInt(name: number): number {
    return (SCORE_WORD + this.#columns + name) * 2;
  }

  #time(cell: Address, at: number): number {
    return ((this.slabs.int(cell, at + 1) << 16) >> 16) * 2 ** 32 + (this.slabs.int(cell, at) >>> 0);
  }

  #setTime(cell: Address, at: number, time: number, upperBits: number): void {
    this.slabs.setInt(cell, at, time | 0);
    this.slabs.setInt(cell, at + 1, (Math.floor(time / 2 ** 32) & 0xffff) | (upperBits << 16));
  }

  #writeDetails(arena: Arena, { scoreVersion, setAt, metadata }: Standing): Address {
    if (scoreVersion < 0 && setAt === NEVER && metadata === undefined) return 0;
    const length = metadata === undefined ? 0 : Buffer.byteLength(metadata);
    const words = wordsFor(METADATA_BYTE + length);
    const details = arena.allocate(words);
    this.slabs.setFloat(details, words - 1, 0);
    this.slabs.setFloat(details, 0, scoreVersion);
    this.slabs.setFloat(details, 1, setAt);
    this.slabs.setInt(details, METADATA_LENGTH, length);
    if (metadata) this.slabs.bytes[slabOf(details)].write(metadata, wordOf(details) * WORD_BYTES + METADATA_BYTE);
    return details;
  }
}

function wordsFor(bytes: number): number {
  return (bytes + WORD_BYTES - 1) >>> 3;
}
