/**
 * A ledger row has two parts. The facts are numbers, and name players by number only:
 *
 *     header    | format, flags, columns, segment names, record count | stream | first record | version |
 *               | committed at | newest event | wide bans |
 *     a record  | player, kind and status, flags, writer | previous | fingerprint | time |
 *               | score sent | score before | reached at | score after |      a score is a float for each column
 *               | score version | set at |                                    only in an extended row
 *               | value | named at |                                          for each segment name
 *     tallies   | their length in bytes | where each record's starts, or 0 |    only in a row that has any
 *               | count | numbers |                                           for each tally
 *     then JSON | writers, segment values, the season's opening, a note |
 *
 * The personal part is JSON, and holds every text that is about a player. The row's hash covers its parent's hash, the
 * digest of the personal part, and the facts, so erasure can replace the personal part and leave the chain whole.
 *
 * Format 2 is laid out as format 1 is. A row has it only if it holds something that 0.1.0 would misread, which that
 * release then refuses. New kinds of adjustment and note, and new rules, are JSON and need no further format.
 */
import { hash } from "node:crypto";
import type { Adjustment, EventExtras } from "../../rules/scores/commands.ts";
import type { Note, Opening } from "../../rules/seasons/lifecycle.ts";
import type { LedgerRow, RowId } from "../store.ts";

export const FIRST_FORMAT = 1;
export const FORMAT = 2;
export const HASH_BYTES = 32;
export const HEADER_BYTES = 56;
/** Offsets in bytes. */
export const HEADER = { format: 0, flags: 1, columns: 2, segments: 3, count: 4, floats: 8 } as const;
export const ENDS_COMMIT = 1;
export const EXTENDED = 2;
export const HAS_TALLIES = 4;
/** On each row with segments, unless 0.1.0 wrote it. That release could misread a segment, and it ignores this flag. */
export const TRUE_SEGMENTS = 8;

export const RECORD = {
  player: 0,
  kind: 4,
  flags: 5,
  writer: 6,
  previous: 8,
  fingerprint: 16,
  time: 24,
  scores: 32,
} as const;
/** In a record's flags, above the four bits of its standing. */
export const HAS_AFTER = 0x10;
export const HAS_SCORE = 0x20;
export const HAD_SCORE = 0x40;
export const WAS_BANNED = 0x80;

export function recordBytes(columns: number, segments: number, extended: boolean): number {
  return RECORD.scores + 8 * (columns * 3 + 1 + (extended ? 2 : 0) + segments * 2);
}

/** What all the rows of a commit say alike. */
export interface CommitHeader {
  readonly stream: number;
  /** In a partition's stream, the lowest version of the season that can include the commit. */
  readonly version: number;
  readonly committedAt: number;
  /** The latest `completed_at` in the stream so far. */
  readonly newestEventAt: number;
  /** The catalog revision up to which wider bans have been copied into the stream. */
  readonly wideBans: number;
}

export interface FactTexts {
  readonly writers?: readonly string[];
  readonly values?: readonly string[];
  readonly opening?: Opening;
  readonly note?: Note;
}

export interface Personal {
  /** For each record: its event id or adjustment id. */
  readonly ids: string[];
  /** For each record: the player's id if this is their first, or else 0. */
  players?: (string | 0)[];
  more?: (PersonalMore | 0)[];
}

/** A personal part that lacks these bytes has no player's first record. */
export const HAS_ARRIVALS: Buffer = Buffer.from('"players":');

export interface PersonalMore {
  readonly extras?: EventExtras;
  readonly adjustment?: Adjustment;
  /** The standing's metadata, when it is not the event's own; null for none. */
  readonly metadata?: string | null;
  readonly erased?: true;
  /** Here and in `players`, a stand-in may lack its padding. The erasure's own rows then have format 2. */
  readonly standIn?: string;
}

export function sha256(bytes: Uint8Array): Buffer {
  return Buffer.from(hashText(bytes), "latin1");
}

/** A character for each byte. Asking for a Buffer gives each digest memory of its own, which costs more than a small row. */
export function hashText(bytes: Uint8Array): string {
  return hash("sha256", bytes, "binary");
}

export function chainHash(parent: Uint8Array | undefined, digest: Uint8Array, facts: Uint8Array): Buffer {
  return sha256(Buffer.concat([parent ?? Buffer.alloc(HASH_BYTES), digest, facts]));
}

export function idOf({ first, hash }: Pick<LedgerRow, "first" | "hash">): RowId {
  return { first, hash: asBuffer(hash).toString("latin1") };
}

export function bytesOfHash({ hash }: RowId): Buffer {
  return Buffer.from(hash, "latin1");
}

/** The first 48 bits of a row's hash. */
export function tagOf({ hash }: RowId): number {
  let tag = 0;
  for (let i = 0; i < 6; i++) tag = tag * 256 + hash.charCodeAt(i);
  return tag;
}

export function sameRow(a: RowId | undefined, b: RowId | undefined): boolean {
  return a?.first === b?.first && a?.hash === b?.hash;
}

export function sameHash(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
