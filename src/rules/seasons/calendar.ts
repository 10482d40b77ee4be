import { Cron } from "croner";
import type { Schedule } from "../settings.ts";
import { dateLabels, type Labels, START_LABELS } from "./calendar-labels.ts";

export interface Period {
  readonly label: string;
  readonly startsAt: number;
  /** The first moment that is not in it. */
  readonly endsAt: number;
}

/** The period that holds the time. There is none between explicit windows. */
export function periodAt(schedule: Schedule, time: number): Period | undefined {
  return calendarOf(schedule).at(time);
}

/** The first period that starts later than the time. */
export function periodAfter(schedule: Schedule, time: number): Period | undefined {
  return calendarOf(schedule).after(time);
}

export function periodOfLabel(schedule: Schedule, label: string): Period | undefined {
  return calendarOf(schedule).labelled(label);
}

/** Why the schedule cannot be used. The other functions here take only schedules that have no problem. */
export function scheduleProblem(schedule: Schedule): string | undefined {
  if (!("cron" in schedule)) return undefined;
  try {
    calendarOf(schedule);
    return undefined;
  } catch (error) {
    const cause = (error as Error).message.replace(/^Cron\w+: /, "");
    return `The cron expression ${JSON.stringify(schedule.cron)} cannot be used: ${cause}`;
  }
}

interface Calendar {
  at(time: number): Period | undefined;
  after(time: number): Period | undefined;
  labelled(label: string): Period | undefined;
}

const PATTERNS = { day: "0 0 * * *", week: "0 0 * * MON", month: "0 0 1 * *" };
const MOST_CALENDARS = 1024;
const MOST_PERIODS = 1024;

/** Finding a boundary costs some 100 µs, so boards with equal schedules share what has been found. */
const repeating = new Map<string, Calendar>();
const explicit = new WeakMap<object, Calendar>();

function calendarOf(schedule: Schedule): Calendar {
  if ("windows" in schedule) {
    const calendar = explicit.get(schedule.windows) ?? new Windows(schedule.windows);
    explicit.set(schedule.windows, calendar);
    return calendar;
  }
  const { timezone } = schedule;
  const key = "cron" in schedule ? `${timezone} ${schedule.cron}` : `${timezone},${schedule.every}`;
  let calendar = repeating.get(key);
  if (!calendar) {
    calendar =
      "cron" in schedule
        ? new Repeating(parseCron(schedule.cron, timezone), START_LABELS)
        : new Repeating(parseCron(PATTERNS[schedule.every], timezone), dateLabels(schedule.every, timezone));
    if (repeating.size === MOST_CALENDARS) repeating.clear();
    repeating.set(key, calendar);
  }
  return calendar;
}

/** A time of day that the clocks skip falls at the end of the gap, and one that they repeat counts the first time. */
function parseCron(pattern: string, timezone: string): Cron {
  if (pattern.includes(":")) throw new Error("it must be five fields, from the minute to the day of the week");
  const cron = new Cron(pattern, { timezone, mode: "5-or-6-parts", fixedTimeRule: "no-wildcard" });
  const [first, second] = cron.nextRuns(2, new Date(Date.UTC(2000, 0)));
  if (!second) throw new Error("it never fires");
  if (first.getUTCSeconds() !== 0 || second.getUTCSeconds() !== 0) {
    throw new Error("it must fire on the minute, and at most once a minute");
  }
  return cron;
}

class Repeating implements Calendar {
  readonly #cron: Cron;
  readonly #labels: Labels;
  readonly #known: Period[] = [];
  readonly #byLabel = new Map<string, Period>();

  constructor(cron: Cron, labels: Labels) {
    this.#cron = cron;
    this.#labels = labels;
  }

  at(time: number): Period | undefined {
    return holding(this.#known, time) ?? this.#find(time);
  }

  after(time: number): Period | undefined {
    const current = this.at(time);
    return current && this.at(current.endsAt);
  }

  labelled(label: string): Period | undefined {
    const period = this.#byLabel.get(label) ?? this.at(this.#labels.timeIn(label));
    return period?.label === label ? period : undefined;
  }

  #find(time: number): Period | undefined {
    if (!(time >= EARLIEST && time < LATEST)) return undefined;
    const end = this.#cron.nextRun(new Date(time));
    const start = end && this.#cron.previousRuns(1, end)[0];
    if (!end || !start) return undefined;
    const period = { label: this.#labels.labelOf(+start), startsAt: +start, endsAt: +end };
    if (this.#known.length === MOST_PERIODS) {
      this.#known.length = 0;
      this.#byLabel.clear();
    }
    this.#known.splice(countStarted(this.#known, time), 0, period);
    this.#byLabel.set(period.label, period);
    return period;
  }
}

/** The years for which the cron library finds boundaries. */
const EARLIEST = Date.UTC(1000, 0);
const LATEST = Date.UTC(9999, 0);

class Windows implements Calendar {
  readonly #periods: readonly Period[];

  constructor(windows: Extract<Schedule, { windows: unknown }>["windows"]) {
    this.#periods = windows
      .map(({ label, starts_at, ends_at }) => ({ label, startsAt: Date.parse(starts_at), endsAt: Date.parse(ends_at) }))
      .sort((a, b) => a.startsAt - b.startsAt);
  }

  at(time: number): Period | undefined {
    return holding(this.#periods, time);
  }

  after(time: number): Period | undefined {
    return this.#periods.at(countStarted(this.#periods, time));
  }

  labelled(label: string): Period | undefined {
    return this.#periods.find((period) => period.label === label);
  }
}

function holding(ordered: readonly Period[], time: number): Period | undefined {
  const count = countStarted(ordered, time);
  return count > 0 && time < ordered[count - 1].endsAt ? ordered[count - 1] : undefined;
}

function countStarted(ordered: readonly Period[], time: number): number {
  let low = 0;
  let high = ordered.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ordered[middle].startsAt <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}
