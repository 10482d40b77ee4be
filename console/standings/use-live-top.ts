import type { Client, EntryList, Reading } from "../../src/client/index.ts";
import { isRefusal, type LoadState, useAnswer, useStream } from "../state/use-answer.ts";

const PULSE_MS = 5000;

/** A list that has both a stream and a plain read. */
export interface LiveSource<T> {
  readonly watch: (signal: AbortSignal) => AsyncIterable<T>;
  readonly read: (signal: AbortSignal) => Promise<T>;
}

/** The top of a ranking as it changes. */
export function useLiveTop(
  client: Client,
  target: string,
  query: { readonly segment: string | undefined; readonly limit: number },
): LoadState<EntryList> {
  const source: LiveSource<EntryList> = {
    watch: (signal) => client.watchTop(target, { ...query, signal }),
    read: (signal) => client.call("top", { params: { season: target }, query }, { signal }),
  };
  return useLive(source, [client, target, query.segment, query.limit]);
}

/** The stream reconnects without an error, so a poll notices outages. */
export function useLive<T extends Reading>({ watch, read }: LiveSource<T>, inputs: readonly unknown[]): LoadState<T> {
  const streamed = useStream(watch, inputs, PULSE_MS);
  const polled = useAnswer(read, inputs, PULSE_MS);
  const error = polled.error ?? streamed.error;
  return isRefusal(error) ? { error } : { data: newerOf(streamed.data, polled.data), error };
}

function newerOf<T extends Reading>(streamed: T | undefined, polled: T | undefined): T | undefined {
  if (!streamed || !polled) return streamed ?? polled;
  const ahead = polled.season_id === streamed.season_id && polled.leaderboard_version > streamed.leaderboard_version;
  return ahead ? polled : streamed;
}
