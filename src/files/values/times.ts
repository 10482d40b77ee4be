import { parseTime } from "../../contract/time.ts";
import { BadValue, BrokenCell, type Cell, isBlank, quoted } from "../formats/table.ts";
import { TimeZone } from "./time-zone.ts";

export type DateOrder = "dmy" | "mdy";

export interface TimeOptions {
  readonly timezone?: string;
  readonly dateOrder?: DateOrder;
}

const EPOCH = /^(\d{9,10})(?:\.(\d+))?$|^(\d{9,10})(\d{3})(?:\d{3}){0,2}(?:\.0+)?$/;
const CLOCK =
  /(?:T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT|(?:UTC|GMT)?([+-])(\d\d):?([0-5]\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.]?)(\d\d)\2(\d\d)$|^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)/;
const MONTH_NAMED =
  /^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3,9})\.?|([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?),?[ -](\d{4})$/i;
const MONTHS = "january february march april may june july august september october november december".split(" ");

type Day = readonly [year: number, month: number, day: number];

/** Reads one column of times as milliseconds since 1970. */
export class TimeReader {
  readonly #zone: TimeZone | undefined;
  #order: DateOrder | undefined;

  constructor({ timezone, dateOrder }: TimeOptions) {
    this.#zone = timezone === undefined ? undefined : new TimeZone(timezone);
    this.#order = dateOrder;
  }

  /** Looks ahead for a date such as 25/12/2026, which settles what 01/02/2027 means. */
  learn(cells: () => readonly Cell[]): void {
    if (this.#order) return;
    for (const cell of cells()) {
      const date = typeof cell === "string" && YEAR_LAST.exec(cell.trim());
      if (!date || +date[1] > 12 === +date[3] > 12) continue;
      this.#order = +date[1] > 12 ? "dmy" : "mdy";
      return;
    }
  }

  read(cell: Cell): number {
    const standard = typeof cell === "string" ? parseTime(cell) : Number.NaN;
    if (!Number.isNaN(standard)) return standard;
    if (isBlank(cell)) throw new BadValue("the time is empty");
    if (cell instanceof BrokenCell) throw cell.fault("time");
    const time = this.#readSpelled(cell);
    if (!Number.isNaN(time)) return time;
    const advice = /^\d{5}(?:\.\d+)?$/.test(`${cell}`) ? "; format the spreadsheet's column as dates" : "";
    throw new BadValue(`time ${quoted(cell)} is not a date and time such as 2027-01-31 18:00:00${advice}`);
  }

  #readSpelled(cell: Cell): number {
    if (typeof cell !== "string" && typeof cell !== "number") return Number.NaN;
    const text = String(cell).normalize("NFKC").trim().replace(/\s+/g, " ");
    const epoch = EPOCH.exec(text);
    if (epoch) return Number(epoch[1] ?? epoch[3]) * 1000 + milliseconds(epoch[2] ?? epoch[4]);
    const clock = CLOCK.exec(text);
    const day = this.#readDay(text.slice(0, clock?.index));
    const clockTime = day ? startOf(day) + (clock ? sinceMidnight(clock) : 0) : Number.NaN;
    const [zone, sign, hours = 0, minutes = 0] = clock?.slice(6) ?? [];
    if (zone)
      return +hours > 23 ? Number.NaN : clockTime - (sign === "-" ? -60_000 : 60_000) * (+hours * 60 + +minutes);
    if (!this.#zone || Number.isNaN(clockTime)) return clockTime;
    const instant = this.#zone.instantOf(clockTime);
    if (instant === undefined) throw new BadValue(`the clocks in ${this.#zone.name} skipped ${quoted(cell)}`);
    return instant;
  }

  #readDay(text: string): Day | undefined {
    const iso = YEAR_FIRST.exec(text);
    if (iso) return [Number(iso[1] ?? iso[5]), Number(iso[3] ?? iso[6]), Number(iso[4] ?? iso[7])];
    const named = MONTH_NAMED.exec(text);
    if (named) {
      const month = MONTHS.findIndex((name) => name.startsWith((named[2] ?? named[3]).toLowerCase()));
      return [+named[5], month + 1, Number(named[1] ?? named[4])];
    }
    const [whole, first, separator, second, year] = YEAR_LAST.exec(text) ?? [];
    if (whole !== text) return undefined;
    // Those who put points in a date put the day first.
    const order = this.#order ?? (separator === "." || +first === +second || +first > 12 ? "dmy" : undefined);
    if (!order) {
      throw new Error(`${quoted(text)} could start with the day or the month; pass --date-order dmy or mdy`);
    }
    const fullYear = year.length === 4 ? +year : +year + (+year < 69 ? 2000 : 1900);
    return order === "dmy" ? [fullYear, +second, +first] : [fullYear, +first, +second];
  }
}

function startOf([year, month, day]: Day): number {
  const time = Date.UTC(year, month - 1, day);
  const isReal = year >= 1000 && month >= 1 && month <= 12 && day >= 1 && time < Date.UTC(year, month);
  return isReal ? time : Number.NaN;
}

function sinceMidnight([, hour, minute, second = "0", fraction, half]: RegExpExecArray): number {
  if (+hour > (half ? 12 : 23) || +minute > 59 || +second > 59) return Number.NaN;
  const hours = half ? (+hour % 12) + (half.toLowerCase() === "p" ? 12 : 0) : +hour;
  return ((hours * 60 + +minute) * 60 + +second) * 1000 + milliseconds(fraction);
}

function milliseconds(fraction = ""): number {
  return Number(fraction.slice(0, 3).padEnd(3, "0"));
}
