import type { JSX } from "preact";
import type { Output } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import type { ConsoleRoute } from "../state/route.ts";
import { useScoreText } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Chart } from "../ui/chart.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";

const BUCKETS = 30;

export function HistogramCard({ target, segment }: Pick<ConsoleRoute, "target" | "segment">): JSX.Element {
  const request = { params: { season: target }, query: { segment, buckets: BUCKETS } };
  const answer = useAnswer((signal) => api().call("histogram", request, { signal }), [target, segment], POLL_MS);
  return (
    <Card title="Score distribution">
      <Loaded answer={answer}>{(histogram) => <Histogram {...histogram} />}</Loaded>
    </Card>
  );
}

function Histogram({ buckets }: Output<"histogram">): JSX.Element {
  const scoreText = useScoreText();
  if (buckets.length === 0) return <Empty>Nobody has a score yet.</Empty>;
  const { from, to, count } = buckets.reduce((most, bucket) => (bucket.count > most.count ? bucket : most));
  return (
    <Chart
      kind="bars"
      x={buckets.map((bucket) => bucket.from)}
      y={buckets.map((bucket) => bucket.count)}
      names={["Scores from", "Players"]}
      summary={`The commonest scores are ${scoreText(from)} to ${scoreText(to)}, with ${countText(count, "player")}`}
    />
  );
}
