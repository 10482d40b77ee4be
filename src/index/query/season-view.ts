import type { Address } from "../../memory/slabs.ts";
import { divisionIndex } from "../../rules/leagues/seats.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Segments } from "../../rules/scores/commands.ts";
import { compareScores, type Score } from "../../rules/scores/score.ts";
import { isListed, type Membership } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import { rootsAt } from "../groups/segment-table.ts";
import type { ValueNames } from "../groups/value-names.ts";
import type { IndexShape } from "../index-shape.ts";
import { readAllMetadata, readScoreVersion } from "../players/details.ts";
import { findHandles } from "../players/directory.ts";
import { IdBatch } from "../players/id-batch.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";
import { handleOfNumber } from "../players/roster.ts";
import { mergeOrders } from "../set/merged-order.ts";
import { type Order, openOrder, type StoredOrder } from "../set/order.ts";
import { probes } from "../set/set-root.ts";
import type { SortedScores } from "../set/sorted-scores.ts";
import { recordsOf, VERSION } from "../version.ts";
import { type Entry, ListedEntry, type Place, type View } from "./view.ts";

export interface Segment {
  readonly name: string;
  readonly value: string;
}

export interface Seat {
  readonly division: Membership;
  readonly cohort: string | undefined;
}

const askedIds = new IdBatch();

/** One version of a stream's index, or of one of its segments. Any thread may read it while the writer goes on. */
export class SeasonView implements View {
  readonly rules: Rules;
  readonly total: number;
  /** How many records the version holds. */
  readonly records: number;
  readonly #shape: IndexShape;
  readonly #layout: PlayerLayout;
  readonly #version: Address;
  readonly #members: Order;
  readonly #values: ValueNames | undefined;
  /** The index of the segment's name, or -1. */
  readonly #segmentName: number = -1;
  /** The number of the segment's value, or 0 if the version has none such. */
  readonly #segmentNumber: number = 0;
  /** The segments of the entry that was read last, and their values' numbers. */
  #lastSegments: Segments | undefined;
  #lastNumbers: number[] | undefined;

  constructor(shape: IndexShape, version: Address, segment?: Segment) {
    this.rules = shape.rules;
    this.#shape = shape;
    this.#layout = shape.layout;
    this.#version = version;
    this.#values = shape.valuesAt(version);
    const { slabs } = shape.layout;
    this.records = recordsOf(slabs, version);
    if (segment) {
      this.#segmentName = nameIndex(shape.rules, segment.name);
      this.#segmentNumber = (this.#values as ValueNames).numberOf(this.#segmentName, segment.value);
      this.#members = segmentOrder(shape, version, this.#segmentNumber);
    } else this.#members = seasonOrder(shape, version);
    this.total = this.#members.total;
  }

  /** Everyone with a record, ranked or not. */
  get playerCount(): number {
    return this.#layout.slabs.int(this.#version, VERSION.players);
  }

  handleOf(number: number): Handle {
    const { slabs } = this.#layout;
    if (!Number.isInteger(number) || number < 0 || number >= this.playerCount) return 0;
    return handleOfNumber(slabs, slabs.int(this.#version, VERSION.roster), number);
  }

  find(playerIds: readonly string[]): (Entry | undefined)[] {
    return this.#entries(this.#handlesOf(playerIds), playerIds);
  }

  /** Like `find` on each partition, for the ids at its indexes. All are looked up together, and so wait for memory once. */
  static findIn(
    parts: readonly SeasonView[],
    playerIds: readonly string[],
    hashed: IdBatch,
    shares: readonly number[][],
  ): (Entry | undefined)[][] {
    const tables = playerIds.map((): Address => 0);
    for (const [partition, part] of parts.entries())
      for (const i of shares[partition]) tables[i] = part.#layout.slabs.int(part.#version, VERSION.directory);
    const handles = findHandles(parts[0].#layout, tables, hashed, playerIds.length);
    return shares.map((share, partition) =>
      share.length === 0
        ? []
        : parts[partition].#entries(
            share.map((i) => handles[i]),
            share.map((i) => playerIds[i]),
          ),
    );
  }

  /** The metadata of these players, ranked or not. */
  metadataOf(playerIds: readonly string[]): (string | undefined)[] {
    const layout = this.#layout;
    const players = this.#handlesOf(playerIds);
    const details = this.#stable(players, (cell) => layout.details(cell));
    return readAllMetadata(
      layout.slabs,
      details.map((address) => address ?? 0),
    );
  }

  /** In a league: a player's division and cohort, ranked or not. Undefined until they have been placed or seated. */
  seatOf(playerId: string): Seat | undefined {
    const layout = this.#layout;
    const name = divisionIndex(this.rules);
    const [seat] = this.#stable(this.#handlesOf([playerId]), (cell) => ({
      division: layout.segment(cell, name),
      namedAt: layout.shortNamedAt(cell, name),
      cohort: layout.segment(cell, name + 1),
    }));
    if (!seat?.division) return undefined;
    const values = this.#values as ValueNames;
    const division = { value: values.textOf(seat.division), namedAt: seat.namedAt };
    return { division, cohort: values.textOf(seat.cohort) || undefined };
  }

  /** A segment at the same version. */
  within(segment: Segment): SeasonView {
    return new SeasonView(this.#shape, this.#version, segment);
  }

  slice(from: number, count: number): Entry[] {
    const handles = this.handles(from, count);
    if (this.#segmentName < 0) this.#values?.fetchFor(this.#layout, this.rules.segments.length, handles);
    askedIds.reserve(handles.length, handles.length * 256);
    for (let i = 0; i < handles.length; i++) this.#layout.copyId(handles[i], askedIds, i);
    const entries = this.#entries(handles, askedIds.decode(handles.length));
    if (entries.includes(undefined)) throw new Error("the order lists a player who has no standing");
    return entries as Entry[];
  }

  /** The players from a position on, with their blocks fetched. */
  handles(from: number, count: number): Handle[] {
    return this.#members.handles(from, count);
  }

  positionOf(entry: Entry): number {
    const { score, reachedAt, handle } = entry;
    const members = this.#members;
    return members.countBefore(
      probes.clear(this.#shape.playerKey).addPlace(score, reachedAt, handle, members.prefixOf(handle)),
    )[0];
  }

  around(place: Place): { before: number; through: number } | undefined {
    const spot = this.spotOf(place);
    if (spot.handle === 0 || place.score.length !== this.rules.columns.length) return undefined;
    const before = this.positionOf(spot);
    const [now] = this.#entries([spot.handle], [null]);
    return { before, through: now && this.compare(now, spot) === 0 ? before + 1 : before };
  }

  /** A place as an entry that can be compared with others. */
  spotOf(place: Place): Entry {
    const handle = this.handleOf(place.player);
    return { ...place, handle, playerId: null, segments: undefined, metadata: undefined, rank: 0 };
  }

  countAbove(entries: readonly Entry[]): number[] {
    const above: number[] = [];
    while (above.length < entries.length) {
      probes.clear(this.#shape.playerKey);
      for (let i = above.length; i < entries.length && probes.size < probes.capacity; i++) {
        const { score, reachedAt, handle } = entries[i];
        if (this.rules.ties === "earliest") probes.addPlace(score, reachedAt, handle, this.#members.prefixOf(handle));
        else probes.addScore(score, "before");
      }
      const counts = this.#members.countBefore(probes);
      for (let i = 0; i < probes.size; i++) above.push(counts[i]);
    }
    return above;
  }

  addCounts(scores: SortedScores): void {
    this.#members.addCounts(scores);
  }

  countBetter(score: Score): number {
    return this.#members.countBefore(probes.clear(this.#shape.playerKey).addScore(score, "before"))[0];
  }

  countAtLeast(score: Score): number {
    return this.#members.countBefore(probes.clear(this.#shape.playerKey).addScore(score, "after"))[0];
  }

  countBetterScores(score: Score): number {
    return this.#members.countBetterScores(score);
  }

  scoreOfDenseRank(rank: number): Score | undefined {
    return this.#members.scoreOfDenseRank(rank);
  }

  compare(a: Entry, b: Entry): number {
    const byTime = this.rules.ties === "earliest" ? a.reachedAt - b.reachedAt : 0;
    return compareScores(this.rules.columns, a.score, b.score) || byTime || this.#layout.compareIds(a.handle, b.handle);
  }

  #handlesOf(playerIds: readonly string[]): Handle[] {
    askedIds.encodeAndHash(playerIds, this.#shape.seed);
    const directory = this.#layout.slabs.int(this.#version, VERSION.directory);
    return findHandles(this.#layout, directory, askedIds, playerIds.length);
  }

  /**
   * Reads players' standings as of this version. The writer may be changing a block, so `read` must not follow any
   * address in it. The stamps are checked afterwards: where one is still this version's, what was read was whole.
   */
  #stable<T>(players: readonly Handle[], read: (cell: Address, index: number) => T): (T | undefined)[] {
    const layout = this.#layout;
    const values: (T | undefined)[] = [];
    for (let i = 0; i < players.length; i++) values.push(players[i] === 0 ? undefined : read(players[i], i));
    layout.slabs.fence();
    for (let i = 0; i < players.length; i++) {
      const cell = layout.cellAt(players[i], this.records);
      if (cell !== players[i]) values[i] = cell === 0 ? undefined : read(cell, i);
    }
    return values;
  }

  #entries(players: readonly Handle[], playerIds: readonly (string | null)[]): (Entry | undefined)[] {
    const layout = this.#layout;
    // Most boards have no details, and then no list of them is made.
    let details: Address[] | undefined;
    const entries = this.#stable(players, (cell, i) => {
      const address = layout.details(cell);
      if (address !== 0) details ??= players.map(() => 0);
      if (details) details[i] = address;
      return this.#entryIn(cell, players[i], playerIds[i]);
    });
    if (details) this.#addDetails(entries, details);
    return entries;
  }

  /** `details` were read with the entries, and count only where there is one. */
  #addDetails(entries: readonly (ListedEntry | undefined)[], details: Address[]): void {
    const layout = this.#layout;
    for (const [i, entry] of entries.entries()) if (!entry || layout.isErased(entry.handle)) details[i] = 0;
    const metadata = readAllMetadata(layout.slabs, details);
    for (let i = 0; i < entries.length; i++) {
      const entry = entries[i];
      if (!entry || details[i] === 0) continue;
      entry.metadata = metadata[i];
      entry.scoreVersion = readScoreVersion(layout.slabs, details[i]);
    }
  }

  /** All but what is in the details, which are behind an address. */
  #entryIn(cell: Address, player: Handle, playerId: string | null): ListedEntry | undefined {
    const layout = this.#layout;
    if (!isListed(layout.flags(cell))) return undefined;
    if (this.#segmentName >= 0 && (layout.segment(cell, this.#segmentName) || -1) !== this.#segmentNumber)
      return undefined;
    const shownId = layout.isErased(player) ? null : playerId;
    const entry = new ListedEntry(layout.score(cell), layout.reachedAt(cell), layout.number(player), shownId, player);
    if (this.rules.segments.length > 0) entry.segments = this.#segmentsIn(cell);
    return entry;
  }

  /** Entries in a row with the same values, as in a cohort, share one object. */
  #segmentsIn(cell: Address): Segments | undefined {
    const names = this.rules.segments;
    this.#lastNumbers ??= names.map(() => 0);
    const numbers = this.#lastNumbers;
    let isSame = true;
    for (let name = 0; name < names.length; name++) {
      const number = this.#layout.segment(cell, name);
      isSame &&= number === numbers[name];
      numbers[name] = number;
    }
    if (isSame) return this.#lastSegments;
    let segments: Record<string, string> | undefined;
    for (let name = 0; name < names.length; name++) {
      if (numbers[name] === 0) continue;
      segments ??= {};
      segments[names[name]] = (this.#values as ValueNames).textOf(numbers[name]);
    }
    this.#lastSegments = segments;
    return segments;
  }
}

/** All the ranked players at a version. */
function seasonOrder(shape: IndexShape, version: Address): Order {
  const { slabs } = shape.layout;
  const idCode = slabs.int(version, VERSION.idCode);
  const roots = { members: slabs.int(version, VERSION.members), scores: slabs.int(version, VERSION.scores) };
  const own = openOrder(shape, roots, recordsOf(slabs, version), idCode, shape.mergedDivisions > 0);
  if (shape.mergedDivisions === 0) return own;
  const parts = [own];
  for (let number = 1; number <= shape.mergedDivisions; number++)
    parts.push(segmentOrder(shape, version, number, true));
  return mergeOrders(shape, parts, idCode);
}

/** The members of a segment at a version, by its number. */
export function segmentOrder(shape: IndexShape, version: Address, number: number, merged = false): StoredOrder {
  const { slabs } = shape.layout;
  const count = slabs.int(slabs.int(version, VERSION.values), VERSION.players);
  const roots = rootsAt(slabs, slabs.int(version, VERSION.segmentTable), count, number);
  return openOrder(shape, roots, recordsOf(slabs, version), slabs.int(version, VERSION.idCode), merged);
}

/** The index of a segment's name. It refuses one that the board does not declare. */
export function nameIndex({ segments }: Rules, name: string): number {
  if (segments.includes(name)) return segments.indexOf(name);
  const declared = segments.length > 0 ? `only ${segments.join(", ")}` : "none";
  throw new Refusal("invalid_request", `the board has no segment ${JSON.stringify(name)}; it declares ${declared}`);
}
