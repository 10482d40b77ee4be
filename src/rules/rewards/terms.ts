/** What a revision pays by. A season starts with its board's terms, a revision may bring others, and approval pins them. */
import { isDeepStrictEqual } from "node:util";
import { unknownDivision } from "../../contract/setting-clashes.ts";
import type { Band, BoardSettings, Rules } from "../settings.ts";

export interface Terms extends Pick<BoardSettings, "brackets" | "prizes"> {
  /** By the rank of a player's team. */
  readonly team_brackets?: readonly Band[];
}

export const TERM_NAMES = ["brackets", "prizes", "team_brackets"] as const;

export function boardTerms({ brackets, prizes, teams }: BoardSettings): Terms {
  return withTerms({ brackets, prizes, team_brackets: teams?.brackets });
}

/** Takes each term from `given` where that has it. An empty list of prizes or team brackets is left out. */
export function withTerms(base: Terms, given: Partial<Terms> = {}): Terms {
  const { brackets = base.brackets, prizes = base.prizes, team_brackets = base.team_brackets } = given;
  return { brackets, ...(!!prizes?.length && { prizes }), ...(!!team_brackets?.length && { team_brackets }) };
}

/** Why a season with these rules cannot pay by these terms, if it cannot. */
export function termsProblem({ league, teams }: Rules, terms: Partial<Terms>): string | undefined {
  if (terms.team_brackets?.length && !teams) return "team_brackets need a season that ranks teams";
  const division = unknownDivision(league?.divisions, terms);
  return division && `a bracket or a prize names the division ${division}, which the season does not have`;
}

export function changesTerms(base: Terms, given: Partial<Terms> | undefined): boolean {
  return !isDeepStrictEqual(withTerms(base), withTerms(base, given));
}

export function paysAnything(terms: Terms): boolean {
  return TERM_NAMES.some((name) => terms[name]?.length);
}

/** The terms of one ranking: a whole board's, or a cohort's. */
export interface RankingTerms {
  readonly brackets: Terms["brackets"];
  readonly prizes?: readonly number[];
}

/** What applies in a division: the brackets that name it or none, and its own prizes or else the general ones. */
export function termsIn({ brackets, prizes }: Terms, division?: string): RankingTerms {
  const lists = prizes?.filter((item) => typeof item !== "number") ?? [];
  const own = lists.find((list) => list.division === division) ?? lists.find((list) => list.division === undefined);
  return {
    brackets: brackets.filter((bracket) => (bracket.division ?? division) === division),
    prizes: prizes && (own?.amounts ?? prizes.filter((item) => typeof item === "number")),
  };
}
