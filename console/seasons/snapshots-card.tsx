import type { JSX } from "preact";
import type { Season, Snapshot } from "../../src/client/index.ts";
import { countText, numberText } from "../format/numbers.ts";
import { hrefOf } from "../state/route.ts";
import { Card } from "../ui/card.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Tag } from "../ui/tag.tsx";
import { approve, revise } from "./season-steps.tsx";

export function SnapshotsCard({ season, open }: { readonly season: Season; readonly open?: Snapshot }): JSX.Element {
  const { season_id, snapshots, needs_revision } = season;
  const newestFirst = snapshots.toSorted((a, b) => b.revision - a.revision);
  const tools = snapshots.length > 0 && (
    <button type="button" class={needs_revision && "primary"} onClick={() => revise(season_id)}>
      New revision
    </button>
  );
  function approval(snapshot: Snapshot): JSX.Element {
    if (snapshot.withdrawn) return <Tag word="withdrawn" />;
    if (snapshot.approved) return <Tag word="approved" />;
    if (snapshot !== newestFirst[0]) return <Tag word="superseded" />;
    if (needs_revision) return <Tag word="overtaken" />;
    return (
      <button type="button" class="primary" onClick={() => approve(season_id, snapshot)}>
        Approve
      </button>
    );
  }
  const link = ({ revision }: Snapshot): JSX.Element => (
    <a
      href={hrefOf({ view: "seasons", target: season_id, revision: `${revision}` })}
      aria-current={revision === open?.revision || undefined}
    >
      <b>Revision&nbsp;{revision}</b>
    </a>
  );
  return (
    <Card title="Snapshots" tools={tools}>
      <DataTable
        rows={newestFirst}
        keyOf={({ revision }) => revision}
        empty="The first snapshot is made when the season freezes."
        columns={[
          { title: "Open", cell: link },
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
