/**
 * A checkpoint is a season's players at one version, each packed with no addresses, and in rank order, so that
 * loading them needs no search. It names the ledger's heads by hash and each part by digest. It is always safe to delete.
 *
 * Where no node holds all of a season, each partition has checkpoints of its own, filed under its own stream.
 */
import type { SegmentValue } from "../../index/groups/value-names.ts";
import { canUnpack, type Handle, LAYOUT } from "../../index/players/player-layout.ts";
import { PlayerPacker } from "../../index/players/player-packer.ts";
import { packPreface } from "../../index/preface.ts";
import { NO_SEATING, type Seating } from "../../rules/leagues/seats.ts";
import { isListed, NEVER } from "../../rules/scores/standing.ts";
import type { Lifecycle } from "../../rules/seasons/lifecycle.ts";
import { asBuffer, HASH_BYTES, idOf, sameHash, sha256 } from "../../store/ledger/row-format.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { Store } from "../../store/store.ts";
import type { LoadMeter } from "../seasons/load-meter.ts";
import type { Partition } from "../seasons/partition.ts";
import type { Hold, Milestones, Season } from "../seasons/season.ts";
import { type Head, headOfItem, manifestItem, NO_HEAD } from "./season-log.ts";

const PLAYERS_PER_STEP = 512;
const INTS_PER_PART = 1 << 17;
export const PLACES_PER_PART = 1 << 16;
/** No player takes less, with their block and their places in the directory and the roster. */
const LEAST_PLAYER_BYTES = 48;

interface PartitionHeader {
  readonly head: StoredHead;
  readonly newestEventAt: number | null;
  /** The catalog revision up to which wide bans have been copied. */
  readonly sanctions: number;
  readonly players: number;
  /** Empty since layout 4, which keeps the values in parts. */
  readonly segments: readonly SegmentValue[];
}

export interface Header {
  readonly layout: number;
  readonly version: number;
  readonly committedAt: number;
  readonly life: Lifecycle;
  readonly milestones: Milestones;
  /** 0.1.0 wrote none. */
  readonly seating?: Seating;
  readonly head: StoredHead;
  readonly partitions: readonly PartitionHeader[];
  /** For each part, its partition and its digest (base64). */
  readonly parts: [partition: number, digest: string][];
  /** The parts after those: the traces of players' last events, from a player on. 0.1.0 wrote none. */
  readonly lastEvents?: [partition: number, digest: string, firstPlayer: number][];
  /** The last parts: for each player from one on, the number of the part that holds them. Only an erasure reads these. */
  readonly places?: [partition: number, digest: string, firstPlayer: number][];
}
type StoredHead = readonly [records: number, hash: string];

/** With `only`, it is a checkpoint of that partition alone, which must be one of several. */
export async function writeCheckpoint(store: Store, season: Season, only?: Partition): Promise<void> {
  const written = only ? [only] : season.partitions;
  const counts = new Map(written.map(({ number, index }) => [number, index.playerCount]));
  const hold = season.hold();
  const { stream, records: key } = only ?? season.main;
  const { records } = only ?? season;
  const header: Required<Header> = {
    layout: LAYOUT,
    version: hold.version.number,
    committedAt: hold.version.committedAt,
    life: season.entry.life,
    milestones: { ...season.milestones },
    seating: season.seating,
    head: manifestItem(season.main.head),
    partitions: season.partitions.map(({ head, newestEventAt, wideBans, number }) => ({
      head: manifestItem(head),
      newestEventAt,
      sanctions: wideBans,
      players: counts.get(number) ?? 0,
      segments: [],
    })),
    parts: [],
    lastEvents: [],
    places: [],
  };
  const places = header.partitions.map(({ players }) => new Uint32Array(players));
  const pause = season.pacer.start();
  const overtaken = (): boolean => season.milestones.erased !== header.milestones.erased;
  try {
    for await (const [partition, part] of packParts(hold, written, places)) {
      if (overtaken()) break;
      await store.checkpoints.putPart(stream, key, header.parts.length, part);
      header.parts.push([partition, sha256(part).toString("base64")]);
    }
    for (const [partition, first, part] of lastEventParts(hold, written, header)) {
      if (overtaken()) break;
      await store.checkpoints.putPart(stream, key, header.parts.length + header.lastEvents.length, part);
      header.lastEvents.push([partition, sha256(part).toString("base64"), first]);
      await pause();
    }
    for (const [partition, partOf] of places.entries()) {
      for (let first = 0; first < partOf.length && !overtaken(); first += PLACES_PER_PART) {
        const part = new Uint8Array(partOf.slice(first, first + PLACES_PER_PART).buffer);
        const number = header.parts.length + header.lastEvents.length + header.places.length;
        await store.checkpoints.putPart(stream, key, number, part);
        header.places.push([partition, sha256(part).toString("base64"), first]);
        await pause();
      }
    }
    if (!overtaken()) await store.checkpoints.seal(stream, key, packHeader(header));
    (only ?? season).checkpointed = overtaken() ? 0 : records;
  } finally {
    hold.release();
    // What was written holds the id of a player who has since been erased.
    if (overtaken()) await store.checkpoints.drop(stream);
  }
}

export function packHeader(header: Header): Uint8Array {
  const text = Buffer.from(JSON.stringify(header));
  return Buffer.concat([sha256(text), text]);
}

/** Undefined if it is damaged. */
export function unpackHeader(stored: Uint8Array): Header | undefined {
  const text = asBuffer(stored).subarray(HASH_BYTES);
  return sameHash(sha256(text), stored.subarray(0, HASH_BYTES)) ? JSON.parse(text.toString()) : undefined;
}

/** Notes in `places`, by partition and player, the number of the part that each goes into. */
async function* packParts(
  hold: Hold,
  partitions: readonly Partition[],
  places: Uint32Array[],
): AsyncGenerator<[partition: number, part: Uint8Array]> {
  let number = 0;
  const pause = hold.season.pacer.start();
  for (const partition of partitions) {
    hold.part(partition.number);
    for (const part of packPreface(partition.index.shape, hold.version.addresses[partition.number])) {
      yield [partition.number, part];
      number++;
      await pause();
      hold.part(partition.number);
    }
    const { layout } = partition.index.shape;
    const packer = new PlayerPacker(layout);
    let part = new Int32Array(INTS_PER_PART);
    let at = 0;
    for (const { players, records } of playersOf(hold, partition)) {
      const full: Uint8Array[] = [];
      layout.fetchDetails(players);
      const partOf = places[partition.number];
      // In a loop of its own, these cache misses overlap. The rest of a step's players are noted again if a part fills.
      const note = (from: number): void => {
        for (let i = from; i < players.length; i++) partOf[layout.number(players[i])] = number;
      };
      note(0);
      for (let i = 0; i < players.length; i++) {
        const player = players[i];
        let end = packer.pack(player, records, part, at);
        if (end < 0) {
          full.push(new Uint8Array(part.buffer, 0, at * 4));
          number++;
          note(i);
          part = new Int32Array(INTS_PER_PART);
          end = packer.pack(player, records, part, 0);
        }
        at = end;
      }
      for (const bytes of full) yield [partition.number, bytes];
      await pause();
    }
    if (at === 0) continue;
    yield [partition.number, new Uint8Array(part.buffer, 0, at * 4)];
    number++;
  }
}

function* lastEventParts(
  hold: Hold,
  partitions: readonly Partition[],
  header: Header,
): Generator<[partition: number, first: number, part: Uint8Array]> {
  for (const { number, lastEvents } of partitions) {
    const { players } = header.partitions[number];
    for (let first = 0; first < players; first += INTS_PER_PART / 2) {
      hold.part(number);
      yield [
        number,
        first,
        new Uint8Array(lastEvents.read(first, Math.min(INTS_PER_PART / 2, players - first)).buffer),
      ];
    }
  }
}

/** The listed players in order, then the rest. Each step is good until the next await. */
function* playersOf(hold: Hold, { index, number }: Partition): Generator<{ players: Handle[]; records: number }> {
  const { layout } = index.shape;
  const view = hold.part(number);
  const { total, playerCount, records } = view;
  for (let from = 0; from < total; from += PLAYERS_PER_STEP) {
    hold.part(number);
    yield { players: view.handles(from, PLAYERS_PER_STEP), records };
  }
  for (let from = 0, left = playerCount - total; left > 0; from += PLAYERS_PER_STEP) {
    hold.part(number);
    const all = Array.from({ length: Math.min(PLAYERS_PER_STEP, playerCount - from) }, (_, i) =>
      view.handleOf(from + i),
    );
    const players = all.filter((player) => !isListed(layout.flags(layout.cellAt(player, records))));
    left -= players.length;
    yield { players, records };
  }
}

/** The version of a stream's newest checkpoint; 0 if it has none that is sound. */
export async function checkpointedVersion(store: Store, stream: number): Promise<number> {
  const sealed = await store.checkpoints.newest(stream);
  return (sealed && unpackHeader(sealed.header)?.version) ?? 0;
}

/**
 * Fills an empty season from the newest checkpoint under a stream, if there is one at or before `upToVersion`. The stream
 * is the season's, or that of the one partition which it holds. After a `Damage` the season is part filled, and must be
 * thrown away.
 */
export async function readCheckpoint(
  store: Store,
  season: Season,
  stream: number,
  upToVersion: number,
  meter: LoadMeter,
): Promise<void> {
  const sealed = await store.checkpoints.newest(stream);
  if (!sealed) return;
  const header = unpackHeader(sealed.header);
  if (!header) throw new Damage("its header is damaged");
  const readable = header.partitions.every(({ segments }) => canUnpack(header.layout, segments.length));
  if (!readable || header.version > upToVersion) return;

  season.main.head = await confirmedHead(store, season.entry.stream, header.head);
  for (const partition of season.partitions) {
    const stored = header.partitions[partition.number];
    partition.head = partition.isHeld
      ? await confirmedHead(store, partition.stream, stored.head)
      : headOfItem(stored.head);
    partition.checkpointed = partition.records;
    partition.newestEventAt = stored.newestEventAt ?? NEVER;
    partition.wideBans = stored.sanctions;
  }
  season.entry = { ...season.entry, life: header.life };
  Object.assign(season.milestones, header.milestones);
  if (season.rules.league) season.seating = header.seating ?? NO_SEATING;

  await loadParts(season, header, meter, (number) => store.checkpoints.part(stream, sealed.records, number));
  season.publish(header.version, header.committedAt);
  season.checkpointed = season.records;
}

async function loadParts(
  season: Season,
  header: Header,
  meter: LoadMeter,
  readPart: (number: number) => Promise<Uint8Array | undefined>,
): Promise<void> {
  const pause = season.pacer.start();
  const damaged = (number: number): Damage => new Damage(`part ${number} is missing or damaged`);
  const intsOfPart = async (number: number, digest: string): Promise<Int32Array> => {
    const stored = await readPart(number);
    if (!stored || sha256(stored).toString("base64") !== digest) throw damaged(number);
    return intsOf(stored);
  };
  const held = season.held.map(({ number }) => ({ number, ...header.partitions[number] }));
  await meter.step(held.reduce((total, { players }) => total + players, 0) * LEAST_PLAYER_BYTES);
  const loaders = new Map(
    held.map(({ number, players, segments }) => [number, season.indexOf(number).loader(players, segments)]),
  );
  try {
    for (const loader of loaders.values()) for (const _ of loader.prepare()) await pause();
    for (const [number, [partition, digest]] of header.parts.entries()) {
      const loader = loaders.get(partition);
      if (!loader) continue;
      if (!loader.add(await intsOfPart(number, digest))) throw damaged(number);
      await meter.step();
      await pause();
    }
    for (const [i, [partition, digest, first]] of (header.lastEvents ?? []).entries()) {
      if (!loaders.has(partition)) continue;
      season.partitions[partition].lastEvents.write(first, await intsOfPart(header.parts.length + i, digest));
      await meter.step();
      await pause();
    }
  } finally {
    for (const loader of loaders.values()) loader.finish();
  }
  for (const loader of loaders.values()) for (const _ of loader.derive()) await pause();
}

/** The database's bytes need not be aligned. */
export function intsOf(bytes: Uint8Array): Int32Array {
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Int32Array(aligned.buffer, aligned.byteOffset, bytes.length >> 2);
}

/** The last row's hash is all that is needed of it, so damage to the rest of that row does not stop a season. */
async function confirmedHead(store: Store, stream: number, stored: StoredHead): Promise<Head> {
  const [row] = stored[0] === 0 ? [] : await store.ledger.rowsHolding(stream, [stored[0] - 1]);
  const head = row ? { records: stored[0], row: idOf(row) } : NO_HEAD;
  if (`${manifestItem(head)}` !== `${stored}`) throw new Damage("it belongs to another history than the ledger's");
  return head;
}
