import type { Arena } from "../memory/arena.ts";
import type { Address } from "../memory/slabs.ts";
import { divisionIndex } from "../rules/leagues/seats.ts";
import type { Effect } from "../rules/scores/record.ts";
import { emptyStanding, isListed, listedScore, type Standing } from "../rules/scores/standing.ts";
import { SegmentWriter } from "./groups/segment-writer.ts";
import type { SegmentValue } from "./groups/value-names.ts";
import { IndexLoader } from "./index-loader.ts";
import type { IndexShape } from "./index-shape.ts";
import { checkByteOf, Directory } from "./players/directory.ts";
import { IdBatch } from "./players/id-batch.ts";
import type { Handle, PlayerLayout } from "./players/player-layout.ts";
import { Roster } from "./players/roster.ts";
import { Ranking } from "./set/ranking.ts";
import type { RankingContext } from "./set/sorted-ranking.ts";
import { fieldOf, type PlayerTables, VERSION, versionWords } from "./version.ts";

/** Records are applied this many at a time, so that their players stay in the cache and the TLB through every step. */
const CHUNK = 128;
const NO_SEGMENTS: readonly number[] = [];
const newIds = new IdBatch();
const superseded = new Int32Array(CHUNK);

/** Gives the standing to keep, in place of the one that a record holds. */
export type CountCorrection<Applied> = (record: Applied, before: Standing, after: Standing) => Standing;

const isArrival = (effect: Effect): boolean => effect.newPlayerId !== undefined;

/** Changes one stream's index: its players, and the rankings over them. */
export class IndexWriter implements PlayerTables {
  readonly arena: Arena;
  readonly #shape: IndexShape;
  readonly #layout: PlayerLayout;
  readonly #directory: Directory;
  readonly #roster: Roster;
  readonly #context: RankingContext;
  /** All the listed players, but for those of merged divisions. */
  readonly #everyone: Ranking;
  /** Only a season that declares segments has these. */
  readonly #segments: SegmentWriter | undefined;
  #renamed: Handle[] | undefined;
  #version: Address;

  /** Continues from a version that a `dispensable` writer published, or from nothing if that is 0. */
  constructor(arena: Arena, shape: IndexShape, version: Address) {
    const field = (index: number): number => fieldOf(arena.slabs, version, index);
    this.arena = arena;
    this.#shape = shape;
    this.#layout = shape.layout;
    this.#version = version;
    this.#directory = new Directory(arena, shape, field(VERSION.directory), field(VERSION.players));
    this.#roster = new Roster(arena, field(VERSION.roster), field(VERSION.players));
    this.#context = { arena, shape, idCode: field(VERSION.idCode), keyed: 0, prefix: 0 };
    this.#everyone = new Ranking(this.#context, { members: field(VERSION.members), scores: field(VERSION.scores) });
    if (shape.valueShape)
      this.#segments = new SegmentWriter(
        this.#context,
        shape,
        version,
        (inner, at) => new IndexWriter(arena, inner, at),
      );
  }

  /** Whether a new writer could take over from the version that this one has just published, and quickly. */
  get dispensable(): boolean {
    return this.#directory.isOnePage && (this.#segments?.dispensable ?? true) && !this.#renamed;
  }

  get directory(): Address {
    return this.#directory.table();
  }

  get roster(): Address {
    return this.#roster.table;
  }

  get playerCount(): number {
    return this.#roster.size;
  }

  /**
   * Applies the records from number `first` on. Standings change in place under the readers, so the steps are fenced:
   * a reader who has seen any part of a new standing then sees the new stamp, and after that the way to the old one.
   */
  apply<Applied extends Effect>(effects: readonly Applied[], first: number, correct?: CountCorrection<Applied>): void {
    const layout = this.#layout;
    this.#segments?.addDivisions();
    for (let start = 0; start < effects.length; start += CHUNK) {
      const chunk = effects.length <= CHUNK ? effects : effects.slice(start, start + CHUNK);
      const players = this.#handlesOf(chunk);
      this.#saveUndoCells(chunk, players, first);
      layout.slabs.fence();
      for (let i = 0; i < chunk.length; i++) layout.setStamp(players[i], first + start + i + 1);
      layout.slabs.fence();
      for (let i = 0; i < chunk.length; i++) this.#take(players[i], chunk[i], correct);
    }
  }

  /** For an empty index that is to hold `count` players, in these segments. */
  loader(count: number, segments: readonly SegmentValue[]): IndexLoader {
    this.#segments?.addValues(segments);
    const [context, shape, directory, roster] = [this.#context, this.#shape, this.#directory, this.#roster];
    const parts = { context, shape, directory, roster, everyone: this.#everyone, segments: this.#segments };
    return new IndexLoader(parts, count);
  }

  /** Makes the version that holds the first `records` records, and gives its address. */
  publish(records: number): Address {
    const { arena } = this;
    const { slabs } = arena;
    const { members, scores } = this.#everyone.publish();
    const version = arena.allocate(versionWords(this.#shape.rules.segments.length));
    slabs.setFloat(version, 0, records);
    slabs.setInt(version, VERSION.directory, this.directory);
    slabs.setInt(version, VERSION.roster, this.roster);
    slabs.setInt(version, VERSION.players, this.playerCount);
    slabs.setInt(version, VERSION.idCode, this.#context.idCode);
    slabs.setInt(version, VERSION.members, members);
    slabs.setInt(version, VERSION.scores, scores);
    this.#segments?.publishInto(version);
    arena.retire(this.#version);
    this.#version = version;
    return version;
  }

  /** Retires everything, pausing now and then so that the caller can free it and let other work run. */
  *dispose(): Generator<void> {
    this.#shape.newest = 0;
    for (let number = 0; number < this.#roster.size; number++) {
      const player = this.#roster.get(number);
      if (player !== 0) this.arena.retire(this.#layout.details(player));
      this.arena.retire(player);
      if (number % 50_000 === 49_999) yield;
    }
    if (this.#segments) yield* this.#segments.dispose();
    for (const part of [this.#everyone, this.#directory, this.#roster]) part.dispose();
    for (const block of [...(this.#renamed ?? []), this.#context.idCode, this.#version]) this.arena.retire(block);
  }

  #handlesOf(effects: readonly Effect[]): Handle[] {
    if (effects.some(isArrival)) this.#admit(effects.filter(isArrival));
    if (effects.length === 1) return [effects[0].handle || this.#roster.get(effects[0].player)];
    const { slabs } = this.#layout;
    for (const effect of effects) if (!effect.handle) slabs.want(this.#roster.slotOf(effect.player));
    slabs.fetch();
    const players: Handle[] = [];
    for (const effect of effects) players.push(effect.handle || this.#roster.get(effect.player));
    this.#layout.fetch(players);
    this.#layout.fetchDetails(players);
    this.#segments?.fetchFor(players);
    return players;
  }

  #admit(arriving: readonly Effect[]): void {
    newIds.encodeAndHash(
      arriving.map((effect) => effect.newPlayerId as string),
      this.#shape.seed,
    );
    const players = arriving.map((effect, i) => this.#layout.create(this.arena, effect.player, newIds, i));
    for (let i = 0; i < arriving.length; i++) if (arriving[i].erased) this.#layout.markErased(players[i]);
    this.#register(players);
  }

  /** Makes new players findable by number and by id. `newIds` holds their hashes. */
  #register(players: readonly Handle[]): void {
    const { slabs } = this.#layout;
    for (let i = 0; i < players.length; i++) {
      slabs.want(this.#roster.slotOf(this.#layout.number(players[i])));
      this.#directory.want(newIds.hashes[i * 2]);
    }
    slabs.fetch();
    for (const player of players) this.#roster.set(this.#layout.number(player), player);
    slabs.fence();
    for (let i = 0; i < players.length; i++) {
      if (!this.#layout.isErased(players[i]))
        this.#directory.insert(newIds.hashes[i * 2], checkByteOf(newIds, i), players[i]);
    }
  }

  /** Copies the standings that are about to be replaced. The cells are retired as they are made: only older versions need them. */
  #saveUndoCells(effects: readonly Effect[], players: readonly Handle[], first: number): void {
    const layout = this.#layout;
    let count = 0;
    for (let i = 0; i < effects.length; i++) {
      if (effects[i].previous >= 0 && effects[i].previous < first) superseded[count++] = players[i];
    }
    if (count === 0) return;
    const cells = this.arena.allocate(count * layout.standingWords);
    for (let i = 0; i < count; i++) layout.saveUndo(superseded[i], cells + i * layout.standingWords);
    layout.slabs.fence();
    for (let i = 0; i < count; i++) layout.linkUndo(superseded[i], cells + i * layout.standingWords);
    this.arena.retire(cells);
  }

  #take<Applied extends Effect>(player: Handle, effect: Applied, correct: CountCorrection<Applied> | undefined): void {
    const { time, erased, standIn } = effect;
    const layout = this.#layout;
    const newest = Math.max(time, layout.newestTime(player));
    let { after } = effect;
    if (after && correct) after = correct(effect, layout.standing(player, this.#segments?.names), after);
    if (erased) layout.markErased(player);
    if (after) this.#change(player, after);
    layout.setNewestTime(standIn === undefined ? player : this.#rename(player, standIn), newest);
  }

  /** Moves an erased player to a new block. The old one stays, hidden, since older keys still sort by its id. */
  #rename(player: Handle, standIn: string): Handle {
    const layout = this.#layout;
    if (layout.id(player) === standIn) return player;
    const standing = { ...layout.standing(player, this.#segments?.names), metadata: undefined };
    this.#change(player, emptyStanding());
    newIds.encode([standIn]);
    const renamed = layout.create(this.arena, layout.number(player), newIds, 0);
    layout.inherit(renamed, player);
    this.#change(renamed, standing);
    layout.slabs.fence();
    this.#roster.set(layout.number(player), renamed);
    this.#renamed ??= [];
    this.#renamed.push(player);
    return renamed;
  }

  #change(player: Handle, after: Standing): void {
    const layout = this.#layout;
    const segments = this.#segments;
    const numbers = segments ? segments.numbersFor(player, after) : NO_SEGMENTS;
    const stays = this.#keepsPlace(player, after);
    let wasIn = isListed(layout.flags(player));
    let isIn = after.score !== undefined && !after.banned;
    if (this.#shape.mergedDivisions > 0) {
      wasIn &&= !this.#shape.isInMergedDivision(player);
      isIn &&= !this.#shape.isMergedDivision(numbers[divisionIndex(this.#shape.rules)]);
    }
    const moves = !(wasIn && isIn && (stays || this.#everyone.isList));
    if (wasIn && moves) this.#everyone.remove(player);
    if (segments) this.#changeWithSegments(segments, player, after, numbers, stays);
    else layout.setStanding(this.arena, player, after, numbers);
    if (isIn && moves) this.#everyone.add(player);
  }

  /** Sets the standing, with the player out of their segments and their team meanwhile wherever it matters to those. */
  #changeWithSegments(
    segments: SegmentWriter,
    player: Handle,
    after: Standing,
    numbers: readonly number[],
    stays: boolean,
  ): void {
    const layout = this.#layout;
    const wasListed = isListed(layout.flags(player));
    const score = listedScore(after);
    let joins = 0;
    for (let name = 0; name < numbers.length; name++) {
      const held = layout.segment(player, name);
      if (wasListed && score && held === numbers[name] && (stays || segments.isList(held))) continue;
      if (wasListed && held !== 0) segments.remove(held, player);
      if (score && numbers[name] !== 0) joins |= 1 << name;
    }
    let { teams } = segments;
    if (teams && wasListed && score && numbers[teams.name] === layout.segment(player, teams.name)) {
      const sameResult = stays && after.reachedAt === layout.reachedAt(player);
      if (sameResult || teams.staysBehind(player, score)) teams = undefined;
    }
    if (wasListed) teams?.remove(player);
    layout.setStanding(this.arena, player, after, numbers);
    if (score) teams?.add(player);
    for (let name = 0; name < numbers.length; name++) if (joins & (1 << name)) segments.add(numbers[name], player);
  }

  /** Whether the player is listed before and after, under the same key. */
  #keepsPlace(player: Handle, { score, banned, reachedAt }: Standing): boolean {
    const layout = this.#layout;
    if (!score || banned || !isListed(layout.flags(player))) return false;
    for (let i = 0; i < score.length; i++) if (score[i] !== layout.column(player, i)) return false;
    return this.#shape.rules.ties !== "earliest" || reachedAt === layout.reachedAt(player);
  }
}
