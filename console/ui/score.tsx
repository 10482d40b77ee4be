import type { JSX } from "preact";
import type { Score } from "../../src/client/index.ts";
import { useScoreText } from "../state/score-display.ts";

/** A score as the board on screen shows it. */
export function ScoreText({ score }: { readonly score: Score | null }): JSX.Element {
  return <>{useScoreText()(score)}</>;
}
