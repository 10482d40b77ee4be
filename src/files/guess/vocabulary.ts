/**
 * The words that results tables use. This folder holds all that the importer guesses about a file, from these tables
 * and from the file's first rows. It uses nothing of Node, so a browser can run it.
 */
import type { Cell } from "../formats/table.ts";

const words = (text: string): readonly string[] => text.split(" ");

/** The headings that each column goes by, most telling first. Case, spacing and punctuation do not matter. */
export const HEADINGS = {
  /** Headings that promise one value for each player. */
  playerId: words("player_id user_id player user member username"),
  /** Headings of names, which two people may share. */
  playerName: words(
    "player_name name full_name display_name nickname nick handle gamertag athlete athlete_name runner runner_name " +
      "driver driver_name rider golfer swimmer competitor participant contestant entrant",
  ),
  firstName: words("first_name given_name forename first"),
  lastName: words("last_name family_name surname last"),
  teamId: words("team_id"),
  teamName: words("team_name team"),
  /** Numbers that are given to each entrant. */
  entrant: words("bib bib_number bib_no start_number start_no race_number athlete_id runner_id driver_id entrant_id"),
  /** Numbers that may be an entrant's, or only a row's. */
  number: words("id number no nr num"),
  score: words("score"),
  points: words("points high_score pts total_points total_score final_score"),
  duration: words(
    "time finish_time official_time official total_time race_time net_time chip_time gun_time best_time best_lap " +
      "lap_time time_retired time_gap duration elapsed finish",
  ),
  total: words("total result to_par tot strokes"),
  place: words("rank pos position place overall_place overall_rank overall pl plc rk"),
  status: words("status"),
  timestamp: words("completed_at reached_at timestamp datetime finished_at played_at created_at"),
} as const;

/** Columns of dates that do not say when a result was reached. */
export const OTHER_DATES = /birth|born|dob|join|regist|signup|since|expir|start/;
/** Columns in which a number of ten or thirteen digits is a Unix time, and not an id. */
export const UNIX_TIMES = /date|time|when|last(?:accept|solve|submi)|edat$/;

const OUT_OF_THE_RESULTS =
  /^(?:dnf|dns|dnq|dnp|dsq|dq|nc|nm|otl|cut|mc|wd|w\/d|ret\.?|retired|withdrawn|disqualified)$/i;
const NO_SCORE = /^(?:[-–—]*|\+? ?\d+ ?laps?)$/i;
const PLACE = /^(?:[TP]-?|[=#])? ?([1-9]\d*)(?:\.0?|[=T]|st|nd|rd|th| ?[-–] ?\d+)?$/i;

/** Whether a cell says that someone did not finish, or was not classified. */
export function isOut(cell: Cell): boolean {
  return typeof cell === "string" && OUT_OF_THE_RESULTS.test(cell.trim());
}

/** Whether a score's cell stands for someone without a result. That includes a gap in laps, which gives no time. */
export function isNoResult(cell: Cell): boolean {
  return cell === undefined || cell === null || isOut(cell) || (typeof cell === "string" && NO_SCORE.test(cell.trim()));
}

/** Reads a place such as `3`, `3rd`, `T3` or `3=`. */
export function readPlace(cell: Cell): number | undefined {
  const place = PLACE.exec(String(cell).trim());
  return place ? Number(place[1]) : undefined;
}

/** A column's name without its case, spacing and punctuation. */
export function columnKey(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

export function isHeading(name: string, headings: readonly string[]): boolean {
  return headings.some((heading) => columnKey(heading) === columnKey(name));
}
