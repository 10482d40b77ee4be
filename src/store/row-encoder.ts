import { RECORDED_STATUSES } from "../rules/commands.ts";
import { type LedgerRecord, RECORD_KINDS } from "../rules/record.ts";
import type { Score } from "../rules/score.ts";
import type { Rules } from "../rules/settings.ts";
import { flagsOf, NEVER, type Standing } from "../rules/standing.ts";
import {
  type CommitHeader,
  chainHash,
  ENDS_COMMIT,
  EXTENDED,
  type FactTexts,
  FORMAT,
  HAD_SCORE,
  HAS_AFTER,
  HAS_SCORE,
  HEADER,
  HEADER_BYTES,
  type Personal,
  type PersonalMore,
  RECORD,
  recordBytes,
  sha256,
  WAS_BANNED,
} from "./row-format.ts";
import type { LedgerRow } from "./store.ts";

/** Reading one record reads its whole row. */
export const RECORDS_A_ROW = 256;

export interface CommitContent extends CommitHeader, Pick<FactTexts, "opening" | "note"> {
  readonly first: number;
  /** A commit with none still takes one record number. */
  readonly records: readonly LedgerRecord[];
}

export function encodeCommit(rules: Rules, commit: CommitContent, parentHash: Uint8Array | undefined): LedgerRow[] {
  const rows: LedgerRow[] = [];
  const { version, committedAt } = commit;
  for (let start = 0; start === 0 || start < commit.records.length; start += RECORDS_A_ROW) {
    const records = commit.records.slice(start, start + RECORDS_A_ROW);
    const last = start + RECORDS_A_ROW >= commit.records.length;
    const first = commit.first + start;
    const facts = encodeFacts(rules, commit, first, records, last);
    const personal = encodePersonal(records);
    const digest = sha256(personal);
    const hash = chainHash(start === 0 ? parentHash : rows[rows.length - 1].hash, digest, facts);
    rows.push({ first, version, committedAt, hash, digest, facts, personal });
  }
  return rows;
}

function encodeFacts(
  rules: Rules,
  commit: CommitContent,
  first: number,
  records: readonly LedgerRecord[],
  endsCommit: boolean,
): Buffer {
  const columns = rules.columns.length;
  const segments = rules.segments.length;
  const extended = records.some(({ after }) => after && (after.scoreVersion >= 0 || after.setAt !== NEVER));
  const size = recordBytes(columns, segments, extended);
  const writers = new Dictionary();
  const values = new Dictionary();
  for (const { writer, after } of records) {
    writers.add(writer);
    if (segments > 0 && after) for (const held of after.memberships) if (held) values.add(held.value);
  }
  const texts: FactTexts = {
    writers: writers.texts,
    values: values.texts,
    opening: endsCommit ? commit.opening : undefined,
    note: endsCommit ? commit.note : undefined,
  };
  const json = JSON.stringify(texts);
  const textsAt = HEADER_BYTES + records.length * size;
  const facts = Buffer.allocUnsafe(textsAt + Buffer.byteLength(json));
  facts.write(json, textsAt);

  const view = new DataView(facts.buffer, facts.byteOffset, facts.length);
  view.setUint8(HEADER.format, FORMAT);
  view.setUint8(HEADER.flags, (endsCommit ? ENDS_COMMIT : 0) | (extended ? EXTENDED : 0));
  view.setUint8(HEADER.columns, columns);
  view.setUint8(HEADER.segments, segments);
  view.setUint32(HEADER.count, records.length, true);
  const { stream, version, committedAt, newestEventAt, sanctions } = commit;
  putFloats(view, HEADER.floats, 6, [stream, first, version, committedAt, newestEventAt, sanctions]);
  for (let i = 0; i < records.length; i++) {
    const at = HEADER_BYTES + i * size;
    view.setUint16(at + RECORD.writer, writers.add(records[i].writer), true);
    const next = putRecord(view, at, records[i], columns);
    putStanding(view, next, records[i].after, columns, segments, extended, values);
  }
  return facts;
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

function putStanding(
  view: DataView,
  start: number,
  after: Standing | undefined,
  columns: number,
  segments: number,
  extended: boolean,
  values: Dictionary,
): void {
  view.setFloat64(start, after ? after.reachedAt : 0, true);
  let at = putFloats(view, start + 8, columns, after?.score);
  if (extended) at = putFloats(view, at, 2, after && [after.scoreVersion, after.setAt]);
  for (let name = 0; name < segments; name++) {
    const held = after?.memberships[name];
    at = putFloats(view, at, 2, held && [values.add(held.value) + 1, held.namedAt]);
  }
}

function putFloats(view: DataView, at: number, count: number, floats: Score | undefined): number {
  for (let i = 0; i < count; i++) view.setFloat64(at + i * 8, floats ? floats[i] : 0, true);
  return at + count * 8;
}

function encodePersonal(records: readonly LedgerRecord[]): Buffer {
  const personal: Personal = { ids: records.map((record) => record.id) };
  if (records.some((record) => record.newPlayerId !== undefined)) {
    personal.players = records.map((record) => record.newPlayerId ?? 0);
  }
  if (records.some(hasMore)) personal.more = records.map((record) => (hasMore(record) ? moreOf(record) : 0));
  return Buffer.from(JSON.stringify(personal));
}

function hasMore(record: LedgerRecord): boolean {
  return Boolean(record.extras || record.adjustment || record.erased || record.after?.metadata);
}

function moreOf({ extras, adjustment, after, erased, standIn }: LedgerRecord): PersonalMore {
  const metadata = !after || after.metadata === extras?.metadata ? undefined : (after.metadata ?? null);
  return { extras, adjustment, metadata, erased: erased || undefined, standIn };
}

/** Texts that many records of a row repeat, each kept once. */
class Dictionary {
  texts: string[] | undefined;
  #last = 0;

  add(text: string): number {
    this.texts ??= [text];
    if (this.texts[this.#last] === text) return this.#last;
    const index = this.texts.indexOf(text);
    this.#last = index < 0 ? this.texts.push(text) - 1 : index;
    return this.#last;
  }
}
