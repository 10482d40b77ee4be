/**
 * The personal parts of a block's rows. UUIDs and long runs of digits are lifted out into integer columns, and a control
 * byte, which JSON never holds, marks where each stood. What is left is much the same in every row, and deflates well.
 *
 *     {"ids":["0b9c…e1"],"players":["76561198000000042"]}   →   {"ids":["␁"],"players":["␗"]}␀
 */
import { asBuffer } from "../ledger/row-format.ts";
import type { Column, Columns } from "./columns.ts";

const [END, UUID, CAPITAL_UUID, REPEAT] = [0, 1, 2, 3];
/** Marks the fewest digits that are lifted. Each further digit adds one. */
const DIGITS = 0x10;
const FEWEST_DIGITS = 10;
const LOW_DIGITS = 9;
const FIRST_TEXT_BYTE = 0x20;
const uuidOf = (digit: string): string => `${digit}{8}(?:-${digit}{4}){3}-${digit}{12}`;
const LIFTED = new RegExp(`(${uuidOf("[0-9a-f]")})|(${uuidOf("[0-9A-F]")})|\\d{${FEWEST_DIGITS},24}`, "g");
/** Where each four digits of a UUID start. With a column for each, the bits that its version fixes cost nothing. */
const QUADS = [0, 4, 9, 14, 19, 24, 28, 32];
const UUID_LENGTH = 36;
const [SMALL_HEX, CAPITAL_HEX] = [Buffer.from("0123456789abcdef"), Buffer.from("0123456789ABCDEF")];
const [DASH, ZERO] = Buffer.from("-0");

/** Each column is opened when it is first needed. */
class LiftedColumns {
  readonly #columns: Columns;
  readonly #digits: Column[][] = [];
  #quads: Column[] | undefined;
  #repeats: Column | undefined;

  constructor(columns: Columns) {
    this.#columns = columns;
  }

  get quads(): Column[] {
    this.#quads ??= QUADS.map(() => this.#columns.integers());
    return this.#quads;
  }

  /** How many lifted texts back a repeated one was first seen. */
  get repeats(): Column {
    this.#repeats ??= this.#columns.integers();
    return this.#repeats;
  }

  /** The high and the low digits of runs of one length. */
  digits(length: number): Column[] {
    this.#digits[length] ??= [this.#columns.integers(), this.#columns.integers()];
    return this.#digits[length];
  }
}

export function writePersonal(columns: Columns, parts: readonly Uint8Array[]): void {
  const [sizes, text, lifted] = [columns.integers(), columns.bytes(), new LiftedColumns(columns)];
  const seen = new Map<string, number>();
  const lift = (found: string, small?: string, capital?: string): number => {
    const earlier = seen.get(found);
    if (earlier !== undefined) {
      lifted.repeats.pass(seen.size - earlier);
      return REPEAT;
    }
    seen.set(found, seen.size);
    if (small || capital) {
      const { quads } = lifted;
      for (let i = 0; i < QUADS.length; i++) quads[i].pass(Number.parseInt(found.slice(QUADS[i], QUADS[i] + 4), 16));
      return small ? UUID : CAPITAL_UUID;
    }
    const [high, low] = lifted.digits(found.length);
    high.pass(Number(found.slice(0, -LOW_DIGITS)));
    low.pass(Number(found.slice(-LOW_DIGITS)));
    return DIGITS + found.length - FEWEST_DIGITS;
  };
  const whole = parts.map((part) => asBuffer(part).toString("latin1") + String.fromCharCode(END)).join("");
  const left = whole.replace(LIFTED, (found, small, capital) => String.fromCharCode(lift(found, small, capital)));
  sizes.pass(whole.length - parts.length);
  sizes.pass(left.length);
  text.passAll(Buffer.from(left, "latin1"));
}

export function readPersonal(columns: Columns, allocate: (bytes: number) => Uint8Array): Uint8Array[] {
  const [sizes, text, lifted] = [columns.integers(), columns.bytes(), new LiftedColumns(columns)];
  const [whole, left] = [allocate(sizes.pass(0)), allocate(sizes.pass(0))];
  text.passAll(left);
  const parts: Uint8Array[] = [];
  /** The start and the end of each lifted text. */
  const seen: number[] = [];
  for (let i = 0, at = 0, partStart = 0; i < left.length; i++) {
    const byte = left[i];
    if (byte >= FIRST_TEXT_BYTE) whole[at++] = byte;
    else if (byte === END) {
      parts.push(whole.subarray(partStart, at));
      partStart = at;
    } else if (byte === REPEAT) {
      const place = seen.length - 2 * lifted.repeats.pass(0);
      whole.copyWithin(at, seen[place], seen[place + 1]);
      at += seen[place + 1] - seen[place];
    } else {
      const start = at;
      if (byte >= DIGITS) at = putNumber(whole, at, byte - DIGITS + FEWEST_DIGITS, lifted);
      else at = putUuid(whole, at, byte === UUID ? SMALL_HEX : CAPITAL_HEX, lifted.quads);
      seen.push(start, at);
    }
  }
  return parts;
}

function putUuid(into: Uint8Array, start: number, hex: Uint8Array, quads: readonly Column[]): number {
  into[start + 8] = into[start + 13] = into[start + 18] = into[start + 23] = DASH;
  for (let i = 0; i < QUADS.length; i++) {
    const quad = quads[i].pass(0);
    const at = start + QUADS[i];
    into[at] = hex[quad >> 12];
    into[at + 1] = hex[(quad >> 8) & 15];
    into[at + 2] = hex[(quad >> 4) & 15];
    into[at + 3] = hex[quad & 15];
  }
  return start + UUID_LENGTH;
}

function putNumber(into: Uint8Array, start: number, length: number, lifted: LiftedColumns): number {
  const [high, low] = lifted.digits(length);
  const end = start + length;
  putDigits(into, start, end - LOW_DIGITS, high.pass(0));
  putDigits(into, end - LOW_DIGITS, end, low.pass(0));
  return end;
}

function putDigits(into: Uint8Array, start: number, end: number, value: number): void {
  for (let at = end - 1, rest = value; at >= start; at--) {
    const higher = Math.floor(rest / 10);
    into[at] = ZERO + rest - 10 * higher;
    rest = higher;
  }
}
