/**
 * Lines across the standings, for tiers, reward brackets and "what do I need?". Those who reach a line are always
 * the first so many entries, and a tie across the line is in: with scores 9, 7, 7, 4 the top half is three players.
 * Under `earliest` nobody ties, so it is two.
 */
import { compareScores, leadingValue, type Score } from "../../rules/scores/score.ts";
import type { Band, Column } from "../../rules/settings.ts";
import type { Entry, View } from "./view.ts";

export type BandEdge = Omit<Band, "name">;
type Ranked = Pick<Entry, "rank" | "score">;

/** Finds the first band that an entry reaches. The entry's `rank` must be its rank in this view. */
export function bandFinder(view: View, bands: readonly Band[]): (entry: Ranked) => Band | undefined {
  const tests = bands.map((band) => lineTest(view, band));
  return (entry) => bands.find((_, i) => tests[i](entry));
}

function lineTest(view: View, { max_rank, top_percent = 100, score }: BandEdge): (entry: Ranked) => boolean {
  const { columns, ties } = view.rules;
  if (max_rank !== undefined) return (entry) => entry.rank <= max_rank;
  if (score !== undefined) return (entry) => meets(columns, entry.score, score);
  const places = placesInTop(view, top_percent);
  if (ties !== "dense") return (entry) => entry.rank <= places;
  const last = scoreAtPlace(view, places);
  return (entry) => last !== undefined && compareScores(columns, entry.score, last) <= 0;
}

/** How many entries reach a line. They are the first of the view. */
export function countReaching(view: View, line: BandEdge): number {
  const { columns, ties } = view.rules;
  if (line.score !== undefined) return view.countAtLeast(worstMeeting(columns, line.score));
  if (ties === "earliest") return Math.min(placesOf(view, line), view.total);
  const last = scoreOnLine(view, line);
  return last ? view.countAtLeast(last) : view.total;
}

/** The score that holds the last place of a rank or a top percent. Undefined while that place is free. */
export function scoreOnLine(view: View, line: Omit<BandEdge, "score">): Score | undefined {
  if (line.max_rank !== undefined && view.rules.ties === "dense") return view.scoreOfDenseRank(line.max_rank);
  return scoreAtPlace(view, placesOf(view, line));
}

/** The worst rank that is inside a rank or a top percent. */
export function rankOnLine(view: View, line: Omit<BandEdge, "score">): number {
  if (line.max_rank !== undefined || view.rules.ties !== "dense") return placesOf(view, line);
  const last = scoreOnLine(view, line);
  return last ? rankOfScore(view, last) : 1;
}

/** The rank that a new player would get with this score now. Under `earliest` they come after its holders. */
export function rankOfScore(view: View, score: Score): number {
  if (view.rules.ties === "dense") return view.countBetterScores(score) + 1;
  return countAboveNewcomer(view, score) + 1;
}

/** How many players would rank above a new player with this score. */
export function countAboveNewcomer(view: View, score: Score): number {
  return view.rules.ties === "earliest" ? view.countAtLeast(score) : view.countBetter(score);
}

function placesOf(view: View, line: BandEdge): number {
  return line.max_rank ?? placesInTop(view, line.top_percent ?? 100);
}

/** Rounded up, so the leader is in every top percent. 1.1% of 3,000 is 33, though the floats say a hair more. */
function placesInTop(view: View, percent: number): number {
  return Math.max(1, Math.ceil(((view.total * percent) / 100) * (1 - 4 * Number.EPSILON)));
}

function scoreAtPlace(view: View, place: number): Score | undefined {
  return place <= view.total ? view.slice(place - 1, 1)[0].score : undefined;
}

function meets(columns: readonly Column[], score: Score, threshold: number): boolean {
  const value = leadingValue(columns, score);
  return columns[0].order === "desc" ? value >= threshold : value <= threshold;
}

/** A threshold may have more decimals than the board, and then the next better score is the first to meet it. */
function worstMeeting(columns: readonly Column[], threshold: number): Score {
  const nearest = Math.round(threshold * 10 ** columns[0].decimals);
  return meets(columns, [nearest], threshold) ? [nearest] : [nearest + (columns[0].order === "desc" ? 1 : -1)];
}
