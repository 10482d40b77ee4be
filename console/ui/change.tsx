import type { JSX } from "preact";
import type { Score } from "../../src/client/index.ts";
import { scoreText } from "../format/numbers.ts";
import { useScoreText } from "../state/score-display.ts";

interface ChangeProps<T> {
  readonly from: T | null | undefined;
  readonly to: T | null | undefined;
}

export function Change({ from, to }: ChangeProps<Score | string>): JSX.Element {
  const [before, after] = [from ?? "none", to ?? "none"].map((value) =>
    typeof value === "string" ? value : scoreText(value),
  );
  if (before === after) return <span class="note">{after}</span>;
  return (
    <span>
      <span class="note">{before} →</span> <strong>{after}</strong>
    </span>
  );
}

/** A change of score, as the board on screen shows scores. */
export function ScoreChange({ from, to }: ChangeProps<Score>): JSX.Element {
  const text = useScoreText();
  const [before, after] = [from ?? null, to ?? null].map((score) => (score === null ? null : text(score)));
  return <Change from={before} to={after} />;
}
