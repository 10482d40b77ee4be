import type { Arena } from "../../memory/arena.ts";
import { type Address, slabOf, wordOf, wordsFor } from "../../memory/slabs.ts";
import { DETAILS_FORM, detailsWords, packedWithoutMetadata } from "./details.ts";
import { BLOCK, type Handle, type PlayerLayout } from "./player-layout.ts";

const { LINK, NUMBER, FLAGS, IS_CELL, DETAILED, ERASED } = BLOCK;

/** Players as a checkpoint holds them. */
export class PlayerPacker {
  readonly #layout: PlayerLayout;

  constructor(layout: PlayerLayout) {
    this.#layout = layout;
  }

  /**
   * Writes a player as they stood after `records` records: the block, then any details, with no
   * addresses in either. Gives the index after, or -1 if they do not fit.
   */
  pack(player: Handle, records: number, out: Int32Array, start: number): number {
    const cell = this.#layout.cellAt(player, records);
    const details = this.#layout.details(cell);
    const blockWords = this.#layout.standingWords + wordsFor(this.#layout.idLength(player));
    const moreWords = details === 0 ? 0 : detailsWords(this.#layout.slabs.int(details, DETAILS_FORM));
    if (start + (blockWords + moreWords) * 2 > out.length) return -1;
    const end = this.#read(player, blockWords, out, start);
    if (cell !== player) {
      this.#read(cell, this.#layout.standingWords, out, start);
      out[start + NUMBER] = this.#layout.number(player);
      out[start + FLAGS] &= ~(IS_CELL << 16);
    }
    return details === 0 ? end : this.#read(details, moreWords, out, end);
  }

  /** How many ints `pack` wrote at `start`, or 0 if it cannot have written that. */
  packedInts(packed: Int32Array, start: number): number {
    let end = start + this.#packedBlockWords(packed, start) * 2;
    const flags = packed[start + FLAGS] >>> 16;
    if (flags & DETAILED) end += detailsWords(packed[end + DETAILS_FORM]) * 2;
    return end <= packed.length && (flags & IS_CELL) === 0 ? end - start : 0;
  }

  packedNumber(packed: Int32Array, start: number): number {
    return packed[start + NUMBER] >>> 0;
  }

  /** Makes a player from what `pack` wrote from `start` up to `end`. */
  unpack(arena: Arena, packed: Int32Array, start: number, end: number): Handle {
    const words = this.#packedBlockWords(packed, start);
    const player = this.#write(arena, packed, start, words);
    const detailsAt = start + words * 2;
    if (detailsAt < end)
      this.#layout.slabs.setInt(player, LINK, this.#write(arena, packed, detailsAt, (end - detailsAt) >> 1));
    return player;
  }

  /** Packed players, with some of them erased: by number, these get a stand-in for their id, and lose their metadata. */
  erase(packed: Int32Array, standIns: ReadonlyMap<number, string>): Uint8Array {
    const pieces: Int32Array[] = [];
    let copied = 0;
    for (let at = 0, end = 0; at < packed.length; at = end) {
      end = at + this.packedInts(packed, at);
      if (end === at) throw new RangeError("a checkpoint's part holds something other than players");
      const standIn = standIns.get(this.packedNumber(packed, at));
      if (standIn === undefined) continue;
      const standing = packed.slice(at, at + this.#layout.standingWords * 2);
      const id = new Int32Array(wordsFor(Buffer.byteLength(standIn)) * 2);
      const idLength = Buffer.from(id.buffer).write(standIn);
      standing[FLAGS] = (standing[FLAGS] & 0xffffff) | (ERASED << 16) | (idLength << 24);
      const details = packed.subarray(at + this.#packedBlockWords(packed, at) * 2, end);
      pieces.push(
        packed.subarray(copied, at),
        standing,
        id,
        ...(details.length > 0 ? packedWithoutMetadata(details) : []),
      );
      copied = end;
    }
    pieces.push(packed.subarray(copied));
    return Buffer.concat(pieces.map((piece) => new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength)));
  }

  #packedBlockWords(packed: Int32Array, start: number): number {
    return this.#layout.standingWords + wordsFor(packed[start + FLAGS] >>> 24);
  }

  /** Copies a block, a cell or details out, without the link. */
  #read(address: Address, words: number, out: Int32Array, at: number): number {
    const ints = this.#layout.slabs.ints[slabOf(address)];
    for (let i = 0, from = wordOf(address) * 2; i < words * 2; i++) out[at + i] = ints[from + i];
    out[at + LINK] = 0;
    return at + words * 2;
  }

  #write(arena: Arena, packed: Int32Array, from: number, words: number): Address {
    const address = arena.allocate(words);
    const ints = this.#layout.slabs.ints[slabOf(address)];
    const at = wordOf(address) * 2;
    for (let i = 0; i < words * 2; i++) ints[at + i] = packed[from + i];
    ints[at + LINK] = 0;
    return address;
  }
}
