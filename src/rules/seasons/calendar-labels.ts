import { DAY_MS } from "../time.ts";

/** How a repeating schedule names its periods. */
export interface Labels {
  labelOf(startsAt: number): string;
  /** A time inside the period, if there is one with this label. Any other text gives NaN or some other time. */
  timeIn(label: string): number;
}

const WEEK = 7 * DAY_MS;

/** By the start in UTC: `20270131T1800Z`. */
export const START_LABELS: Labels = {
  labelOf: (startsAt) => `${new Date(startsAt).toISOString().slice(0, -8).replace(/[-:]/g, "")}Z`,
  // The end of the minute, since zones were once a number of seconds off UTC.
  timeIn: (label) => Date.parse(label.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:59Z")),
};

/** By the local date of the start: `2027-01-31`, `2027-W01` or `2027-01`. */
export function dateLabels(every: "day" | "week" | "month", timezone: string): Labels {
  const offsetAt = offsetsOf(timezone);
  const { write, read } = DATE_FORMS[every];
  return {
    labelOf: (startsAt) => write(startsAt + offsetAt(startsAt)),
    timeIn(label: string): number {
      const noon = read(label) + DAY_MS / 2;
      return Number.isNaN(noon) ? noon : noon - offsetAt(noon - offsetAt(noon));
    },
  };
}

/** These work on wall-clock times, held as if they were UTC. `read` gives a midnight in the period. */
const DATE_FORMS = {
  day: { write: dateText, read: midnightOf },
  week: { write: isoWeekText, read: dayInIsoWeek },
  month: {
    write: (wallTime: number): string => dateText(wallTime).slice(0, -3),
    read: (label: string): number => midnightOf(`${label}-15`),
  },
};

function dateText(wallTime: number): string {
  return new Date(wallTime).toISOString().slice(0, -14);
}

function midnightOf(date: string): number {
  return /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) : Number.NaN;
}

/** An ISO week belongs to the year of its Thursday. 1970 began on a Thursday. */
function isoWeekText(wallTime: number): string {
  const thursday = Math.floor((wallTime + 3 * DAY_MS) / WEEK) * WEEK;
  const year = dateText(thursday).slice(0, -6);
  const week = Math.floor((thursday - Date.parse(`${year}-01-01`)) / WEEK) + 1;
  return `${year}-W${`${week}`.padStart(2, "0")}`;
}

/** The 4th of January is always in week 1. */
function dayInIsoWeek(label: string): number {
  const [, year, week] = /^(\d{4})-W(\d\d)$/.exec(label) ?? [];
  return midnightOf(`${year}-01-04`) + (Number(week) - 1) * WEEK;
}

/** Gives the milliseconds by which the zone's clocks are ahead of UTC at a time. */
function offsetsOf(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (time) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(time)) ?? [];
    return (sign === "-" ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  };
}
