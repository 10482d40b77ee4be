import type { JSX } from "preact";
import type { Output } from "../../src/client/index.ts";
import { Downloads } from "../files/downloads.tsx";
import { ZONE_OUTCOMES } from "../format/league.ts";
import { numberText } from "../format/numbers.ts";
import { PlayerLink } from "../moderation/player-link.tsx";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Tag } from "../ui/tag.tsx";
import { FirstRows, firstRows, type OptionalColumn } from "./first-rows.tsx";

/** Who is owed what by an approved revision. */
export function RewardsCard({ season, revision }: { readonly season: string; readonly revision: number }): JSX.Element {
  const answer = useAnswer(
    (signal) => firstRows(api().lines("rewards", { params: { season, revision } }, { signal })),
    [season, revision],
  );
  const columns: OptionalColumn<Output<"rewards">>[] = [
    { title: "Player", cell: (row) => <PlayerLink season={season} id={row.player_id} /> },
    { title: "Cohort", needs: "cohort", cell: (row) => row.cohort },
    { title: "Rank", kind: "number", cell: (row) => numberText(row.rank) },
    { title: "Zone", needs: "zone", cell: (row) => row.zone && <Tag word={ZONE_OUTCOMES[row.zone]} /> },
    { title: "Bracket", cell: (row) => <bdi>{row.bracket ?? "–"}</bdi> },
    { title: "Team bracket", needs: "team_bracket", cell: (row) => <bdi>{row.team_bracket ?? "–"}</bdi> },
    { title: "Amount", kind: "number", needs: "amount", cell: (row) => numberText(row.amount ?? 0) },
  ];
  const tools = (
    <>
      <span class="note">Revision {revision}</span>
      <Downloads
        what="rewards"
        name={`${season}-revision-${revision}-rewards`}
        jsonLines={() => api().bytes("rewards", { params: { season, revision } })}
        layout={async ({ rewardsLayout, shapeOf }) => rewardsLayout(await shapeOf(season))}
      />
    </>
  );
  return (
    <Card title="Rewards" tools={tools}>
      <FirstRows answer={answer} columns={columns} empty="Nobody has a reward." />
    </Card>
  );
}
