import type { JSX } from "preact";
import type { Season, Snapshot } from "../../src/client/index.ts";
import { countText, numberText } from "../format/numbers.ts";
import { Card } from "../ui/card.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Tag } from "../ui/tag.tsx";
import { approve, revise } from "./season-steps.tsx";

export function SnapshotsCard({ season: { season_id, snapshots } }: { readonly season: Season }): JSX.Element {
  const newestFirst = snapshots.toSorted((a, b) => b.revision - a.revision);
  const tools = snapshots.length > 0 && (
    <button type="button" onClick={() => revise(season_id)}>
      New revision
    </button>
  );
  function approval(snapshot: Snapshot): JSX.Element {
    if (snapshot.approved) return <Tag word="approved" />;
    if (snapshot !== newestFirst[0]) return <Tag word="superseded" />;
    return (
      <button type="button" class="primary" onClick={() => approve(season_id, snapshot)}>
        Approve
      </button>
    );
  }
  return (
    <Card title="Snapshots" tools={tools}>
      <DataTable
        rows={newestFirst}
        keyOf={({ revision }) => revision}
        empty="The first snapshot is made when the season freezes."
        columns={[
          { title: "Revision", cell: ({ revision }) => <strong>{revision}</strong> },
          { title: "SHA-256", cell: hashOf },
          { title: "Players", kind: "number", cell: (snapshot) => numberText(snapshot.total_players) },
          { title: "Version", kind: "number", cell: (snapshot) => numberText(snapshot.leaderboard_version) },
          { title: "Approval", kind: "actions", cell: approval },
        ]}
      />
    </Card>
  );
}

function hashOf({ sha256, teams_sha256, erasures }: Snapshot): JSX.Element {
  return (
    <div>
      <code>{sha256}</code>
      {teams_sha256 && (
        <small>
          Teams: <code>{teams_sha256}</code>
        </small>
      )}
      {erasures?.[0] && (
        <small>
          Before {countText(erasures.length, "erasure")}: <code>{erasures[0].sha256_before}</code>
        </small>
      )}
    </div>
  );
}
