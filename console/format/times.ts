const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** In the viewer's time zone, without the date if that is today. */
export function timeText(time: string): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dateAndTime).format(date);
}
