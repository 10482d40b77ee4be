/** What a revision pays by. A season starts with its board's terms, a revision may bring others, and approval pins them. */
import { isDeepStrictEqual } from "node:util";
import type { Band } from "../settings.ts";

export interface Terms {
  readonly brackets: readonly Band[];
  readonly prizes?: readonly number[];
}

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
