import type { JSX } from "preact";
import type { Snapshot, StoredEntry } from "../../src/client/index.ts";
import { Downloads } from "../files/downloads.tsx";
import { numberText } from "../format/numbers.ts";
import { PlayerLink } from "../moderation/player-link.tsx";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { ScoreText } from "../ui/score.tsx";
import { FirstRows, firstRows, type OptionalColumn } from "./first-rows.tsx";
import { Terms } from "./terms.tsx";

const PLACES_SHOWN = 10;

/** One revision's terms and standings. */
export function RevisionCard({
  season,
  snapshot,
}: {
  readonly season: string;
  readonly snapshot: Snapshot;
}): JSX.Element {
  const { revision, sha256, teams_sha256 } = snapshot;
  const request = { params: { season, revision } };
  const name = `${season}-revision-${revision}`;
  const answer = useAnswer(
    (signal) => firstRows(api().lines("snapshotStandings", request, { signal }), PLACES_SHOWN),
    [season, revision, sha256],
  );
  const columns: OptionalColumn<StoredEntry>[] = [
    { title: "Rank", cell: (row) => numberText(row.rank) },
    { title: "Player", cell: (row) => <PlayerLink season={season} id={row.player_id} /> },
    { title: "Score", kind: "number", cell: (row) => <ScoreText score={row.score} /> },
  ];
  const downloads = (
    <Downloads
      what="standings"
      name={`${name}-standings`}
      jsonLines={() => api().bytes("snapshotStandings", request)}
      layout={async ({ standingsLayout, shapeOf }) => standingsLayout(await shapeOf(season))}
    />
  );
  return (
    <Card title={`Revision ${revision}`} tools={downloads}>
      <Terms snapshot={snapshot} />
      <FirstRows answer={answer} columns={columns} empty="Nobody is ranked." />
      {teams_sha256 && (
        <div class="row">
          Teams
          <Downloads
            what="teams"
            name={`${name}-teams`}
            jsonLines={() => api().bytes("snapshotTeams", request)}
            layout={async ({ teamsLayout, shapeOf }) => teamsLayout(await shapeOf(season))}
          />
        </div>
      )}
    </Card>
  );
}
