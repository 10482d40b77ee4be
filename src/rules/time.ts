export const DAY_MS = 86_400_000;

let last = { time: Number.NaN, text: "" };

/** RFC 3339, in UTC. Every answer about a version repeats its time, so the last one is kept. */
export function timeText(time: number): string {
  if (time !== last.time) last = { time, text: new Date(time).toISOString() };
  return last.text;
}
