export const DAY_MS = 86_400_000;

/** Turns the time on a zone's clocks into an instant. Clock times are counted as if they were UTC. */
export class TimeZone {
  readonly name: string;
  readonly #format: Intl.DateTimeFormat;
  readonly #offsetByDay = new Map<number, number>();

  constructor(name: string) {
    this.name = name;
    try {
      this.#format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
    } catch {
      throw new Error(`${JSON.stringify(name)} is not a time zone; use a name such as Europe/Berlin`);
    }
  }

  /** The first time that the clocks showed this, or `undefined` if they skipped it. */
  instantOf(clockTime: number): number | undefined {
    const day = Math.floor(clockTime / DAY_MS);
    const [before, after] = [this.#offsetOnDay(day - 1), this.#offsetOnDay(day + 2)];
    if (before === after) return clockTime - before;
    return [clockTime - before, clockTime - after].find((instant) => instant + this.#offsetAt(instant) === clockTime);
  }

  #offsetOnDay(day: number): number {
    const offset = this.#offsetByDay.get(day) ?? this.#offsetAt(day * DAY_MS);
    this.#offsetByDay.set(day, offset);
    return offset;
  }

  #offsetAt(instant: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(instant)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (+hours * 3600 + +minutes * 60 + +seconds);
  }
}
