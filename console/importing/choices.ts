import type { SentSettings } from "../../src/client/index.ts";
import type { BoardShape } from "../../src/files/columns.ts";
import type { ImportOptions } from "../../src/files/importing/import-options.ts";

/** What the user has corrected, by the name of its field. A field that is absent or empty is left to the guess. */
export type Choices = Readonly<Record<string, string | undefined>>;

/** The choice which says that the file has no such column. Headings are chosen behind a prefix, so none can be this. */
export const NO_COLUMN = "none";
export const HEADING = "heading:";

export function optionsOf(choices: Choices, board: BoardShape | undefined): ImportOptions {
  const column = (name: string): string | undefined =>
    choices[name]?.startsWith(HEADING) ? choices[name].slice(HEADING.length) : undefined;
  const score = (board?.columns ?? [0]).flatMap((_, i) => column(`score.${i}`) ?? []);
  const segments = (board?.segments ?? []).map((name) => [name, column(`segment.${name}`)]);
  return {
    player: column("player"),
    name: column("name"),
    unnamed: choices.name === NO_COLUMN,
    score: score.length > 0 ? score : undefined,
    time: column("time"),
    undated: choices.time === NO_COLUMN,
    event: column("event"),
    match: column("match"),
    segment: Object.fromEntries(segments.filter(([, heading]) => heading !== undefined)),
    timezone: choices.timezone || undefined,
    dateOrder: (choices["date-order"] || undefined) as ImportOptions["dateOrder"],
    decimal: (choices.decimal || undefined) as ImportOptions["decimal"],
    round: !!choices.round,
    ignorePlaces: !!choices["ignore-places"],
    label: choices.label || undefined,
    again: !!choices.again,
  };
}

/** The settings of a new board that the user chose in place of the proposed ones. */
export function chosenSettings({ operator, order, ties, display, decimals }: Choices): SentSettings {
  const settings = { operator, order, ties, display, decimals: decimals ? Number(decimals) : undefined };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}
