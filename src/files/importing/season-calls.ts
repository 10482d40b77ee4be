/** The calls that an import makes on its season. */
import { sendInParts } from "../../client/body-size.ts";
import { type Client, type Result as Outcome, RankledgerError, type SentEvent } from "../../client/index.ts";

export interface Target {
  readonly client: Client;
  readonly season: string;
}

export function outcomesOf(answer: object): Outcome[] {
  return (answer as { results: Outcome[] }).results;
}

/** `replay` is for events whose times were made up, and so differ from those of a first delivery. */
export function sendEvents(target: Target, events: readonly SentEvent[], replay: boolean): Promise<Outcome[]> {
  return apply(target, events, { replay: replay || undefined });
}

/** Asks which events are recorded already, and gives the season of each. It records nothing. */
export async function findRecorded(target: Target, events: readonly SentEvent[]): Promise<(string | undefined)[]> {
  // A dry run would call the second of two equal events a duplicate of the first, so each is asked about once.
  const keyOf = ({ player_id, event_id }: SentEvent): string => JSON.stringify([`${player_id}`, `${event_id}`]);
  const questions = new Map(events.toReversed().map((event) => [keyOf(event), { ...event, metadata: undefined }]));
  const outcomes = await apply(target, [...questions.values()].reverse(), { replay: true, dry_run: true });
  const answers = new Map([...questions.keys()].reverse().map((key, i) => [key, outcomes[i]]));
  return events.map((event) => {
    const outcome = answers.get(keyOf(event));
    return outcome?.status === "duplicate" ? outcome.season_id : undefined;
  });
}

function apply(
  { client, season }: Target,
  events: readonly SentEvent[],
  query: { replay?: boolean; dry_run?: boolean },
): Promise<Outcome[]> {
  return sendInParts(events, (part) =>
    client.call("applyScores", { params: { season }, query, body: { events: part } }).then(outcomesOf),
  );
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
