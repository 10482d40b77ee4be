const SHAPE = /^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d{1,18})?(?:[Zz]|[+-]\d\d:\d\d)$/;
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_FROM_YEAR_1_TO_1970 = 719_162;
const ZERO = 48;

/**
 * An RFC 3339 time in milliseconds since 1970, or NaN. Finer digits are dropped. `Date.parse` will not do: it reads
 * 30 February as a day in March.
 */
export function parseTime(text: string): number {
  if (!SHAPE.test(text)) return Number.NaN;
  const days = daysSince1970(twoDigits(text, 0) * 100 + twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8));
  const utc = text.charCodeAt(text.length - 1) > ZERO + 9;
  const zoneAt = text.length - (utc ? 1 : 6);
  const offset = utc ? 0 : minutesAt(text, zoneAt + 1) * (text[zoneAt] === "-" ? -1 : 1);
  const seconds = twoDigits(text, 17);
  if (seconds > 59) return Number.NaN;
  let milliseconds = 0;
  for (let at = 20; at < 23; at++) milliseconds = milliseconds * 10 + (at < zoneAt ? text.charCodeAt(at) - ZERO : 0);
  return (days * 1440 + minutesAt(text, 11) - offset) * 60_000 + seconds * 1000 + milliseconds;
}

function twoDigits(text: string, at: number): number {
  return (text.charCodeAt(at) - ZERO) * 10 + text.charCodeAt(at + 1) - ZERO;
}

function minutesAt(text: string, at: number): number {
  const hours = twoDigits(text, at);
  const minutes = twoDigits(text, at + 3);
  return hours > 23 || minutes > 59 ? Number.NaN : hours * 60 + minutes;
}

function daysSince1970(year: number, month: number, day: number): number {
  if (year < 1 || month < 1 || month > 12 || day < 1) return Number.NaN;
  const leapDay = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  if (day > DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1] + (month === 2 ? leapDay : 0)) return Number.NaN;
  const past = year - 1;
  const beforeYear = past * 365 + (past >> 2) - ((past / 100) | 0) + ((past / 400) | 0);
  return beforeYear + DAYS_BEFORE_MONTH[month - 1] + (month > 2 ? leapDay : 0) + day - 1 - DAYS_FROM_YEAR_1_TO_1970;
}
