import { isListed } from "../rules/scores/standing.ts";
import type { SegmentWriter } from "./groups/segment-writer.ts";
import type { IndexShape } from "./index-shape.ts";
import { checkByteOf, type Directory } from "./players/directory.ts";
import { IdBatch } from "./players/id-batch.ts";
import type { Handle } from "./players/player-layout.ts";
import { PlayerPacker } from "./players/player-packer.ts";
import type { Roster } from "./players/roster.ts";
import { type Preface, unpackPreface } from "./preface.ts";
import { Bins, ENTRY_INTS } from "./set/bins.ts";
import { learnIdCode } from "./set/id-code.ts";
import type { Ranking } from "./set/ranking.ts";
import type { RankingContext } from "./set/sorted-ranking.ts";

export interface IndexParts {
  readonly context: RankingContext;
  readonly shape: IndexShape;
  readonly directory: Directory;
  readonly roster: Roster;
  readonly everyone: Ranking;
  readonly segments: SegmentWriter | undefined;
}

const HASH_PLACE_BITS = 16;
const ids = new IdBatch();

/** Fills an empty index, which nobody reads yet, with `count` packed players. It must be finished even if it fails. */
export class IndexLoader {
  readonly #parts: IndexParts;
  readonly #count: number;
  /** Entries of hash, check and handle. */
  readonly #byId: Bins;
  /** Entries of number and handle. */
  readonly #byNumber: Bins;

  constructor(parts: IndexParts, count: number) {
    this.#parts = parts;
    this.#count = count;
    this.#byId = new Bins(count, 1 << HASH_PLACE_BITS, (entries) => insertAll(parts, entries));
    this.#byNumber = new Bins(count, count, (entries) => numberAll(parts, entries));
  }

  /** Makes room, pausing now and then so that other work can run. */
  *prepare(): Generator<void> {
    yield* this.#parts.directory.reserve(this.#count);
    yield* this.#parts.roster.reserve(this.#count);
  }

  /** Takes the next part: of the preface, or players, of whom the listed must come in rank order. False if it is neither. */
  add(packed: Int32Array): boolean {
    const preface = unpackPreface(packed);
    if (preface) this.#takePreface(preface);
    return preface !== undefined || this.#takePlayers(packed);
  }

  finish(): void {
    this.#byId.flush();
    this.#byNumber.flush();
    this.#parts.everyone.endRestore();
    this.#parts.segments?.endRestore();
  }

  /** After `finish`: lists the values and ranks the teams, pausing now and then. Publishing does what is left at once. */
  *derive(): Generator<void> {
    yield* this.#parts.segments?.deriveAll() ?? [];
  }

  #takePreface({ ids: sample, values }: Preface): void {
    const { context, segments } = this.#parts;
    if (sample) context.idCode ||= learnIdCode(context.arena, sample);
    if (values) segments?.addValues(values);
  }

  #takePlayers(packed: Int32Array): boolean {
    const { arena } = this.#parts.context;
    const { layout } = this.#parts.shape;
    const packer = new PlayerPacker(layout);
    for (let at = 0; at < packed.length; ) {
      const end = at + packer.packedInts(packed, at);
      const number = packer.packedNumber(packed, at);
      if (end === at || number >= this.#count) return false;
      const player = packer.unpack(arena, packed, at, end);
      this.#byNumber.add(number, number, player, 0);
      if (!layout.isErased(player)) this.#file(player);
      if (isListed(layout.flags(player)) && !this.#list(player)) return false;
      at = end;
    }
    return true;
  }

  #file(player: Handle): void {
    const { layout, seed } = this.#parts.shape;
    layout.copyId(player, ids, 0);
    ids.hash(0, seed[0], seed[1]);
    const hash = ids.hashes[0];
    this.#byId.add(hash >>> (32 - HASH_PLACE_BITS), hash, checkByteOf(ids, 0), player);
  }

  /** Adds a player to the season's ranking and their segments'. False if one has no place for them. */
  #list(player: Handle): boolean {
    const { shape, everyone, segments } = this.#parts;
    if (!shape.isInMergedDivision(player) && !everyone.restore(player)) return false;
    for (let name = 0; name < shape.rules.segments.length; name++) {
      const segment = shape.layout.segment(player, name);
      if (segment > (segments?.names.count ?? 0)) return false;
      if (segment !== 0 && !segments?.restore(segment, player)) return false;
    }
    return true;
  }
}

function insertAll({ context, directory }: IndexParts, entries: Int32Array): void {
  for (let at = 0; at < entries.length; at += ENTRY_INTS) directory.want(entries[at]);
  context.arena.slabs.fetch();
  for (let at = 0; at < entries.length; at += ENTRY_INTS)
    directory.insert(entries[at], entries[at + 1], entries[at + 2]);
}

function numberAll({ roster }: IndexParts, entries: Int32Array): void {
  for (let at = 0; at < entries.length; at += ENTRY_INTS) roster.set(entries[at], entries[at + 1]);
}
