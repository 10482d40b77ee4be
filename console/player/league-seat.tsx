import type { JSX } from "preact";
import { ZONE_OUTCOMES } from "../format/league.ts";
import { numberText } from "../format/numbers.ts";
import { hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Figures } from "../ui/figures.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Tag } from "../ui/tag.tsx";

/** A player's division and cohort, and how their previous season ended. */
export function LeagueSeat({ target, player }: { readonly target: string; readonly player: string }): JSX.Element {
  const request = { params: { season: target, player } };
  const answer = useAnswer((signal) => api().call("league", request, { signal }), [target, player], POLL_MS);
  const cohortIn = (season: string): string => hrefOf({ view: "league", target: season, player });
  return (
    <Loaded answer={answer}>
      {({ division, cohort, previous }) => (
        <>
          <Figures
            of={{
              Division: division,
              Cohort: cohort === null ? "Not seated" : <a href={cohortIn(target)}>{cohort}</a>,
            }}
          />
          {previous && (
            <p class="note">
              Rank {numberText(previous.rank)} in a {previous.division} cohort of{" "}
              <a href={cohortIn(previous.season_id)}>{previous.season_id}</a>{" "}
              <Tag word={ZONE_OUTCOMES[previous.zone]} />
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
