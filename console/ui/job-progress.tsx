import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Job } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { api } from "../state/session.ts";
import { changes, useAnswer } from "../state/use-answer.ts";
import { Failure, Loaded } from "./loaded.tsx";

const PROGRESS_MS = 500;

/** Follows a job to its end. Give it the job's id as its `key`. */
export function JobProgress({ id }: { readonly id: string }): JSX.Element {
  const [ended, setEnded] = useState(false);
  const job = useAnswer(
    (signal) => api().call("getJob", { params: { id } }, { signal }),
    [id],
    ended ? undefined : PROGRESS_MS,
  );
  useEffect(() => {
    if ((job.data?.state ?? "running") === "running") return;
    setEnded(true);
    changes.set(changes.value + 1);
  }, [job.data?.state]);
  return <Loaded answer={job}>{outcomeOf}</Loaded>;
}

function outcomeOf(job: Job): JSX.Element {
  if (job.state === "failed") return <Failure>The job failed: {job.error}</Failure>;
  if (job.state === "running" || !job.result) {
    return <progress aria-label="Progress" value={job.progress.done} max={job.progress.total || 1} />;
  }
  if ("ok" in job.result && !job.result.ok) return <Failure>{job.result.differences.join("; ")}</Failure>;
  return (
    <p class="success" role="status">
      {"ok" in job.result
        ? `The ledger matches: ${countText(job.result.commits, "commit")}, ${countText(job.result.total_players, "player")}.`
        : "records" in job.result
          ? `Done: ${countText(job.result.records, "record")} of ${countText(job.result.players, "player")}.`
          : `Erased ${countText(job.result.players, "player")} from ${countText(job.result.seasons, "season")}.`}
    </p>
  );
}
