import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Status } from "../../src/client/index.ts";
import { bytesText, numberText, rateText } from "../format/numbers.ts";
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
import { HoldersCard } from "./holders-card.tsx";
import { Outcomes } from "./outcomes.tsx";
import { type Rates, ratesBetween, unreachable, type Verdict, verdictOf, WINDOW_MS } from "./verdict.ts";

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
  const rates = useRates(answer.data);
  const verdict = answer.error ? unreachable(answer.error) : answer.data && verdictOf(answer.data, rates);
  return (
    <Page title="Operations">
      <div class="stack">
        {verdict && <VerdictCard verdict={verdict} rates={answer.error ? undefined : rates} />}
        {(answer.data || !answer.error) && <Loaded answer={answer}>{(status) => <NodeStatus {...status} />}</Loaded>}
      </div>
    </Page>
  );
}

/** Behind a load balancer the answers come from several nodes, so each is compared with its own node's. */
function useRates(status: Status | undefined): Rates | undefined {
  const seen = useRef<Status[]>([]);
  if (!status?.traffic) return undefined;
  const since = Date.parse(status.traffic.measured_at) - WINDOW_MS;
  const recent = seen.current.filter(
    (other) => other !== status && Date.parse(other.traffic?.measured_at ?? "") >= since,
  );
  seen.current = [...recent, status];
  const before = recent.find(
    ({ node, started_at }) => node === status.node && started_at === status.started_at,
  )?.traffic;
  return before && ratesBetween(before, status.traffic);
}

function VerdictCard({
  verdict,
  rates,
}: {
  readonly verdict: Verdict;
  readonly rates: Rates | undefined;
}): JSX.Element {
  const rate = (name: keyof Rates): string => (rates ? rateText(rates[name]) : "–");
  return (
    <section class="card verdict" data-tone={verdict.tone} aria-label="Verdict">
      <div>
        <h2 aria-live="polite">{verdict.title}</h2>
        <p>{verdict.cause}</p>
      </div>
      <Figures
        of={{
          "Events recorded": rate("recorded"),
          "Events rejected": rate("rejected"),
          "Failed writes": rate("failedWrites"),
          "Server errors": rate("errors"),
        }}
      />
    </section>
  );
}

function NodeStatus(status: Status): JSX.Element {
  const { node, database, started_at, boards, loaded_seasons, memory, sealing, traffic, copies, seasons } = status;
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
              "Table cache": bytesText(memory.table_cache_bytes),
              Duplicates: bytesText(memory.duplicate_table_bytes),
            }}
          />
        </Card>
      </div>
      <div class="split even">
        <Card title="Events since the start">
          <Outcomes counts={traffic?.events ?? {}} />
        </Card>
        <Card title="Sealed storage">
          <Figures
            of={{
              "As written": bytesText(sealing.sealed_bytes),
              Stored: bytesText(sealing.block_bytes),
              "Yet to seal": bytesText(sealing.waiting_bytes),
            }}
          />
          {sealing.held && <p class="note">Nothing is sealed while a node of release 0.1.0 may be in the cluster.</p>}
        </Card>
      </div>
      {copies && <HoldersCard copies={copies} self={node} />}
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
