/** What a revision pays by. A season starts with its board's terms, a revision may bring others, and approval pins them. */
import { isDeepStrictEqual } from "node:util";
import type { BoardSettings } from "../settings.ts";

export type Terms = Pick<BoardSettings, "brackets" | "prizes">;

/** Takes each term from `given` where that has it. An empty list of prizes means none, and is left out. */
export function withTerms(base: Terms, given: Partial<Terms> = {}): Terms {
  const { brackets = base.brackets, prizes = base.prizes } = given;
  return prizes?.length ? { brackets, prizes } : { brackets };
}

export function changesTerms(base: Terms, given: Partial<Terms> | undefined): boolean {
  return !isDeepStrictEqual(withTerms(base), withTerms(base, given));
}

export function paysAnything({ brackets, prizes }: Terms): boolean {
  return brackets.length > 0 || prizes !== undefined;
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
