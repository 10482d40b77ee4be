/** A table's header, which ties it to the ledger by the hashes of the heads, and the checksum on it and on each block. */
import { createHash } from "node:crypto";
import type { KeyedBlock } from "../../index/table/block-list.ts";
import type { TableContents } from "../../index/table/table-layout.ts";
import type { Seating } from "../../rules/leagues/seats.ts";
import type { Lifecycle } from "../../rules/seasons/lifecycle.ts";
import type { Head } from "../ledger/season-log.ts";

const CHECKSUM_BYTES = 8;
/** In the place of a block's key. */
const HEADER_KEY = -1;

export interface PartitionState {
  readonly head: Head;
  /** Null before the first event. */
  readonly newestEventAt: number | null;
  readonly wideBans: number;
}

export interface TablePlayer {
  /** Their number in the whole season, and then in their partition. */
  readonly number: number;
  readonly partition: number;
  readonly player: number;
  /** The stand-in, if they are erased. */
  readonly id: string;
  readonly erased: boolean;
  /** Their last record. */
  readonly last: number;
}

export interface TableHeader {
  readonly format: number;
  readonly contents: TableContents;
  readonly version: number;
  readonly committedAt: number;
  readonly life: Lifecycle;
  readonly seating: Seating;
  /** As a loaded season's. */
  readonly milestones: {
    readonly changed: number;
    readonly adjusted: number;
    readonly erased: number;
    readonly paused: number;
  };
  readonly head: Head;
  readonly partitions: readonly PartitionState[];
  /** The players whose first record came after the blocks were written. None of them is listed. */
  readonly latecomers: readonly TablePlayer[];
  /** The numbers of the players whom the last edit erased. The records that say so come after the heads. */
  readonly erasing: readonly number[];
}

export function packHeader(build: number, header: TableHeader): Uint8Array {
  return withChecksum(build, [HEADER_KEY, Buffer.from(JSON.stringify(header))])[1];
}

/** Undefined if it is damaged. */
export function unpackHeader(build: number, stored: Uint8Array): TableHeader | undefined {
  const bytes = checked(build, HEADER_KEY, stored);
  return bytes && (JSON.parse(Buffer.from(bytes).toString()) as TableHeader);
}

export function withChecksum(build: number, [key, bytes]: KeyedBlock): KeyedBlock {
  return [key, Buffer.concat([checksum(build, key, bytes), bytes])];
}

/** The bytes under a checksum, in a buffer of their own that can be sent or kept alone. Undefined if they are damaged. */
export function checked(build: number, key: number, stored: Uint8Array | undefined): Uint8Array | undefined {
  if (!stored) return undefined;
  const bytes = new Uint8Array(stored.subarray(CHECKSUM_BYTES));
  return checksum(build, key, bytes).equals(stored.subarray(0, CHECKSUM_BYTES)) ? bytes : undefined;
}

/** It covers the build and the key, so that a sound block in the wrong place is noticed too. */
function checksum(build: number, key: number, bytes: Uint8Array): Buffer {
  return createHash("sha256").update(`${build} ${key} `).update(bytes).digest().subarray(0, CHECKSUM_BYTES);
}
