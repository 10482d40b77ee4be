/**
 * Takes erased players out of a checkpoint, so that a large season keeps it. Rewriting their rows has voided it. The parts
 * that hold them are then changed to what a replay of the rewritten rows would give, and the new header brings it back.
 */
import { LAYOUT, PlayerLayout } from "../../index/players/player-layout.ts";
import { PlayerPacker } from "../../index/players/player-packer.ts";
import { prefaceWithout } from "../../index/preface.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { sha256 } from "../../store/ledger/row-format.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { type Header, intsOf, PLACES_PER_PART, packHeader, unpackHeader } from "./checkpoint.ts";

const HEADER = -1;

export interface CheckpointId {
  /** Its key in the store. */
  readonly records: number;
  /** Of its header (base64). */
  readonly digest: string;
  /** How many records of all partitions it covers. */
  readonly covers: number;
}

interface Renamed {
  readonly partition: number;
  readonly player: number;
  readonly standIn: string;
}

/** Undefined if the season has none that can be changed. */
export async function newestCheckpoint({ checkpoints }: Store, stream: number): Promise<CheckpointId | undefined> {
  const sealed = await checkpoints.newest(stream);
  const header = sealed && unpackHeader(sealed.header);
  if (!sealed || header?.layout !== LAYOUT || !header.places) return undefined;
  const covers = header.partitions.reduce((total, { head }) => total + head[0], 0);
  return { records: sealed.records, digest: digestOf(sealed.header), covers };
}

/** False if it is gone or is not as it was. It then stays voided, and the scrub deletes it. */
export async function eraseFromCheckpoint(
  { store: { checkpoints }, home, pacer }: Context,
  { stream, rules }: SeasonEntry,
  { records, digest }: CheckpointId,
  renamed: readonly Renamed[],
): Promise<boolean> {
  const read = async (part: number, expected: string): Promise<Uint8Array | undefined> => {
    const bytes = await checkpoints.voidedPart(stream, records, part);
    return bytes && digestOf(bytes) === expected ? bytes : undefined;
  };
  const stored = await read(HEADER, digest);
  if (!stored) return false;
  const header = unpackHeader(stored) as Required<Header>;
  const wanted = await partsHolding(header, renamed, read);
  if (!wanted) return false;

  const standIns = header.partitions.map(() => new Map<number, string>());
  for (const { partition, player, standIn } of renamed) standIns[partition].set(player, standIn);
  const packer = new PlayerPacker(new PlayerLayout(home.pool.slabs, rules));
  const pause = pacer.start();
  for (const number of wanted) {
    const [partition, expected] = header.parts[number];
    const before = await read(number, expected);
    if (!before) return false;
    const ints = intsOf(before);
    const after =
      prefaceWithout(ints, header.partitions[partition].players, standIns[partition]) ??
      packer.erase(ints, standIns[partition]);
    header.parts[number] = [partition, digestOf(after)];
    if (header.parts[number][1] !== expected) await checkpoints.replaceVoidedPart(stream, records, number, after);
    await pause();
  }
  return checkpoints.revive(stream, records, packHeader(header));
}

/** The parts with these players, and the first part of each one's partition, which may hold a sample of ids. */
async function partsHolding(
  { parts, lastEvents, places, partitions }: Required<Header>,
  renamed: readonly Renamed[],
  read: (part: number, digest: string) => Promise<Uint8Array | undefined>,
): Promise<Set<number> | undefined> {
  const wanted = new Set<number>();
  for (const [i, [partition, digest, first]] of places.entries()) {
    const end = Math.min(first + PLACES_PER_PART, partitions[partition].players);
    const here = renamed.filter((one) => one.partition === partition && one.player >= first && one.player < end);
    if (here.length === 0) continue;
    const bytes = await read(parts.length + lastEvents.length + i, digest);
    if (!bytes) return undefined;
    const partOf = new Uint32Array(new Uint8Array(bytes).buffer);
    for (const { player } of here) wanted.add(partOf[player - first]);
    wanted.add(parts.findIndex(([own]) => own === partition));
  }
  return wanted;
}

function digestOf(bytes: Uint8Array): string {
  return sha256(bytes).toString("base64");
}
