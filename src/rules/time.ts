const DAY = 86_400_000;
const padded = (count: number, width: number, after: string): string[] =>
  Array.from({ length: count }, (_, value) => `${value}`.padStart(width, "0") + after);
const WITH_COLON = padded(60, 2, ":");
const WITH_POINT = padded(60, 2, ".");
const MILLISECONDS = padded(1000, 3, "Z");

/** A direct-mapped cache: a season's times fall on few days. */
const cachedDays = new Float64Array(512).fill(Number.NaN);
const cachedDates: string[] = new Array(512).fill("");

/** What `toISOString` gives, at a tenth of its cost, which would otherwise be a third of a batched rank. */
export function timeText(time: number): string {
  const day = Math.floor(time / DAY);
  const slot = day & 511;
  if (cachedDays[slot] !== day) {
    cachedDays[slot] = day;
    cachedDates[slot] = new Date(day * DAY).toISOString().slice(0, -13);
  }
  const sinceMidnight = (time - day * DAY) | 0;
  const seconds = (sinceMidnight / 1000) | 0;
  const clock = WITH_COLON[(seconds / 3600) | 0] + WITH_COLON[((seconds / 60) | 0) % 60] + WITH_POINT[seconds % 60];
  return cachedDates[slot] + clock + MILLISECONDS[sinceMidnight % 1000];
}
