const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const DAY_SECONDS = 86_400;

/** In the viewer's time zone, without the date if that is today. */
export function timeText(time: string | number): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dateAndTime).format(date);
}

/** Labels for a time axis, given in seconds: days if it spans several, and each label only once. */
export function tickTexts(ticks: readonly number[]): string[] {
  const format = ticks[ticks.length - 1] - ticks[0] >= DAY_SECONDS ? day : timeOfDay;
  return ticks.map((seconds) => format.format(seconds * 1000)).map((text, i, all) => (text === all[i - 1] ? "" : text));
}
