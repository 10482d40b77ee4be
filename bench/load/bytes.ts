const HEX = Buffer.from("0123456789abcdef");
const ZERO = 48;

/** A request being written. Nothing checks for room as it goes, so `start` is told the most that will be needed. */
export class Bytes {
  #buffer = Buffer.alloc(0);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  get written(): Buffer {
    if (this.#length > this.#buffer.length) throw new Error("a request outgrew the room that it asked for");
    return this.#buffer.subarray(0, this.#length);
  }

  start(room: number): this {
    if (this.#buffer.length < room) this.#buffer = Buffer.allocUnsafeSlow(room);
    this.#length = 0;
    return this;
  }

  ascii(text: string): this {
    const buffer = this.#buffer;
    const at = this.#length;
    for (let i = 0; i < text.length; i++) buffer[at + i] = text.charCodeAt(i);
    this.#length = at + text.length;
    return this;
  }

  /** Faster than `ascii` for long text that is encoded once. */
  copy(bytes: Uint8Array): this {
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
    return this;
  }

  /** The lowest digits of a 32-bit number. */
  hex(value: number, digits: number): this {
    const buffer = this.#buffer;
    const end = this.#length + digits;
    for (let i = 0; i < digits; i++) buffer[end - 1 - i] = HEX[(value >>> (4 * i)) & 15];
    this.#length = end;
    return this;
  }

  /** A whole number that is not negative, padded with zeros if a width is given. */
  decimal(value: number, width = digitsOf(value)): this {
    this.#length += width;
    return this.patch(this.#length, value, width);
  }

  /** Writes a number over the `width` bytes that end at `end`. */
  patch(end: number, value: number, width: number): this {
    let rest = value;
    for (let at = end - 1; at >= end - width; at--) {
      const next = Math.floor(rest / 10);
      this.#buffer[at] = ZERO + (rest - next * 10);
      rest = next;
    }
    return this;
  }
}

export function digitsOf(value: number): number {
  let digits = 1;
  for (let bound = 10; bound <= value; bound *= 10) digits++;
  return digits;
}
