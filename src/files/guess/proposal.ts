/** Proposes the settings of a board that does not exist yet, from the first file for it. */

import { groupBy } from "../../contract/group-by.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { BoardShape } from "../columns.ts";
import { quoted } from "../formats/table.ts";
import type { ResultRow } from "../results.ts";
import type { ScoreHabits } from "../score-column.ts";
import { checkPlaces, listsPlaces, reversedShare } from "./places.ts";
import { HEADINGS, isHeading } from "./vocabulary.ts";

export interface Choice<Value> {
  readonly value: Value;
  readonly why: string;
  /** Set when the file does not settle it. */
  readonly isGuess?: boolean;
}

export interface Proposal {
  readonly order: Choice<"asc" | "desc">;
  readonly operator: Choice<"best">;
  readonly decimals: Choice<number>;
  readonly display: Choice<"number" | "time">;
  readonly ties: Choice<"shared" | "earliest" | "dense">;
}

export interface Evidence {
  readonly results: readonly ResultRow[];
  /** Whether these are all of the file's rows. */
  readonly isWhole: boolean;
  readonly scoreHeading: string;
  readonly habits: ScoreHabits;
}

/** The stand-in board with which a file is read before its own board has been proposed. */
export const UNKNOWN_BOARD: BoardShape = {
  operator: "best",
  columns: [{ name: "score", decimals: LIMITS.decimals }],
  segments: [],
};

export function shapeOf({ order, operator, decimals, display, ties }: Proposal): BoardShape {
  const column = { name: "score", order: order.value, decimals: decimals.value, display: display.value };
  return { operator: operator.value, ties: ties.value, columns: [column], segments: [] };
}

export function propose(evidence: Evidence): Proposal {
  const display = proposeDisplay(evidence);
  const order = proposeOrder(evidence, display.value === "time");
  return {
    order,
    operator: proposeOperator(evidence),
    decimals: proposeDecimals(evidence),
    display,
    ties: proposeTies(evidence, order.value),
  };
}

function ranking(order: "asc" | "desc", ties?: BoardShape["ties"]): BoardShape {
  return { ...UNKNOWN_BOARD, ties, columns: [{ ...UNKNOWN_BOARD.columns[0], order }] };
}

function proposeDisplay({ habits, scoreHeading }: Evidence): Proposal["display"] {
  if (habits.hasTimes) return { value: "time", why: "the scores are written as times" };
  if (isHeading(scoreHeading, HEADINGS.duration))
    return { value: "time", why: `the column is ${quoted(scoreHeading)}` };
  return { value: "number", why: "the scores are plain numbers" };
}

function proposeOrder({ results, habits }: Evidence, ranksTimes: boolean): Proposal["order"] {
  const reversed = reversedShare(results, ranking("desc"));
  if (reversed !== undefined) {
    const isGuess = reversed > 0.2 && reversed < 0.8;
    const [value, better] = reversed > 0.5 ? (["asc", "lower"] as const) : (["desc", "higher"] as const);
    return { value, why: `${better} scores ${isGuess ? "more often " : ""}have the better places`, isGuess };
  }
  if (habits.hasPar) return { value: "asc", why: "the scores are golf's, against par" };
  if (!ranksTimes) return { value: "desc", why: "no places show whether higher or lower is better", isGuess: true };
  // A list of times that starts with the longest may rank endurance.
  const startsLongest = results.every((result, i) => i === 0 || Number(result.score) <= Number(results[i - 1].score));
  if (startsLongest) return { value: "asc", why: "the file does not show that shorter times win", isGuess: true };
  return { value: "asc", why: "the shortest time wins" };
}

function proposeOperator({ results }: Evidence): Proposal["operator"] {
  if (groupBy(results, (result) => result.playerId).size === results.length) {
    return { value: "best", why: "each player has one row" };
  }
  return { value: "best", why: "players have several rows, which could also be added up", isGuess: true };
}

function proposeDecimals({ results, habits, isWhole }: Evidence): Proposal["decimals"] {
  const largest = results.reduce((most, { score }) => Math.max(most, Math.abs(Number(score))), 1);
  const room = Math.max(0, Math.floor(Math.log10(Number.MAX_SAFE_INTEGER / largest)));
  const value = Math.min(habits.decimals, LIMITS.decimals, room);
  if (value < habits.decimals) return { value, why: "the most that a board keeps of such scores" };
  if (!isWhole) return { value, why: "the most in the first rows, though later ones may have more", isGuess: true };
  return { value, why: "the most that a score has" };
}

const TIE_RULES = [
  ["shared", "equal scores share a place"],
  ["earliest", "equal scores have places of their own"],
  ["dense", "equal scores share a place, and the next place follows on"],
] as const;

function proposeTies({ results }: Evidence, order: "asc" | "desc"): Proposal["ties"] {
  const counts = listsPlaces(results)
    ? TIE_RULES.map(([ties]) => checkPlaces(results, ranking(order, ties)).agreeing)
    : [];
  if (new Set(counts).size <= 1) return { value: "shared", why: "the default, since no places show a tie" };
  const [value, why] = TIE_RULES[counts.indexOf(Math.max(...counts))];
  return { value, why };
}
