/** A float holds every decimal of up to 15 digits, which with its point is this many characters. */
const SAFE_LENGTH = 16;

/** A score such as 9007199.254740991, which no float holds. It counts as the nearest float, and prints as it was sent. */
class ExactNumber extends Number {
  readonly #digits: string;

  constructor(digits: string) {
    super(digits);
    this.#digits = digits;
  }

  override toString(): string {
    return this.#digits;
  }
}

/** A reviver for `JSON.parse`. */
export function keepDigits(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  const rounded = typeof value === "number" && source.length > SAFE_LENGTH && source !== `${value}`;
  return rounded ? new ExactNumber(source) : value;
}
