import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Entry, Score } from "../../src/client/index.ts";
import { columnsOf, countText } from "../format/numbers.ts";
import { useScoreText } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Chart } from "../ui/chart.tsx";
import { Loaded } from "../ui/loaded.tsx";

const MOST_POINTS = 200;
const REFRESH_MS = 5000;

interface Point {
  readonly at: string;
  readonly score: Score | null;
}

/** The standing after each of a player's latest records, from the ledger. */
export function RecordedScores({ target, player }: { readonly target: string; readonly player: string }): JSX.Element {
  const request = { params: { season: target, player }, query: { limit: MOST_POINTS } };
  const answer = useAnswer((signal) => api().call("history", request, { signal }), [target, player], REFRESH_MS);
  return (
    <Loaded answer={answer}>
      {({ records, next_cursor }) => (
        <ScoreChart
          caption={`Score over ${next_cursor ? "the last " : ""}${countText(records.length, "record")}`}
          points={records.map(({ committed_at, standing }) => ({ at: committed_at, score: standing })).reverse()}
        />
      )}
    </Loaded>
  );
}

/** Charts the scores that this page has seen, for viewers without the moderator's key that history needs. */
export function WatchedScores({ entry, asOf }: { readonly entry: Entry; readonly asOf: string }): JSX.Element | null {
  const [points, setPoints] = useState<Point[]>([{ at: entry.reached_at, score: entry.score }]);
  useEffect(() => setPoints((seen) => [...seen, { at: asOf, score: entry.score }].slice(-MOST_POINTS)), [asOf]);
  const hasChanged = points.some(({ score }) => `${score}` !== `${entry.score}`);
  return hasChanged ? <ScoreChart caption="Score while you watch" points={points} /> : null;
}

function ScoreChart({ caption, points }: { readonly caption: string; readonly points: Point[] }): JSX.Element | null {
  const scoreText = useScoreText();
  // A chart takes one value for each time, in order. The last of a commit is the one that was shown.
  const steps = [...new Map(points.map(({ at, score }) => [Date.parse(at) / 1000, score]))].sort(([a], [b]) => a - b);
  if (steps.length < 2) return null;
  return (
    <figure>
      <figcaption>{caption}</figcaption>
      <Chart
        kind="steps"
        x={steps.map(([seconds]) => seconds)}
        y={steps.map(([, score]) => (score === null ? null : columnsOf(score)[0]))}
        names={["Time", "Score"]}
        summary={`From ${scoreText(steps[0][1])} to ${scoreText(steps[steps.length - 1][1])}`}
      />
    </figure>
  );
}
