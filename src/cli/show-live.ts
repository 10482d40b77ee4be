import { type Run, show } from "./command.ts";
import { interruption } from "./terminal/terminal.ts";

/** Shows each answer of a live stream in place of the last, until Ctrl-C. */
export async function showLive(
  run: Run<{ readonly season: string }>,
  watch: (signal: AbortSignal) => AsyncIterable<object>,
  columns?: readonly string[],
): Promise<void> {
  const signal = interruption();
  // A watch retries through an outage without an error, so an ordinary read first checks the address.
  await run.client.top(run.values.season, { limit: 1 });
  for await (const answer of watch(signal)) {
    if (!run.isJson) console.clear();
    show(run, answer, columns);
  }
}
