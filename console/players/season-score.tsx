import type { JSX } from "preact";
import type { Score } from "../../src/client/index.ts";
import { scoreText } from "../format/numbers.ts";
import { useDisplays } from "../state/score-display.ts";
import { api } from "../state/session.ts";

/** A score in a list that spans boards, as its own season shows scores. */
export function SeasonScore({ season, score }: { readonly season: string; readonly score: Score | null }): JSX.Element {
  return <>{scoreText(score, useDisplays(api(), season))}</>;
}
