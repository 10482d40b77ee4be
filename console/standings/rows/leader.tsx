import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Entry } from "../../../src/client/index.ts";
import { nameOf } from "../../format/names.ts";
import { scoreText } from "../../format/numbers.ts";
import { ScoreDisplay } from "../../state/score-display.ts";

/** Shows who leads. Give it at least the top two, so that it can tell a tie. */
export function Leader({ entries: [first, second] }: { readonly entries: readonly Entry[] }): JSX.Element | null {
  const displays = useContext(ScoreDisplay);
  if (!first) return null;
  const score = scoreText(first.score, displays);
  return (
    <div class="leader">
      <small>{second?.rank === 1 ? "Joint leader" : "Leader"}</small>
      <bdi>{nameOf(first)}</bdi>
      <strong style={{ "--letters": score.length }}>{score}</strong>
    </div>
  );
}
