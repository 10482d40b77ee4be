/**
 * The facts of a block's rows (see row-format.ts), a field to a column. Most fields are one of a few guesses: a score
 * after is the score sent, the score before or their sum. A field keeps which guess was right, and a value only if none was.
 */
import { NO_RECORD } from "../../rules/scores/record.ts";
import { NEVER } from "../../rules/scores/standing.ts";
import { EXTENDED, HEADER, HEADER_BYTES, RECORD, recordBytes } from "../ledger/row-format.ts";
import { type ByteColumn, type Column, type Columns, INTEGER_BOUND } from "./columns.ts";

const [FIRST_GUESS, SECOND_GUESS, THIRD_GUESS, OFFSET, FLOAT] = [0, 1, 2, 3, 4];
const [STREAM, FIRST, VERSION, COMMITTED_AT, NEWEST_EVENT, WIDE_BANS] = [0, 1, 2, 3, 4, 5].map(
  (place) => HEADER.floats + 8 * place,
);
const float = new DataView(new ArrayBuffer(8));
const floatBytes = new Uint8Array(float.buffer);

/** A number that is one of three guesses, or a whole offset from a base, or else is kept as a float. */
export class Field {
  readonly #reading: boolean;
  readonly #choices: ByteColumn;
  readonly #offsets: Column;
  readonly #floats: ByteColumn;

  constructor(columns: Columns, floats: ByteColumn) {
    this.#reading = columns.reading;
    this.#choices = columns.bytes();
    this.#offsets = columns.integers();
    this.#floats = floats;
  }

  pass(value: number, base: number, first: number, second: number = first, third: number = first): number {
    switch (this.#choices.pass(this.#reading ? 0 : choiceOf(value, base, first, second, third))) {
      case FIRST_GUESS:
        return first;
      case SECOND_GUESS:
        return second;
      case THIRD_GUESS:
        return third;
      case OFFSET:
        return base + this.#offsets.pass(value - base);
      default:
        float.setFloat64(0, value, true);
        this.#floats.passAll(floatBytes);
        return float.getFloat64(0, true);
    }
  }

  /** Passes the float at this place. */
  at(view: DataView, at: number, base: number, first: number, second: number = first, third: number = first): number {
    const value = this.pass(view.getFloat64(at, true), base, first, second, third);
    view.setFloat64(at, value, true);
    return value;
  }
}

function choiceOf(value: number, base: number, first: number, second: number, third: number): number {
  if (Object.is(value, first)) return FIRST_GUESS;
  if (Object.is(value, second)) return SECOND_GUESS;
  if (Object.is(value, third)) return THIRD_GUESS;
  const offset = value - base;
  const fits = Number.isInteger(offset) && Math.abs(offset) < INTEGER_BOUND && Object.is(base + offset, value);
  return fits ? OFFSET : FLOAT;
}

type FieldName =
  | "count"
  | "version"
  | "committedAt"
  | "newestEventAt"
  | "wideBans"
  | "textBytes"
  | "previous"
  | "player"
  | "fingerprint"
  | "time"
  | "reachedAt";

/** Passes the facts of consecutive rows, and remembers what it needs of each to guess at the next. */
export class FactColumns {
  /** Of the row that was last passed. Before the first they are NaN, which keeps its values out of the offsets. */
  version = Number.NaN;
  committedAt = Number.NaN;
  /** The first record of the next row. */
  end: number;
  readonly #columns: Columns;
  readonly #stream: number;
  readonly #floats: ByteColumn;
  readonly #texts: ByteColumn;
  readonly #fields: Readonly<Record<FieldName, Field>>;
  /** For each byte of a header before its count, and of a record between its player and its first float. */
  readonly #headerBytes: ByteColumn[];
  readonly #recordBytes: ByteColumn[];
  /** For each column of a score: sent, before and after. */
  readonly #scores: Field[][] = [];
  /** For the score version and when it was set, then for each segment name's value and when it was named. */
  readonly #pairs: Field[][] = [];
  #newestEventAt = Number.NaN;
  #wideBans = 0;
  #newestPlayer = -1;
  #time = Number.NaN;
  #text = { at: 0, length: 0 };

  constructor(columns: Columns, stream: number, first: number) {
    this.#columns = columns;
    this.#stream = stream;
    this.end = first;
    this.#floats = columns.bytes();
    this.#texts = columns.bytes();
    this.#headerBytes = Array.from({ length: HEADER.count }, () => columns.bytes());
    this.#recordBytes = Array.from({ length: RECORD.previous - RECORD.kind }, () => columns.bytes());
    this.#fields = {
      count: this.field(),
      version: this.field(),
      committedAt: this.field(),
      newestEventAt: this.field(),
      wideBans: this.field(),
      textBytes: this.field(),
      previous: this.field(),
      player: this.field(),
      fingerprint: this.field(),
      time: this.field(),
      reachedAt: this.field(),
    };
  }

  field(): Field {
    return new Field(this.#columns, this.#floats);
  }

  /** Passes the facts that start at `start`, and gives where they end. Only a writer knows that beforehand. */
  passRow(bytes: Uint8Array, view: DataView, start: number, knownEnd: number): number {
    const fields = this.#fields;
    for (let i = 0; i < HEADER.count; i++) bytes[start + i] = this.#headerBytes[i].pass(bytes[start + i]);
    const count = fields.count.pass(view.getUint32(start + HEADER.count, true), 0, 1);
    view.setUint32(start + HEADER.count, count, true);
    view.setFloat64(start + STREAM, this.#stream, true);
    view.setFloat64(start + FIRST, this.end, true);
    this.version = fields.version.at(view, start + VERSION, this.version, this.version + 1, this.version);
    this.committedAt = fields.committedAt.at(view, start + COMMITTED_AT, this.committedAt, this.committedAt);
    this.#wideBans = fields.wideBans.at(view, start + WIDE_BANS, 0, this.#wideBans);

    const scores = bytes[start + HEADER.columns];
    const segments = bytes[start + HEADER.segments];
    const extended = (bytes[start + HEADER.flags] & EXTENDED) !== 0;
    const size = recordBytes(scores, segments, extended);
    const before = this.#newestEventAt;
    let newest = before;
    let at = start + HEADER_BYTES;
    for (let i = 0; i < count; i++, at += size) {
      this.#passRecord(bytes, view, at, this.end + i);
      this.#passStanding(view, at + RECORD.scores, scores, segments, extended);
      newest = Math.max(newest, this.#time);
    }
    this.#newestEventAt = fields.newestEventAt.at(view, start + NEWEST_EVENT, this.committedAt, newest, before);
    this.end += Math.max(1, count);
    return this.#passText(bytes, at, knownEnd - at);
  }

  #passRecord(bytes: Uint8Array, view: DataView, at: number, number: number): void {
    const fields = this.#fields;
    for (let i = 0, place = at + RECORD.kind; i < this.#recordBytes.length; i++, place++)
      bytes[place] = this.#recordBytes[i].pass(bytes[place]);
    const previous = fields.previous.at(view, at + RECORD.previous, number, NO_RECORD);
    const player = fields.player.pass(view.getUint32(at + RECORD.player, true), 0, this.#newestPlayer + 1);
    view.setUint32(at + RECORD.player, player, true);
    if (previous === NO_RECORD) this.#newestPlayer = player;
    fields.fingerprint.at(view, at + RECORD.fingerprint, 0, 0);
    this.#time = fields.time.at(view, at + RECORD.time, this.committedAt, this.#time);
  }

  #passStanding(view: DataView, start: number, scores: number, segments: number, extended: boolean): void {
    const time = this.#time;
    const reachedAt = this.#fields.reachedAt.at(view, start + 16 * scores, time, time, 0, NEVER);
    for (let i = 0, at = start; i < scores; i++, at += 8) {
      this.#scores[i] ??= [this.field(), this.field(), this.field()];
      const fields = this.#scores[i];
      const sent = fields[0].at(view, at, 0, 0);
      const before = fields[1].at(view, at + 8 * scores, 0, 0);
      fields[2].at(view, at + 16 * scores + 8, 0, sent, before, sent + before);
    }
    for (let i = extended ? 0 : 1, at = start + 24 * scores + 8; i <= segments; i++, at += 16) {
      this.#pairs[i] ??= [this.field(), this.field()];
      const fields = this.#pairs[i];
      fields[0].at(view, at, 0, i === 0 ? -1 : 1, 0);
      fields[1].at(view, at + 8, time, time, 0, i === 0 ? NEVER : reachedAt);
    }
  }

  /** The tallies and the JSON. A length of -1 says that they are those of the row before. */
  #passText(bytes: Uint8Array, at: number, knownLength: number): number {
    const last = this.#text;
    let repeats = !this.#columns.reading && knownLength === last.length;
    for (let i = 0; repeats && i < knownLength; i++) repeats = bytes[at + i] === bytes[last.at + i];
    const length = this.#fields.textBytes.pass(repeats ? -1 : knownLength, 0, -1);
    if (length < 0) bytes.copyWithin(at, last.at, last.at + last.length);
    else {
      this.#texts.passAll(bytes.subarray(at, at + length));
      this.#text = { at, length };
    }
    return at + this.#text.length;
  }
}
