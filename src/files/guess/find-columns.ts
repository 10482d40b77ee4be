/** Decides what each column of a file is for, by its heading and, where that does not tell, by its values. */
import { type BoardShape, type ColumnChoices, type Columns, ownHeading } from "../columns.ts";
import { quoted, type TableRow } from "../formats/table.ts";
import { HeaderColumns, MissingColumn } from "./header.ts";
import { shareOf } from "./values.ts";
import { columnKey, HEADINGS, isHeading, OTHER_DATES, readPlace, UNIX_TIMES } from "./vocabulary.ts";

const { playerId, playerName, teamId, teamName } = HEADINGS;
const SAMPLE_ROWS = 1000;

/** The evidence for finding columns. `rows` is empty while the header is still being looked for. */
interface Clues {
  readonly header: HeaderColumns;
  readonly rows: readonly TableRow[];
  readonly board: BoardShape;
  readonly choices: ColumnChoices;
}

export function findColumns(
  names: readonly string[],
  rows: readonly TableRow[],
  board: BoardShape,
  choices: ColumnChoices,
): Columns {
  const { player, name, score = [], time, event, match, scoreVersion, segment = {}, metadata = [] } = choices;
  const chosen = [player, name, ...score, time, event, match, scoreVersion, ...Object.values(segment)];
  const header = new HeaderColumns(
    names,
    chosen.filter((name) => typeof name === "string"),
  );
  const clues = { header, rows: rows.slice(0, SAMPLE_ROWS), board, choices };
  const playerColumns = findPlayer(clues);
  const place = header.take(
    header.peek(HEADINGS.place, (index) => !isOwn(board, names[index])) ?? numberedPlace(clues),
  );
  const named = {
    player: playerColumns,
    place,
    score: findScore(clues, place !== undefined),
    segments: findSegments(clues),
    event: header.find(event, ["event_id"]),
    match: header.find(match, ["match_id"]),
    scoreVersion: header.find(scoreVersion, ["score_version"]),
    ruleset: header.find(undefined, ["ruleset"]),
    segmentsObject: header.find(undefined, ["segments"]),
    metadataObject: header.find(undefined, ["metadata"]),
    metadata: metadata.map((name) => [name, header.named(name)] as const),
    name: findName(clues, playerColumns),
    status: header.peek(HEADINGS.status),
    entrant: header.peek([...HEADINGS.entrant, ...HEADINGS.number]),
  };
  const namedTime = time === false ? [] : findTime(clues);
  const dates = time === false || namedTime.length > 0 ? [] : findDates(clues);
  return { ...named, time: [...namedTime, ...dates], isTimeGuessed: dates.length > 0 };
}

export function hasColumns(names: readonly string[], board: BoardShape, choices: ColumnChoices): boolean {
  try {
    findColumns(names, [], board, choices);
    return true;
  } catch (error) {
    if (error instanceof MissingColumn) return false;
    throw error;
  }
}

/** Whether a heading is that of one of the board's own columns or segments. */
function isOwn(board: BoardShape, heading: string): boolean {
  return isHeading(heading, [...board.columns.map((column) => column.name), ...board.segments]);
}

function findPlayer({ header, rows, choices }: Clues): number[] {
  const isText = (index: number): boolean => shareOf("score", rows, index) + shareOf("date", rows, index) < 0.5;
  const person = header.find(choices.player, [...playerId, ...playerName]);
  const found = person === undefined ? findFullName(header) : [person];
  if (found.length > 0) return found;
  const other = header.isNumbered
    ? header.take(header.free.find(isText))
    : header.find(undefined, [...teamId, ...teamName, ...HEADINGS.entrant]);
  return [other ?? header.lacks("found no player column; name it with --player")];
}

function findFullName(header: HeaderColumns): number[] {
  const parts = [HEADINGS.firstName, HEADINGS.lastName].flatMap((usual) => header.peek(usual) ?? []);
  return parts.length < 2 ? [] : parts.flatMap((index) => header.take(index) ?? []);
}

/** Finds the column of display names beside a column of ids. A column that gives one id several names is not it. */
function findName({ header, rows, choices }: Clues, [player]: readonly number[]): number[] {
  if (choices.name !== undefined) return choices.name === false ? [] : [header.named(choices.name)];
  const heading = header.names[player];
  if (isHeading(heading, [...playerName, ...teamName, ...HEADINGS.firstName])) return [];
  const namesEachOnce = (index: number): boolean => {
    const names = new Map(rows.map(({ cells }) => [cells[player], cells[index]]));
    return rows.filter(({ cells }) => names.get(cells[player]) !== cells[index]).length <= rows.length / 10;
  };
  const usual = isHeading(heading, teamId) ? [...teamName, "name"] : ["display_name", ...playerName];
  const handles = /id$/.test(columnKey(heading)) ? ["player", "username", "user"] : [];
  const name = header.take(header.peek([...usual, ...handles], namesEachOnce));
  return name === undefined ? findFullName(header) : [name];
}

/** With no header, a first column that runs 1, 2, 3 beside a column of scores holds places. */
function numberedPlace({ header, rows }: Clues): number | undefined {
  const places = rows.flatMap(({ cells }) => readPlace(cells[0]) ?? []);
  const runsUp = places[0] === 1 && places.every((place, i) => place <= i + 1 && place >= (places[i - 1] ?? 1));
  return header.isNumbered && header.free[0] === 0 && header.free.length > 1 && runsUp ? 0 : undefined;
}

function findScore(clues: Clues, hasPlaces: boolean): number[] {
  const { header, board, choices } = clues;
  if (choices.score?.length) return choices.score.map((name) => header.named(name));
  if (board.columns.length === 1) {
    return [findOneScore(clues, hasPlaces) ?? header.lacks("found no score column; name it with --score")];
  }
  const names = board.columns.map((column) => column.name);
  const found = names.map((name) => header.find(undefined, [`score_${name}`, name]));
  if (found.every((index) => index !== undefined)) return found;
  const advice = `found no columns for ${names.join(", ")}; name each with its own --score`;
  return [found[names.indexOf("score")] ?? header.find(undefined, ["score"]) ?? header.lacks(advice)];
}

function findOneScore({ header, rows, board, choices }: Clues, hasPlaces: boolean): number | undefined {
  if (header.isNumbered) {
    const numeric = header.free.filter((index) => shareOf("score", rows, index) > 0.5);
    return numeric.length === 1 ? header.take(numeric[0]) : undefined;
  }
  const [{ order, display }] = board.columns;
  const mayRankTimes = order !== "desc" || display === "time";
  const raceTimes = mayRankTimes ? header.peek(HEADINGS.duration, (i) => shareOf("duration", rows, i) > 0) : undefined;
  // A race may list both points and times, and is ranked by the times. But beside a date, `time` is a time of day.
  const mayBeClock = choices.time !== undefined || header.peek(["date", ...HEADINGS.timestamp]) !== undefined;
  const isRace = display === "time" || (!mayBeClock && (order === "asc" || hasPlaces));
  return (
    header.find(undefined, HEADINGS.score) ??
    header.take(isRace ? raceTimes : undefined) ??
    header.find(undefined, HEADINGS.points) ??
    header.take(raceTimes) ??
    header.find(undefined, [...HEADINGS.total, ...(mayRankTimes ? HEADINGS.duration : [])])
  );
}

function findSegments({ header, board, choices: { segment: chosen = {} } }: Clues): [string, number][] {
  const unknown = Object.keys(chosen).find((name) => !board.segments.includes(name));
  if (unknown !== undefined) throw new Error(`the board has no segment named ${quoted(unknown)}`);
  return board.segments.flatMap((name) => {
    const usual = [`segment_${name}`, ownHeading("segment", name, board)];
    const index = header.find(Object.hasOwn(chosen, name) ? chosen[name] : undefined, usual);
    return index === undefined ? [] : [[name, index]];
  });
}

function findTime({ header, rows, choices }: Clues): number[] {
  const whole = header.find(choices.time || undefined, HEADINGS.timestamp);
  if (whole !== undefined) return [whole];
  const date = header.find(undefined, ["date"]);
  const isRaceTime = (index: number): boolean =>
    shareOf("score", rows, index) > 0.5 &&
    shareOf(date === undefined ? "dateOrUnixTime" : "timeOfDay", rows, index) < 0.5;
  return [date, header.take(header.peek(["time"], (index) => !isRaceTime(index)))].filter((i) => i !== undefined);
}

/** The one column of dates, whatever it is called. Between several, the user must choose if that decides ranks. */
function findDates({ header, rows, board }: Clues): number[] {
  const dates = header.free.filter((index) => {
    const key = columnKey(header.names[index]);
    return !OTHER_DATES.test(key) && shareOf(UNIX_TIMES.test(key) ? "dateOrUnixTime" : "date", rows, index) > 0.5;
  });
  if (dates.length < 2) return dates;
  if (board.ties !== "earliest" && board.operator !== "latest") return [];
  const names = dates.map((index) => quoted(header.names[index])).join(" and ");
  throw new Error(
    `${names} hold dates; name the one that says when a result was reached with --time, or pass --undated`,
  );
}
