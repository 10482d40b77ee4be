import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Output, Season } from "../../src/client/index.ts";
import { Downloads } from "../files/downloads.tsx";
import { ZONE_OUTCOMES } from "../format/league.ts";
import { PlayerLink } from "../moderation/player-link.tsx";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Change } from "../ui/change.tsx";
import { Choice } from "../ui/fields.tsx";
import { FirstRows, firstRows, type OptionalColumn } from "./first-rows.tsx";

type Difference = Output<"rewardDifferences">;

/** Who gains and who loses a reward between two revisions. */
export function DifferencesCard({ season: { season_id, snapshots } }: { readonly season: Season }): JSX.Element {
  const [from, setFrom] = useState(snapshots.length - 1);
  const [to, setTo] = useState(snapshots.length);
  const request = { params: { season: season_id, revision: to }, query: { from } };
  const answer = useAnswer(
    (signal) => firstRows(api().lines("rewardDifferences", request, { signal })),
    [season_id, from, to],
  );
  const options = Object.fromEntries(snapshots.map(({ revision }) => [revision, `Revision ${revision}`]));
  const columns: OptionalColumn<Difference>[] = [
    { title: "Player", cell: (row) => <PlayerLink season={season_id} id={row.player_id} /> },
    { title: "Cohort", needs: "cohort", cell: (row) => row.cohort },
    { title: "Rank", cell: (row) => <Change from={row.old_rank} to={row.new_rank} /> },
    {
      title: "Zone",
      needs: "new_zone",
      cell: ({ old_zone, new_zone }) => (
        <Change from={old_zone && ZONE_OUTCOMES[old_zone]} to={new_zone && ZONE_OUTCOMES[new_zone]} />
      ),
    },
    { title: "Reward", cell: (row) => <Change from={row.old_bracket} to={row.new_bracket} /> },
    {
      title: "Team bracket",
      needs: "new_team_bracket",
      cell: (row) => <Change from={row.old_team_bracket} to={row.new_team_bracket} />,
    },
    { title: "Amount", needs: "new_amount", cell: (row) => <Change from={row.old_amount} to={row.new_amount} /> },
  ];
  const downloads = (
    <Downloads
      what="differences"
      name={`${season_id}-differences-${from}-${to}`}
      jsonLines={() => api().bytes("rewardDifferences", request)}
      layout={(writers) => writers.DIFFERENCES_LAYOUT}
    />
  );
  return (
    <Card title="Reward differences" tools={downloads}>
      <div class="fields">
        <Choice label="From" name="from" options={options} initial={`${from}`} onChoose={(value) => setFrom(+value)} />
        <Choice label="To" name="to" options={options} initial={`${to}`} onChoose={(value) => setTo(+value)} />
      </div>
      <FirstRows answer={answer} columns={columns} empty="No reward differs." />
    </Card>
  );
}
