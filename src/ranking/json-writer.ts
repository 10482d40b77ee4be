import { timeText } from "../rules/time.ts";

/** Fixed ASCII text, ready to be copied a word at a time. */
export interface Literal {
  readonly words: readonly number[];
  readonly length: number;
}

export function literal(text: string): Literal {
  const words = new Array<number>(Math.ceil(text.length / 4)).fill(0);
  for (let i = 0; i < text.length; i++) words[i >> 2] |= text.charCodeAt(i) << ((i & 3) * 8);
  return { words, length: text.length };
}

const DAY_MS = 86_400_000;
const [ZERO, QUOTE, BACKSLASH, MINUS, COLON, POINT, Z] = Buffer.from('0"\\-:.Z');
/** What any one call may write without checking for room again. */
const SLACK = 64;
const FIRST_BYTES = 1 << 18;

/** A direct-mapped cache of the date part: a season's times fall on few days. */
const cachedDays = new Float64Array(512).fill(Number.NaN);
const cachedDates: Literal[] = new Array(512).fill(literal(""));

/**
 * Builds the JSON text of long lists. Joining a dozen small strings for each entry cost more than finding its rank, and
 * `JSON.stringify` cannot print a score with more digits than a float has.
 */
export class JsonWriter {
  #bytes = Buffer.alloc(FIRST_BYTES);
  #view = new DataView(this.#bytes.buffer);
  #at = 0;

  clear(): this {
    this.#at = 0;
    return this;
  }

  toString(): string {
    return this.#bytes.toString("utf8", 0, this.#at);
  }

  put({ words, length }: Literal): this {
    this.#reserve(length);
    for (let i = 0; i < words.length; i++) this.#view.setInt32(this.#at + i * 4, words[i], true);
    this.#at += length;
    return this;
  }

  /** Text that is JSON already. */
  raw(text: string): this {
    this.#reserve(text.length * 3);
    if (text.length > 32 || !this.#copy(text, false)) this.#at += this.#bytes.write(text, this.#at);
    return this;
  }

  string(text: string): this {
    this.#reserve(text.length);
    this.#bytes[this.#at++] = QUOTE;
    if (this.#copy(text, true)) {
      this.#bytes[this.#at++] = QUOTE;
      return this;
    }
    this.#at--;
    return this.raw(JSON.stringify(text));
  }

  integer(value: number): this {
    if (Math.abs(value) >= 1e9) return this.raw(`${value}`);
    this.#reserve(0);
    if (value < 0) this.#bytes[this.#at++] = MINUS;
    const size = Math.abs(value) | 0;
    let count = 1;
    for (let bound = 10; bound <= size; bound *= 10) count++;
    this.#digits(size, count);
    return this;
  }

  /** As `timeText` writes it, without quotes. */
  time(time: number): this {
    const day = Math.floor(time / DAY_MS);
    if (cachedDays[day & 511] !== day) {
      cachedDays[day & 511] = day;
      cachedDates[day & 511] = literal(timeText(time).slice(0, -"00:00:00.000Z".length));
    }
    this.put(cachedDates[day & 511]);
    const sinceMidnight = (time - day * DAY_MS) | 0;
    const seconds = (sinceMidnight / 1000) | 0;
    this.#digits((seconds / 3600) | 0, 2, COLON);
    this.#digits(((seconds / 60) | 0) % 60, 2, COLON);
    this.#digits(seconds % 60, 2, POINT);
    this.#digits(sinceMidnight % 1000, 3, Z);
    return this;
  }

  #digits(value: number, count: number, then = 0): void {
    const bytes = this.#bytes;
    const start = this.#at;
    for (let at = start + count - 1, left = value; at >= start; at--) {
      const rest = (left / 10) | 0;
      bytes[at] = ZERO + left - rest * 10;
      left = rest;
    }
    bytes[start + count] = then;
    this.#at = start + count + (then === 0 ? 0 : 1);
  }

  /** Copies ASCII text, which inside a string must also need no escapes. Otherwise it writes nothing. */
  #copy(text: string, inString: boolean): boolean {
    const bytes = this.#bytes;
    const start = this.#at;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0x7f || (inString && (code < 0x20 || code === QUOTE || code === BACKSLASH))) return false;
      bytes[start + i] = code;
    }
    this.#at = start + text.length;
    return true;
  }

  #reserve(count: number): void {
    if (this.#at + count + SLACK <= this.#bytes.length) return;
    const bytes = Buffer.alloc((this.#at + count + SLACK) * 2);
    this.#bytes.copy(bytes, 0, 0, this.#at);
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
  }
}

/** Writing is synchronous, so a thread needs only one. */
export const json: JsonWriter = new JsonWriter();
