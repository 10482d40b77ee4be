import type { Client, EntryList } from "../../src/client/index.ts";
import { isRefusal, type LoadState, useAnswer, useStream } from "../state/use-answer.ts";

const PULSE_MS = 5000;

/** The top of a ranking as it changes. */
export function useLiveTop(
  client: Client,
  target: string,
  query: { readonly segment: string | undefined; readonly limit: number },
): LoadState<EntryList> {
  const inputs = [client, target, query.segment, query.limit];
  const streamed = useStream((signal) => client.watchTop(target, { ...query, signal }), inputs, PULSE_MS);
  // The stream reconnects without an error, so this poll is what notices an outage.
  const polled = useAnswer(
    (signal) => client.call("top", { params: { season: target }, query }, { signal }),
    inputs,
    PULSE_MS,
  );
  const error = polled.error ?? streamed.error;
  return isRefusal(error) ? { error } : { data: newerOf(streamed.data, polled.data), error };
}

function newerOf(streamed: EntryList | undefined, polled: EntryList | undefined): EntryList | undefined {
  if (!streamed || !polled) return streamed ?? polled;
  const ahead = polled.season_id === streamed.season_id && polled.leaderboard_version > streamed.leaderboard_version;
  return ahead ? polled : streamed;
}
