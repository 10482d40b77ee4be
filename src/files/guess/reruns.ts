/**
 * Tells a file that was imported before from another that has some of the same rows. Rows with neither an event id nor
 * a time of their own are known by their content alone, so `fern,8` in race.csv and in sprint.csv would be one event.
 *
 *   an earlier file has rows in common, and…        then this is
 *   all its rows are in this one                    the same file, perhaps mended or with more rows
 *   all rows of this one are in it                  the same file, cut short
 *   has another name, and mostly other rows         another file, whose name becomes its label
 *   has the same name, or mostly the same rows      unclear: a correction, or new results
 */

/** A stored event that an import made. */
export interface ImportedEvent {
  readonly eventId: string;
  /** The name of its file, or "" if none was recorded. */
  readonly source: string;
  /** Whether the score is zero. Many files have a player on zero, so such a match is no evidence. */
  readonly isZero: boolean;
}

export interface RerunClues {
  /** This file's name, or "" if it has none. */
  readonly source: string;
  /** Whether the user has said that the file was imported before. */
  readonly again: boolean;
  /** The earlier events of a sample of players. */
  readonly stored: readonly ImportedEvent[];
  /** The ids that this file's rows of those players would get under a label. */
  readonly idsUnder: (label: string) => ReadonlySet<string>;
}

export function labelOf(source: string): string {
  return `file ${source}`;
}

/** The label under which to import the file, or `undefined` if that is unclear. */
export function chooseLabel({ source, again, stored, idsUnder }: RerunClues): string | undefined {
  const overlaps = [...new Set(stored.map((event) => event.source))].flatMap((name) => {
    const events = stored.filter((event) => event.source === name);
    return ["", labelOf(name)].flatMap((label) => {
      const ids = idsUnder(label);
      const common = events.filter((event) => ids.has(event.eventId));
      const scoring = common.filter((event) => !event.isZero).length;
      const [lacking, added] = [events.length - common.length, ids.size - common.length];
      return common.length === 0 ? [] : [{ name, label, scoring, lacking, added }];
    });
  });
  const mayBeThis = (name: string): boolean => name === source || name === "" || source === "";
  const same =
    overlaps.find(({ lacking, added }) => lacking === 0 && added === 0) ??
    overlaps.find(({ name, lacking, scoring }) => lacking === 0 && (mayBeThis(name) || scoring > 1)) ??
    overlaps.find(({ added }) => added === 0);
  if (same) return same.label;
  if (again) return overlaps.toSorted((a, b) => a.added - b.added)[0]?.label;
  const isUnclear = overlaps.some(({ name, scoring, lacking }) => mayBeThis(name) || scoring > lacking);
  return isUnclear || overlaps.length === 0 ? undefined : labelOf(source);
}
