import type { JSX } from "preact";
import { numberText, scoreText } from "../format/numbers.ts";
import type { BoardContext } from "../state/board-context.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Figures } from "../ui/figures.tsx";
import { isRefusal, Loaded } from "../ui/loaded.tsx";
import { Tag } from "../ui/tag.tsx";
import { Time } from "../ui/time.tsx";
import { EmbedCard } from "./embed-card.tsx";

export function SummaryCard({ route: { target, segment }, board }: BoardContext): JSX.Element | null {
  const answer = useAnswer(() => api().top(target, { segment, limit: 1 }), [target, segment], POLL_MS);
  if (isRefusal(answer.error)) return null;
  return (
    <>
      <Card title={answer.data?.season_id ?? "Season"} tools={answer.data && <Tag word={answer.data.status} />}>
        <Loaded answer={answer}>
          {({ total_players, leaderboard_version, as_of, entries: [best] }) => (
            <Figures
              of={{
                Players: numberText(total_players),
                "Best score": scoreText(best?.score ?? null),
                Version: numberText(leaderboard_version),
                "As of": <Time at={as_of} />,
              }}
            />
          )}
        </Loaded>
      </Card>
      {answer.data && (board?.public ?? true) && <EmbedCard target={target} segment={segment} />}
    </>
  );
}
