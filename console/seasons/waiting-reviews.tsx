import type { JSX } from "preact";
import { countText } from "../format/numbers.ts";
import { reviewPage } from "../moderation/review-card.tsx";
import { hrefOf } from "../state/route.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";

const MOST_COUNTED = 100;

/** The results that an approval would leave out, because no moderator has judged them. */
export function WaitingReviews({ season }: { readonly season: string }): JSX.Element {
  const answer = useAnswer((signal) => reviewPage(season, { limit: MOST_COUNTED }, signal), [season]);
  return (
    <Loaded answer={answer}>
      {({ events, next_cursor }) =>
        events.length === 0 ? (
          <p>No result waits for review.</p>
        ) : (
          <p class="caution">
            Left out, and waiting for review: {next_cursor && "at least "}
            <a href={hrefOf({ view: "moderation", target: season })}>
              {countText(events.length, "late or held result")}
            </a>
            .
          </p>
        )
      }
    </Loaded>
  );
}
