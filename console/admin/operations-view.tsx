import type { JSX } from "preact";
import type { Status } from "../../src/client/index.ts";
import { bytesText, numberText } from "../format/numbers.ts";
import { hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Figures } from "../ui/figures.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Tag } from "../ui/tag.tsx";
import { Time } from "../ui/time.tsx";
import { Outcomes } from "./outcomes.tsx";

const MOST_SEASONS = 50;

const COLUMNS: readonly TableColumn<Status["seasons"][number]>[] = [
  {
    title: "Season",
    cell: ({ season_id }) => <a href={hrefOf({ view: "standings", target: season_id })}>{season_id}</a>,
  },
  { title: "Status", cell: ({ status }) => <Tag word={status} /> },
  { title: "Outcomes", cell: ({ outcomes }) => <Outcomes counts={outcomes} /> },
  { title: "Players", kind: "number", cell: (season) => numberText(season.total_players) },
  { title: "Version", kind: "number", cell: (season) => numberText(season.leaderboard_version) },
  { title: "Freshness", kind: "number", cell: (season) => `${numberText(+season.freshness_seconds.toFixed(2))} s` },
  { title: "Lag", kind: "number", cell: (season) => numberText(season.lag_versions) },
  { title: "Queued", kind: "number", cell: (season) => numberText(season.queued) },
  { title: "Memory", kind: "number", cell: (season) => bytesText(season.memory_bytes) },
  { title: "Ledger", kind: "number", cell: (season) => bytesText(season.ledger_bytes) },
];

export function OperationsView(): JSX.Element {
  const answer = useAnswer(
    (signal) => api().call("status", { query: { limit: MOST_SEASONS } }, { signal }),
    [],
    POLL_MS,
  );
  return (
    <Page title="Operations">
      <Loaded answer={answer}>{(status) => <NodeStatus {...status} />}</Loaded>
    </Page>
  );
}

function NodeStatus({ node, database, started_at, boards, loaded_seasons, memory, seasons }: Status): JSX.Element {
  return (
    <div class="stack">
      <div class="split even">
        <Card title="This node" tools={<code>{node}</code>}>
          <Figures
            of={{
              Boards: numberText(boards),
              "Loaded seasons": numberText(loaded_seasons),
              Database: database === "sqlite" ? "SQLite" : "PostgreSQL",
              "Up since": <Time at={started_at} />,
            }}
          />
        </Card>
        <Card title="Memory">
          <Figures
            of={{
              Resident: bytesText(memory.resident_bytes),
              Index: bytesText(memory.index_bytes),
              "Kept versions": bytesText(memory.kept_versions_bytes),
              "Frozen seasons": bytesText(memory.table_cache_bytes),
              Duplicates: bytesText(memory.duplicate_table_bytes),
            }}
          />
        </Card>
      </div>
      <Card title={seasons.length < loaded_seasons ? `The ${seasons.length} largest loaded seasons` : "Loaded seasons"}>
        <DataTable rows={seasons} columns={COLUMNS} keyOf={({ season_id }) => season_id} empty="No season is loaded." />
        <p class="note">
          Freshness is how far this node may be behind the ledger, and lag is the commits that it has yet to apply.
          Outcomes count from when the season was loaded.
        </p>
      </Card>
    </div>
  );
}
