import { RECORDED_STATUSES } from "../../rules/scores/commands.ts";
import { type LedgerRecord, RECORD_KINDS, storedStandIn } from "../../rules/scores/record.ts";
import type { Score } from "../../rules/scores/score.ts";
import { flagsOf, NEVER, type Standing } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import type { LedgerRow, RowId } from "../store.ts";
import { fitsFirstFormat } from "./first-format.ts";
import {
  type CommitHeader,
  ENDS_COMMIT,
  EXTENDED,
  type FactTexts,
  FIRST_FORMAT,
  FORMAT,
  HAD_SCORE,
  HAS_AFTER,
  HAS_SCORE,
  HAS_TALLIES,
  HASH_BYTES,
  HEADER,
  HEADER_BYTES,
  hashText,
  type PersonalMore,
  RECORD,
  recordBytes,
  TRUE_SEGMENTS,
  WAS_BANNED,
} from "./row-format.ts";

/** Reading one record reads its whole row. */
export const RECORDS_PER_ROW = 256;
const NO_PARENT = "\0".repeat(HASH_BYTES);

export interface CommitContent extends CommitHeader, Pick<FactTexts, "opening" | "note"> {
  readonly first: number;
  /** A commit with none still takes one record number. */
  readonly records: readonly LedgerRecord[];
}

/** Also gives the last row's id, which is the next commit's parent. */
export function encodeCommit(
  rules: Rules,
  commit: CommitContent,
  parent: RowId | undefined,
): { rows: LedgerRow[]; last: RowId } {
  const { records } = commit;
  const rows: LedgerRow[] = [];
  let last = parent;
  for (let start = 0; start === 0 || start < records.length; start += RECORDS_PER_ROW) {
    const some = records.length > RECORDS_PER_ROW ? records.slice(start, start + RECORDS_PER_ROW) : records;
    last = addRow(rows, rules, commit, commit.first + start, some, last);
  }
  return { rows, last: last as RowId };
}

/**
 * A row's parts share one buffer, where what its hash covers lies together:
 *
 *     | parent's hash, then its own | digest | facts | personal |
 */
function addRow(
  rows: LedgerRow[],
  rules: Rules,
  commit: CommitContent,
  first: number,
  records: readonly LedgerRecord[],
  parent: RowId | undefined,
): RowId {
  const facts = new Facts(rules, commit, first, records);
  const text = personalText(records);
  const [factsAt, personalAt] = [2 * HASH_BYTES, 2 * HASH_BYTES + facts.length];
  const bytes = Buffer.allocUnsafe(personalAt + Buffer.byteLength(text));
  const { buffer, byteOffset } = bytes;
  const part = (start: number, end: number): Uint8Array => new Uint8Array(buffer, byteOffset + start, end - start);

  bytes.write(text, personalAt);
  const personal = part(personalAt, bytes.length);
  putHash(bytes, 0, parent?.hash ?? NO_PARENT);
  putHash(bytes, HASH_BYTES, hashText(personal));
  facts.write(bytes, factsAt);
  const hash = hashText(part(0, personalAt));
  putHash(bytes, 0, hash);
  rows.push({
    first,
    version: commit.version,
    committedAt: commit.committedAt,
    hash: part(0, HASH_BYTES),
    digest: part(HASH_BYTES, factsAt),
    facts: part(factsAt, personalAt),
    personal,
  });
  return { first, hash };
}

function putHash(bytes: Uint8Array, at: number, hash: string): void {
  for (let i = 0; i < HASH_BYTES; i++) bytes[at + i] = hash.charCodeAt(i);
}

/** The facts of one row, measured before they are written. */
class Facts {
  readonly length: number;
  readonly #rules: Rules;
  readonly #commit: CommitContent;
  readonly #first: number;
  readonly #records: readonly LedgerRecord[];
  readonly #endsCommit: boolean;
  readonly #extended: boolean;
  readonly #recordBytes: number;
  readonly #format: number;
  readonly #tallyBytes: number;
  readonly #writers = new Dictionary();
  /** For each membership of each record, the place of its value among the row's, plus one. */
  readonly #valuePlaces: number[] = [];
  readonly #texts: Uint8Array;

  constructor(rules: Rules, commit: CommitContent, first: number, records: readonly LedgerRecord[]) {
    this.#rules = rules;
    this.#commit = commit;
    this.#first = first;
    this.#records = records;
    this.#endsCommit = first + records.length === commit.first + commit.records.length;
    this.#extended = records.some(({ after }) => after && (after.scoreVersion >= 0 || after.setAt !== NEVER));
    this.#recordBytes = recordBytes(rules.columns.length, rules.segments.length, this.#extended);
    const values = new Dictionary();
    let tallyBytes = 0;
    for (const { writer, after } of records) {
      this.#writers.add(writer);
      if (after?.tally) tallyBytes += 8 * (1 + after.tally.length);
      for (let name = 0; name < rules.segments.length; name++) {
        const held = after?.memberships[name];
        this.#valuePlaces.push(held ? values.add(held.value) + 1 : 0);
      }
    }
    this.#tallyBytes = tallyBytes && tallyBytes + 4 * (1 + records.length);
    const texts = {
      writers: this.#writers.texts,
      values: values.texts,
      opening: this.#endsCommit ? commit.opening : undefined,
      note: this.#endsCommit ? commit.note : undefined,
    };
    this.#texts = encodeTexts(texts);
    this.#format = fitsFirstFormat(texts, records) ? FIRST_FORMAT : FORMAT;
    this.length = HEADER_BYTES + records.length * this.#recordBytes + this.#tallyBytes + this.#texts.length;
  }

  write(bytes: Uint8Array, start: number): void {
    const records = this.#records;
    const columns = this.#rules.columns.length;
    const segments = this.#rules.segments.length;
    const view = new DataView(bytes.buffer, bytes.byteOffset + start, this.length);
    view.setUint8(HEADER.format, this.#format);
    const flags = (this.#endsCommit ? ENDS_COMMIT : 0) | (this.#extended ? EXTENDED : 0);
    view.setUint8(HEADER.flags, flags | (this.#tallyBytes > 0 ? HAS_TALLIES : 0) | (segments > 0 ? TRUE_SEGMENTS : 0));
    view.setUint8(HEADER.columns, columns);
    view.setUint8(HEADER.segments, segments);
    view.setUint32(HEADER.count, records.length, true);
    const { stream, version, committedAt, newestEventAt, wideBans } = this.#commit;
    putFloats(view, HEADER.floats, 6, [stream, this.#first, version, committedAt, newestEventAt, wideBans]);
    for (let i = 0; i < records.length; i++) {
      const at = HEADER_BYTES + i * this.#recordBytes;
      view.setUint16(at + RECORD.writer, this.#writers.add(records[i].writer), true);
      const next = putRecord(view, at, records[i], columns);
      const { after } = records[i];
      let segmentAt = putStanding(view, next, after, columns, this.#extended);
      for (let name = 0; name < segments; name++, segmentAt += 16) {
        view.setFloat64(segmentAt, this.#valuePlaces[i * segments + name], true);
        view.setFloat64(segmentAt + 8, after?.memberships[name]?.namedAt ?? 0, true);
      }
    }
    if (this.#tallyBytes > 0) putTallies(view, HEADER_BYTES + records.length * this.#recordBytes, records);
    bytes.set(this.#texts, start + this.length - this.#texts.length);
  }
}

/** Most rows name one writer and nothing else, as the row before them did. */
let lastTexts: { writer: string; bytes: Buffer } | undefined;

function encodeTexts(texts: FactTexts): Uint8Array {
  const { writers, values, opening, note } = texts;
  const writer = writers?.length === 1 && !values && !opening && !note ? writers[0] : undefined;
  if (lastTexts && lastTexts.writer === writer) return lastTexts.bytes;
  const bytes = Buffer.from(JSON.stringify(texts));
  if (writer !== undefined) lastTexts = { writer, bytes };
  return bytes;
}

function putRecord(view: DataView, at: number, record: LedgerRecord, columns: number): number {
  const { after, before } = record;
  const flags =
    (after ? HAS_AFTER | flagsOf(after) : 0) |
    (record.score ? HAS_SCORE : 0) |
    (before.score ? HAD_SCORE : 0) |
    (before.banned ? WAS_BANNED : 0);
  view.setUint32(at + RECORD.player, record.player, true);
  view.setUint8(at + RECORD.kind, (RECORD_KINDS.indexOf(record.kind) << 4) | RECORDED_STATUSES.indexOf(record.status));
  view.setUint8(at + RECORD.flags, flags);
  view.setFloat64(at + RECORD.previous, record.previous, true);
  view.setFloat64(at + RECORD.fingerprint, record.fingerprint, true);
  view.setFloat64(at + RECORD.time, record.time, true);
  return putFloats(view, putFloats(view, at + RECORD.scores, columns, record.score), columns, before.score);
}

/** All of a standing but its segments. */
function putStanding(
  view: DataView,
  start: number,
  after: Standing | undefined,
  columns: number,
  extended: boolean,
): number {
  view.setFloat64(start, after ? after.reachedAt : 0, true);
  const at = putFloats(view, start + 8, columns, after?.score);
  return extended ? putFloats(view, at, 2, after && [after.scoreVersion, after.setAt]) : at;
}

function putTallies(view: DataView, start: number, records: readonly LedgerRecord[]): void {
  let at = start + 4 * (1 + records.length);
  for (const [i, { after }] of records.entries()) {
    view.setUint32(start + 4 * (1 + i), after?.tally ? at : 0, true);
    if (!after?.tally) continue;
    view.setFloat64(at, after.tally.length, true);
    at = putFloats(view, at + 8, after.tally.length, after.tally);
  }
  view.setUint32(start, at - start, true);
}

function putFloats(view: DataView, at: number, count: number, floats: Score | undefined): number {
  for (let i = 0; i < count; i++) view.setFloat64(at + i * 8, floats ? floats[i] : 0, true);
  return at + count * 8;
}

/** The JSON of a `Personal`. Extras that came as JSON are copied as they are. */
function personalText(records: readonly LedgerRecord[]): string {
  let text = `{"ids":${JSON.stringify(records.map((record) => record.id))}`;
  if (records.some((record) => record.newPlayerId !== undefined))
    text += `,"players":${JSON.stringify(records.map((record) => record.newPlayerId ?? 0))}`;
  if (records.some(hasMore)) text += `,"more":[${records.map(moreText).join()}]`;
  return `${text}}`;
}

function hasMore(record: LedgerRecord): boolean {
  return Boolean(record.extras || record.adjustment || record.erased || record.after?.metadata);
}

function moreText(record: LedgerRecord): string {
  if (!hasMore(record)) return "0";
  const { extras, extrasJson, adjustment, after, erased } = record;
  const standIn = storedStandIn(record);
  const metadata = !after || after.metadata === extras?.metadata ? undefined : (after.metadata ?? null);
  if (extras && extrasJson && !adjustment && !erased)
    return `{"extras":${extrasJson}${metadata === undefined ? "" : `,"metadata":${JSON.stringify(metadata)}`}}`;
  return JSON.stringify({ extras, adjustment, metadata, erased: erased || undefined, standIn } satisfies PersonalMore);
}

/** Texts that many records of a row repeat, each kept once. */
class Dictionary {
  texts: string[] | undefined;
  /** Made at the second text: most rows have one writer. */
  #places: Map<string, number> | undefined;

  add(text: string): number {
    this.texts ??= [text];
    if (this.texts[0] === text) return 0;
    this.#places ??= new Map();
    const known = this.#places.get(text);
    if (known === undefined) this.#places.set(text, this.texts.length);
    return known ?? this.texts.push(text) - 1;
  }
}
