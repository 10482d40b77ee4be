import { quoted } from "./table.ts";

/** What the board needs from a file. */
export interface BoardShape {
  readonly operator: "best" | "latest" | "sum";
  readonly columns: readonly { readonly name: string; readonly decimals: number }[];
  readonly segments: readonly string[];
}

/** Columns that the user named. `time: false` says that the file has no times, whatever its header suggests. */
export interface ColumnChoices {
  readonly player?: string;
  readonly score?: readonly string[];
  readonly time?: string | false;
  readonly event?: string;
  readonly match?: string;
  readonly scoreVersion?: string;
  readonly segment?: Readonly<Record<string, string>>;
  readonly metadata?: readonly string[];
}

/** Positions in a row. An optional column that the file lacks is `undefined`. */
export interface Columns {
  readonly player: number;
  /** One for each of the board's columns, or a single one that holds them all as an array. */
  readonly score: readonly number[];
  /** A date and time, or a date and then a time of day. Empty if the file has none. */
  readonly time: readonly number[];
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

/** The names that each column goes by, most telling first. */
const PLAYER = ["player_id", "user_id", "player", "user", "member", "username", "player_name", "name"];
const SCORE = ["score", "points", "high_score"];
const TIME = ["completed_at", "reached_at", "timestamp", "datetime", "finished_at", "played_at", "created_at"];
const FIXED = ["rank", "date", "time", "event_id", "match_id", "score_version", "ruleset", "segments", "metadata"];

/** A column's name without its case, spacing and punctuation. */
export function columnKey(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** The heading for a board's own column or segment. It takes a prefix if it could be taken for another column. */
export function ownHeading(kind: "score" | "segment", name: string, board: BoardShape): string {
  const scoreNames = kind === "segment" ? [...SCORE, ...board.columns.map((column) => column.name)] : [];
  const taken = [...PLAYER, ...TIME, ...FIXED, ...scoreNames].map(columnKey);
  return taken.includes(columnKey(name)) ? `${kind}_${name}` : name;
}

class MissingColumn extends Error {}

/** Hands out a header's columns, each to one use. */
class Header {
  readonly #names: readonly string[];
  readonly #keys: readonly string[];
  readonly #used = new Set<number>();
  readonly #reserved: ReadonlySet<string>;

  constructor(names: readonly string[], chosen: readonly string[]) {
    this.#names = names;
    this.#keys = names.map(columnKey);
    this.#reserved = new Set(chosen.map(columnKey));
  }

  /** The column that the user chose, which must exist, or else the first of the usual names that is free. */
  find(chosen: string | undefined, usual: readonly string[]): number | undefined {
    if (chosen !== undefined) return this.named(chosen);
    for (const key of usual.map(columnKey)) {
      const index = this.#reserved.has(key) ? undefined : this.#indexOf(key);
      if (index === undefined || this.#used.has(index)) continue;
      this.#used.add(index);
      return index;
    }
    return undefined;
  }

  named(name: string): number {
    const exact = this.#names.indexOf(name);
    if (exact >= 0 && exact === this.#names.lastIndexOf(name)) return exact;
    return this.#indexOf(columnKey(name)) ?? this.lacks(`no column is named ${quoted(name)}`);
  }

  lacks(what: string): never {
    throw new MissingColumn(`${what}. The columns are ${this.#names.map(quoted).join(", ")}`);
  }

  #indexOf(key: string): number | undefined {
    const index = this.#keys.indexOf(key);
    if (index !== this.#keys.lastIndexOf(key)) throw new Error(`two columns are named ${quoted(this.#names[index])}`);
    return index < 0 ? undefined : index;
  }
}

export function findColumns(names: readonly string[], board: BoardShape, choices: ColumnChoices): Columns {
  const { player, score = [], time, event, match, scoreVersion, segment = {}, metadata = [] } = choices;
  const chosen = [player, ...score, time, event, match, scoreVersion, ...Object.values(segment)];
  const header = new Header(
    names,
    chosen.filter((name) => typeof name === "string"),
  );
  return {
    player: header.find(player, PLAYER) ?? header.lacks("found no player column; name it with --player"),
    score: findScore(header, board, score),
    segments: findSegments(header, board, segment),
    time: time === false ? [] : findTime(header, time),
    event: header.find(event, ["event_id"]),
    match: header.find(match, ["match_id"]),
    scoreVersion: header.find(scoreVersion, ["score_version"]),
    ruleset: header.find(undefined, ["ruleset"]),
    segmentsObject: header.find(undefined, ["segments"]),
    metadataObject: header.find(undefined, ["metadata"]),
    metadata: metadata.map((name) => [name, header.named(name)]),
  };
}

export function hasColumns(names: readonly string[], board: BoardShape, choices: ColumnChoices): boolean {
  try {
    findColumns(names, board, choices);
    return true;
  } catch (error) {
    if (error instanceof MissingColumn) return false;
    throw error;
  }
}

/** Says which columns were taken, so that one that was passed over does not go unnoticed. */
export function describeColumns(names: readonly string[], columns: Columns, board: BoardShape): string {
  const use = (what: string, indexes: readonly number[]): string =>
    indexes.length === 0 ? `no ${what} column` : `${what} ${indexes.map((index) => quoted(names[index])).join(" + ")}`;
  const segments = board.segments.map((name) => {
    const index = columns.segments.find(([segment]) => segment === name)?.[1] ?? columns.segmentsObject;
    return use(name, index === undefined ? [] : [index]);
  });
  const event = use("event id", columns.event === undefined ? [] : [columns.event]);
  const uses = [use("player", [columns.player]), use("score", columns.score), use("time", columns.time), event];
  return `reading ${[...uses, ...segments].join(", ")}`;
}

function findScore(header: Header, board: BoardShape, chosen: readonly string[]): number[] {
  if (chosen.length > 0) return chosen.map((name) => header.named(name));
  if (board.columns.length === 1) {
    return [header.find(undefined, SCORE) ?? header.lacks("found no score column; name it with --score")];
  }
  const names = board.columns.map((column) => column.name);
  const found = names.map((name) => header.find(undefined, [`score_${name}`, name]));
  if (found.every((index) => index !== undefined)) return found;
  const advice = `found no columns for ${names.join(", ")}; name each with its own --score`;
  return [found[names.indexOf("score")] ?? header.find(undefined, ["score"]) ?? header.lacks(advice)];
}

function findSegments(header: Header, board: BoardShape, chosen: Readonly<Record<string, string>>): [string, number][] {
  const unknown = Object.keys(chosen).find((name) => !board.segments.includes(name));
  if (unknown !== undefined) throw new Error(`the board has no segment named ${quoted(unknown)}`);
  return board.segments.flatMap((name) => {
    const usual = [`segment_${name}`, ownHeading("segment", name, board)];
    const index = header.find(Object.hasOwn(chosen, name) ? chosen[name] : undefined, usual);
    return index === undefined ? [] : [[name, index]];
  });
}

function findTime(header: Header, chosen: string | undefined): number[] {
  const whole = header.find(chosen, TIME);
  if (whole !== undefined) return [whole];
  return [header.find(undefined, ["date"]), header.find(undefined, ["time"])].filter((index) => index !== undefined);
}
