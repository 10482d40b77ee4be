/** The calls that an import makes on its season. */
import { sendInParts } from "../../client/body-size.ts";
import { type Client, type Result as Outcome, RankledgerError, type SentEvent } from "../../client/index.ts";

/** No board declares this segment. */
const NEVER_ACCEPTED = { "rankledger-import-only-asks-whether-this-event-is-recorded": "-" };

export interface Target {
  readonly client: Client;
  readonly season: string;
}

export function outcomesOf(answer: object): Outcome[] {
  return (answer as { results: Outcome[] }).results;
}

/** `replay` is for events whose times were made up, and so differ from those of a first delivery. */
export function sendEvents(
  { client, season }: Target,
  events: readonly SentEvent[],
  replay: boolean,
): Promise<Outcome[]> {
  const request = { params: { season }, query: { replay: replay || undefined } };
  return sendInParts(events, (part) =>
    client.call("applyScores", { ...request, body: { events: part } }).then(outcomesOf),
  );
}

/**
 * Asks which events are recorded already, and gives the season of each. It records nothing, and a key that may only
 * write can ask: a repeat is answered as `duplicate` before its segments are checked, and any other event fails there.
 */
export async function findRecorded(target: Target, events: readonly SentEvent[]): Promise<(string | undefined)[]> {
  const questions = events.map((event) => ({ ...event, metadata: undefined, segments: NEVER_ACCEPTED }));
  const outcomes = await sendEvents(target, questions, true);
  return outcomes.map((outcome) => (outcome.status === "duplicate" ? outcome.season_id : undefined));
}

/** Gives `undefined` in place of the errors with these codes. */
export async function unless<T>(codes: readonly RankledgerError["code"][], answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof RankledgerError && codes.includes(error.code)) return undefined;
    throw error;
  }
}

/** Up to `count` items, evenly spaced from the first. */
export function sampleOf<Item>(items: readonly Item[], count: number): Item[] {
  const step = Math.ceil(items.length / count);
  return items.filter((_, i) => i % step === 0);
}
