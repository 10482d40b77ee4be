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
import { RevisionCard } from "./revision-card.tsx";
import { RewardsCard } from "./rewards-card.tsx";
import { closeSeason } from "./season-steps.tsx";
import { SnapshotsCard } from "./snapshots-card.tsx";
import { payingRevision, pays } from "./terms.tsx";
import { Verdict } from "./verdict.tsx";

const STAGES: Record<Season["status"], string> = {
  UPCOMING: "Yet to start",
  OPEN: "Taking results",
  CLOSING: "In its grace",
  FROZEN: "Standings fixed",
  FINAL: "Approved",
};

/** `revision` is the one to open. Without such a revision, the newest is open. */
export function SeasonDetail({
  season,
  revision,
}: {
  readonly season: string;
  readonly revision: number;
}): JSX.Element {
  const answer = useAnswer((signal) => api().call("getSeason", { params: { season } }, { signal }), [season], POLL_MS);
  return (
    <div class="stack">
      <Loaded answer={answer}>{(found) => <Cards season={found} revision={revision} />}</Loaded>
    </div>
  );
}

function Cards({ season, revision }: { readonly season: Season; readonly revision: number }): JSX.Element {
  const { season_id, snapshots } = season;
  const open = snapshots.find((snapshot) => snapshot.revision === revision) ?? snapshots.at(-1);
  const paying = payingRevision(snapshots);
  const paid = snapshots.filter((snapshot) => snapshot.approved && pays(snapshot));
  return (
    <>
      <LifecycleCard season={season} />
      <SnapshotsCard season={season} open={open} />
      {paying && paid.some((snapshot) => snapshot !== paying) && (
        <ClaimsCard season={season_id} against={paying.revision} />
      )}
      {open && paid.includes(open) && !open.withdrawn && <RewardsCard season={season_id} revision={open.revision} />}
      {paid.length > 0 && <ClaimsCard season={season_id} />}
      {snapshots.length > 1 && <DifferencesCard key={snapshots.length} season={season} />}
      {open && <RevisionCard season={season_id} snapshot={open} />}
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
      <Verdict season={season} />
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
