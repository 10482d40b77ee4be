import type { Settings } from "../contract/settings.ts";
import { quoted } from "./formats/table.ts";
import { columnKey, HEADINGS } from "./guess/vocabulary.ts";

export interface ScoreRules {
  readonly name: string;
  readonly decimals: number;
  /** Undefined while the board is still to be proposed. */
  readonly order?: "asc" | "desc";
  readonly display?: "number" | "time";
}

/** What the board needs from a file. */
export interface BoardShape {
  readonly operator: "best" | "latest" | "sum";
  readonly ties?: "shared" | "earliest" | "dense";
  readonly columns: readonly ScoreRules[];
  readonly segments: readonly string[];
}

export function shapeOfBoard(
  settings: Pick<Settings, "operator" | "ties" | "segments" | "order" | "decimals" | "display" | "columns">,
): BoardShape {
  const { operator, ties, segments, order, decimals, display } = settings;
  return { operator, ties, segments, columns: settings.columns ?? [{ name: "score", order, decimals, display }] };
}

/** Columns that the user named. `false` says that the file has no such column, whatever its header suggests. */
export interface ColumnChoices {
  readonly player?: string;
  readonly name?: string | false;
  readonly score?: readonly string[];
  readonly time?: string | false;
  readonly event?: string;
  readonly match?: string;
  readonly scoreVersion?: string;
  readonly segment?: Readonly<Record<string, string>>;
  readonly metadata?: readonly string[];
}

/** The index of each column in a row. An optional column that the file lacks is `undefined`. */
export interface Columns {
  /** One column, or a first and a last name. */
  readonly player: readonly number[];
  /** The columns of the display name. Empty if the file has none. */
  readonly name: readonly number[];
  /** A bib or another number, which tells namesakes apart. */
  readonly entrant: number | undefined;
  /** The names that would have been the ids, if `player` is the entrant column instead. */
  readonly namesakes?: readonly number[];
  readonly place: number | undefined;
  readonly status: number | undefined;
  /** One for each of the board's columns, or a single one that holds them all as an array. */
  readonly score: readonly number[];
  /** A date and time, or a date and then a time of day. Empty if the file has none. */
  readonly time: readonly number[];
  /** Whether `time` was found by its values, and not by its heading. */
  readonly isTimeGuessed: boolean;
  readonly event: number | undefined;
  readonly match: number | undefined;
  readonly scoreVersion: number | undefined;
  readonly ruleset: number | undefined;
  readonly segments: readonly (readonly [name: string, index: number])[];
  /** Columns that hold a whole JSON object. */
  readonly segmentsObject: number | undefined;
  readonly metadataObject: number | undefined;
  readonly metadata: readonly (readonly [name: string, index: number])[];
}

/** Headings that an export must not give to a board's own column or segment. Exported files depend on this list. */
const SCORE = ["score", "points", "high_score"];
const TAKEN = [
  ...HEADINGS.playerId,
  ...HEADINGS.timestamp,
  ..."player_name name rank date time event_id match_id score_version ruleset segments metadata".split(" "),
];

/** The heading for a board's own column or segment. It takes a prefix if it could be taken for another column. */
export function ownHeading(kind: "score" | "segment", name: string, board: BoardShape): string {
  const scoreNames = kind === "segment" ? [...SCORE, ...board.columns.map((column) => column.name)] : [];
  const taken = [...TAKEN, ...scoreNames].map(columnKey);
  return taken.includes(columnKey(name)) ? `${kind}_${name}` : name;
}

/** Tells the user which columns are used, so that one that was passed over does not go unnoticed. */
export function describeColumns(names: readonly string[], columns: Columns, board: BoardShape): string {
  const use = (what: string, indexes: readonly number[]): string =>
    indexes.length === 0 ? `no ${what} column` : `${what} ${indexes.map((index) => quoted(names[index])).join(" + ")}`;
  const segments = board.segments.map((name) => {
    const index = columns.segments.find(([segment]) => segment === name)?.[1] ?? columns.segmentsObject;
    return use(name, index === undefined ? [] : [index]);
  });
  const event = use("event id", columns.event === undefined ? [] : [columns.event]);
  const uses = [use("player", columns.player), use("score", columns.score), use("time", columns.time), event];
  if (columns.name.length > 0) uses.push(use("name", columns.name));
  if (columns.place !== undefined) uses.push(use("place", [columns.place]));
  return `reading ${[...uses, ...segments].join(", ")}`;
}
