import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Output, Season, Sent } from "../../src/client/index.ts";
import { PlayerLink } from "../moderation/player-link.tsx";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Change } from "../ui/change.tsx";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Choice } from "../ui/fields.tsx";
import { Loaded } from "../ui/loaded.tsx";

const MOST_SHOWN = 100;

type Difference = Output<"rewardDifferences">;

/** Who gains and who loses a reward between two revisions. */
export function DifferencesCard({ season: { season_id, snapshots } }: { readonly season: Season }): JSX.Element {
  const [from, setFrom] = useState(snapshots.length - 1);
  const [to, setTo] = useState(snapshots.length);
  const answer = useAnswer(
    (signal) => firstDifferences({ params: { season: season_id, revision: to }, query: { from } }, signal),
    [season_id, from, to],
  );
  const options = Object.fromEntries(snapshots.map(({ revision }) => [revision, `Revision ${revision}`]));
  const columns: TableColumn<Difference>[] = [
    { title: "Player", cell: (row) => <PlayerLink season={season_id} id={row.player_id} /> },
    { title: "Rank", cell: (row) => <Change from={row.old_rank} to={row.new_rank} /> },
    { title: "Reward", cell: (row) => <Change from={row.old_bracket} to={row.new_bracket} /> },
  ];
  return (
    <Card title="Reward differences">
      <div class="fields">
        <Choice label="From" name="from" options={options} initial={`${from}`} onChoose={(value) => setFrom(+value)} />
        <Choice label="To" name="to" options={options} initial={`${to}`} onChoose={(value) => setTo(+value)} />
      </div>
      <Loaded answer={answer}>
        {(rows) => (
          <>
            <DataTable
              rows={rows.slice(0, MOST_SHOWN)}
              columns={columns}
              keyOf={(_, i) => i}
              empty="No reward differs."
            />
            {rows.length > MOST_SHOWN && (
              <p class="note">
                These are the first {MOST_SHOWN}. <code>rankledger rewards diff</code> lists them all.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** Reads one more difference than is shown and then hangs up, since there may be millions. */
async function firstDifferences(request: Sent<"rewardDifferences">, signal: AbortSignal): Promise<Difference[]> {
  const rows: Difference[] = [];
  for await (const row of api().lines("rewardDifferences", request, { signal })) {
    if (rows.push(row) > MOST_SHOWN) break;
  }
  return rows;
}
