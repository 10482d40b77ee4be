import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Season } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Figures } from "../ui/figures.tsx";
import { Form } from "../ui/form.tsx";
import { JobProgress } from "../ui/job-progress.tsx";
import { Failure, Loaded } from "../ui/loaded.tsx";
import { Time } from "../ui/time.tsx";
import { ClaimsCard } from "./claims-card.tsx";
import { DifferencesCard } from "./differences-card.tsx";
import { RewardsCard } from "./rewards-card.tsx";
import { closeSeason } from "./season-steps.tsx";
import { SnapshotsCard } from "./snapshots-card.tsx";

const STAGES: Record<Season["status"], string> = {
  UPCOMING: "Yet to start",
  OPEN: "Taking results",
  CLOSING: "In its grace",
  FROZEN: "Awaiting approval",
  FINAL: "Ready to pay",
};

export function SeasonDetail({ season }: { readonly season: string }): JSX.Element {
  const answer = useAnswer((signal) => api().call("getSeason", { params: { season } }, { signal }), [season], POLL_MS);
  return (
    <div class="stack">
      <Loaded answer={answer}>
        {(found) => (
          <>
            <LifecycleCard season={found} />
            <SnapshotsCard season={found} />
            {found.snapshots.length > 1 && <DifferencesCard key={found.snapshots.length} season={found} />}
            <Payments season={found} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Payments({ season: { season_id, snapshots } }: { readonly season: Season }): JSX.Element | null {
  const approved = snapshots.findLast((snapshot) => snapshot.approved && !snapshot.withdrawn);
  if (!approved) return null;
  return (
    <>
      <ClaimsCard season={season_id} />
      <RewardsCard season={season_id} revision={approved.revision} />
    </>
  );
}

function LifecycleCard({ season }: { readonly season: Season }): JSX.Element {
  const { season_id, status, grace_ends_at, watermark, mismatch } = season;
  const [jobId, setJobId] = useState<string>();
  const verify = async (): Promise<void> =>
    setJobId((await api().call("verifySeason", { params: { season: season_id } })).job_id);
  const tools = (
    <>
      <Form inline onSubmit={verify}>
        <button type="submit">Verify ledger</button>
      </Form>
      {status === "OPEN" && (
        <button type="button" class="danger" onClick={() => closeSeason(season_id)}>
          Close season
        </button>
      )}
    </>
  );
  return (
    <Card title={season_id} tools={tools}>
      <ol class="stages">
        {Object.entries(STAGES).map(([stage, meaning]) => (
          <li key={stage} aria-current={stage === status ? "step" : undefined}>
            {stage} <small>{meaning}</small>
          </li>
        ))}
      </ol>
      {mismatch && <Failure>The season cannot freeze: {mismatch}</Failure>}
      <Figures
        of={{
          Players: numberText(season.total_players),
          Version: numberText(season.leaderboard_version),
          ...(watermark !== null && { "Frozen at version": numberText(watermark) }),
          ...(status === "CLOSING" && grace_ends_at && { "Grace ends": <Time at={grace_ends_at} /> }),
        }}
      />
      {jobId && <JobProgress key={jobId} id={jobId} />}
    </Card>
  );
}
