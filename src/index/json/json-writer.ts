import { DAY_MS, timeText } from "../../rules/time.ts";

/** Fixed ASCII text, ready to be copied eight bytes at a time. No ASCII spells a NaN, so floats carry it unchanged. */
export interface Literal {
  readonly words: readonly number[];
  readonly length: number;
}

const WORD_BYTES = 8;
const spelling = new DataView(new ArrayBuffer(WORD_BYTES));

export function literal(text: string): Literal {
  const words: number[] = [];
  for (let from = 0; from < text.length; from += WORD_BYTES) {
    for (let i = 0; i < WORD_BYTES; i++) spelling.setUint8(i, from + i < text.length ? text.charCodeAt(from + i) : 0);
    words.push(spelling.getFloat64(0, true));
  }
  return { words, length: text.length };
}

const [QUOTE, BACKSLASH, MINUS, COLON, POINT, Z] = Buffer.from('"\\-:.Z');
/** What any one call may write without checking for room again. */
const SLACK = 64;
const FIRST_BYTES = 1 << 18;

/** The text of 000 to 999, each in the low three bytes of a word. */
const TRIPLES = Int32Array.from({ length: 1000 }, (_, n) => Buffer.from(`${n}`.padStart(3, "0")).readIntLE(0, 3));

/** A direct-mapped cache of the date part: a season's times fall on few days. */
const cachedDays = new Float64Array(512).fill(Number.NaN);
const cachedDates: Literal[] = new Array(512).fill(literal(""));

/**
 * Builds the JSON text of long lists. Joining a dozen small strings for each entry cost more than finding its rank, and
 * `JSON.stringify` cannot print a score with more digits than a float has. Most calls store whole words, and leave it
 * to the next to overwrite what they put past their end.
 */
export class JsonWriter {
  #bytes = Buffer.alloc(FIRST_BYTES);
  #view = new DataView(this.#bytes.buffer);
  #room = FIRST_BYTES - SLACK;
  #at = 0;
  /** What `shared` last wrote, and where its text is. */
  #shared: object | undefined;
  #sharedAt = 0;
  #sharedLength = 0;

  get length(): number {
    return this.#at;
  }

  clear(): this {
    this.#at = 0;
    this.#shared = undefined;
    return this;
  }

  /** A copy, which later writing leaves alone. */
  toBytes(): Buffer<ArrayBuffer> {
    const copy = Buffer.allocUnsafe(this.#at);
    this.#bytes.copy(copy, 0, 0, this.#at);
    return copy;
  }

  put({ words, length }: Literal): this {
    const at = this.#reserve(length);
    const view = this.#view;
    for (let i = 0; i < words.length; i++) view.setFloat64(at + i * WORD_BYTES, words[i], true);
    this.#at = at + length;
    return this;
  }

  /** Writes a value that never changes. If it was also the last one written this way, its text is copied. */
  shared<Value extends object>(value: Value, write: (out: JsonWriter, value: Value) => void): this {
    if (value !== this.#shared) {
      this.#sharedAt = this.#at;
      write(this, value);
      this.#sharedLength = this.#at - this.#sharedAt;
      this.#shared = value;
      return this;
    }
    const at = this.#reserve(this.#sharedLength);
    const view = this.#view;
    for (let i = 0; i < this.#sharedLength; i += 4)
      view.setInt32(at + i, view.getInt32(this.#sharedAt + i, true), true);
    this.#at = at + this.#sharedLength;
    return this;
  }

  /** Text that is JSON already. */
  raw(text: string): this {
    const at = this.#reserve(text.length * 3);
    const copied = text.length <= 32 && copyAscii(text, this.#bytes, at, false);
    this.#at = at + (copied ? text.length : this.#bytes.write(text, at));
    return this;
  }

  /** UTF-8 that is JSON already. */
  encoded(bytes: Uint8Array): this {
    const at = this.#reserve(bytes.length);
    this.#bytes.set(bytes, at);
    this.#at = at + bytes.length;
    return this;
  }

  string(text: string): this {
    const { length } = text;
    const at = this.#reserve(length);
    const bytes = this.#bytes;
    if (!copyAscii(text, bytes, at + 1, true)) return this.raw(JSON.stringify(text));
    bytes[at] = bytes[at + length + 1] = QUOTE;
    this.#at = at + length + 2;
    return this;
  }

  integer(value: number): this {
    if (Math.abs(value) >= 1e9) return this.raw(`${value}`);
    let at = this.#reserve(0);
    const view = this.#view;
    if (value < 0) view.setUint8(at++, MINUS);
    const size = Math.abs(value) | 0;
    const thousands = (size / 1000) | 0;
    const millions = (size / 1_000_000) | 0;
    const leading = millions || thousands || size;
    const zeros = leading < 10 ? 2 : leading < 100 ? 1 : 0;
    at = store(view, at, TRIPLES[leading] >> (zeros * 8), 3 - zeros);
    if (millions > 0) at = store(view, at, TRIPLES[thousands - millions * 1000], 3);
    if (thousands > 0) at = store(view, at, TRIPLES[size - thousands * 1000], 3);
    this.#at = at;
    return this;
  }

  /** As `timeText` writes it, without quotes. */
  time(time: number): this {
    const day = Math.floor(time / DAY_MS);
    if (cachedDays[day & 511] !== day) rememberDate(day);
    let at = this.put(cachedDates[day & 511]).#at;
    const view = this.#view;
    const sinceMidnight = (time - day * DAY_MS) | 0;
    const seconds = (sinceMidnight / 1000) | 0;
    const minutes = (seconds / 60) | 0;
    const hours = (minutes / 60) | 0;
    at = store(view, at, pairThen(hours, COLON), 3);
    at = store(view, at, pairThen(minutes - hours * 60, COLON), 3);
    at = store(view, at, pairThen(seconds - minutes * 60, POINT), 3);
    this.#at = store(view, at, TRIPLES[sinceMidnight - seconds * 1000] | (Z << 24), 4);
    return this;
  }

  /** Gives the place to write at. */
  #reserve(count: number): number {
    if (this.#at + count > this.#room) this.#grow(count);
    return this.#at;
  }

  #grow(count: number): void {
    this.#room = (this.#at + count) * 2;
    const bytes = Buffer.alloc(this.#room + SLACK);
    this.#bytes.copy(bytes, 0, 0, this.#at);
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
  }
}

/** Gives the place after the first `length` bytes of the word. */
function store(view: DataView, at: number, word: number, length: number): number {
  view.setInt32(at, word, true);
  return at + length;
}

/** Two digits and a mark. */
function pairThen(value: number, mark: number): number {
  return (TRIPLES[value] >> 8) | (mark << 16);
}

function rememberDate(day: number): void {
  cachedDays[day & 511] = day;
  cachedDates[day & 511] = literal(timeText(day * DAY_MS).slice(0, -"00:00:00.000Z".length));
}

/** False if the text is not ASCII, or needs an escape inside a string. */
function copyAscii(text: string, bytes: Uint8Array, at: number, inString: boolean): boolean {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code > 0x7f || (inString && (code < 0x20 || code === QUOTE || code === BACKSLASH))) return false;
    bytes[at + i] = code;
  }
  return true;
}

/** Writing is synchronous, so a thread needs only one. */
export const json: JsonWriter = new JsonWriter();
