/** Each series of a Prometheus text, such as `name{label="value"}`, with its value. */
export function seriesIn(text: string): Record<string, number> {
  const samples = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(samples.map((line) => [line.split(" ")[0], Number(line.split(" ")[1])]));
}
