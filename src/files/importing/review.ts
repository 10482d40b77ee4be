/** What an import tells the user about a file before it writes. */
import type { SentSettings } from "../../client/index.ts";
import type { BoardShape } from "../columns.ts";
import { counted } from "../counted.ts";
import { quoted } from "../formats/table.ts";
import { checkPlaces, disagreesWholesale, inListedOrder, listsPlaces, rankResults } from "../guess/places.ts";
import type { Choice, Proposal } from "../guess/proposal.ts";
import type { ResultBlock } from "../results.ts";
import type { Survey } from "../survey.ts";
import { Faults } from "./faults.ts";
import type { Tell } from "./reporter.ts";

const PLACES_SHOWN = 10;

function choicesOf(proposal: Proposal): [name: string, choice: Choice<unknown>][] {
  return Object.entries(proposal);
}

export function settingsOf(proposal: Proposal): SentSettings {
  return Object.fromEntries(choicesOf(proposal).map(([name, { value }]) => [name, value]));
}

export function tellProposal(board: string, proposal: Proposal, tell: Tell): void {
  tell(`there is no board ${board} yet; the file suggests:`);
  for (const [name, { value, why, isGuess }] of choicesOf(proposal)) {
    tell(`  ${`${name} ${value}`.padEnd(15)} ${isGuess ? "a guess: " : ""}${why}`);
  }
}

/** Why the user must confirm the proposed board, or `undefined` if the file settles every setting. */
export function reasonToAsk(board: string, proposal: Proposal): string | undefined {
  const guessed = choicesOf(proposal).flatMap(([name, { isGuess }]) => (isGuess ? [name] : []));
  if (guessed.length === 0) return undefined;
  const flags = choicesOf(proposal).map(([name, { value }]) => `--${name} ${value}`);
  return (
    `the file does not settle the board's ${guessed.join(" or ")}. Pass --create to take these settings, ` +
    `or change them in: rankledger boards create ${board} ${flags.join(" ")}`
  );
}

/** Says how many of the file's own places agree with its ranking on this board, and throws if they plainly do not. */
export function reviewPlaces(
  { results, isWhole }: Survey,
  board: BoardShape,
  tell: Tell,
): { listed: number; agreeing: number } | undefined {
  if (!listsPlaces(results)) return undefined;
  const check = checkPlaces(results, board);
  const { listed, agreeing, withinTies, example } = check;
  const parts = [
    `${agreeing.toLocaleString("en-US")} of ${isWhole ? "" : "the first "}${counted(listed, "place")} agree with the file's own`,
  ];
  if (withinTies > 0) parts.push(`${withinTies.toLocaleString("en-US")} differ only in how equal scores are ranked`);
  if (example) {
    const { playerId, listedRank } = example.result;
    parts.push(`${quoted(playerId)} has place ${listedRank} there and ranks ${example.rank}`);
  }
  if (!disagreesWholesale(check)) {
    tell(parts.join("; "));
    return { listed, agreeing };
  }
  const order = `the board's order (${board.columns.map((column) => column.order).join(", ")})`;
  throw new Error(
    `${parts.join("; ")}. Either ${order} or the score column (see --score) is wrong; ` +
      "to import the file as it is, pass --ignore-places",
  );
}

export interface RowCounts {
  readonly rows: number;
  readonly results: number;
  readonly no_result: number;
  readonly rejected: number;
}

/** Reads a file to its end and tells of its bad rows. Rows that only the server would reject are not found. */
export async function countRows(blocks: AsyncIterable<ResultBlock>, tell: Tell): Promise<RowCounts> {
  const faults = new Faults();
  let [results, no_result, unit] = [0, 0, "line"];
  for await (const block of blocks) {
    results += block.results.length;
    no_result += block.withoutResult ?? 0;
    unit = block.unit;
    for (const fault of block.faults) faults.add(fault);
  }
  for (const message of faults.messages(unit, results + faults.count)) tell(message);
  return { rows: results + no_result + faults.count, results, no_result, rejected: faults.count };
}

export interface FirstPlace {
  readonly rank: number;
  readonly player_id: string;
  readonly name?: string;
  readonly score: number | readonly number[];
  readonly reached_at?: string;
  readonly listed_place?: number;
}

/** The top of the ranking that the surveyed rows alone would make. */
export function firstPlaces({ results }: Survey, board: BoardShape): FirstPlace[] {
  return rankResults(listsPlaces(results) ? inListedOrder(results) : results, board)
    .slice(0, PLACES_SHOWN)
    .map(({ rank, score, result }) => ({
      rank,
      player_id: result.playerId,
      name: result.displayName,
      score: score.length === 1 ? score[0] : score,
      reached_at: result.time === undefined ? undefined : new Date(result.time).toISOString(),
      listed_place: result.listedRank,
    }));
}
