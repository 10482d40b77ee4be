import type { Client, EntryList } from "../../src/client/index.ts";
import { type Answer, POLL_MS, useAnswer, useStream } from "../state/use-answer.ts";

const PULSE_MS = 5000;

interface Window {
  readonly segment: string | undefined;
  readonly limit: number;
  readonly offset?: number;
}

/** The top of a ranking as it changes, or a lower page as of a moment ago. */
export function useLiveTop(client: Client, target: string, { segment, limit, offset = 0 }: Window): Answer<EntryList> {
  const inputs = [client, target, segment, limit, offset];
  async function* follow(signal: AbortSignal): AsyncGenerator<EntryList> {
    if (offset === 0) yield* client.watchTop(target, { segment, limit, signal });
  }
  const streamed = useStream(follow, inputs, PULSE_MS);
  // The stream rides out an outage in silence, so this read is also what notices one.
  const polled = useAnswer(
    (signal) => client.call("top", { params: { season: target }, query: { segment, limit, offset } }, { signal }),
    inputs,
    offset === 0 ? PULSE_MS : POLL_MS,
  );
  return { data: newerOf(streamed.data, polled.data), error: polled.error ?? streamed.error };
}

function newerOf(streamed: EntryList | undefined, polled: EntryList | undefined): EntryList | undefined {
  if (!streamed || !polled) return streamed ?? polled;
  const ahead = polled.season_id === streamed.season_id && polled.leaderboard_version > streamed.leaderboard_version;
  return ahead ? polled : streamed;
}
