import type { Job as ShownJob } from "../../contract/api/jobs.ts";
import { mayTouch } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import type { Feature, Parts } from "../feature.ts";
import type { Job, JobRunner } from "./job-runner.ts";

export function jobFeature({ engine }: Parts, jobs: JobRunner): Feature {
  const { catalog } = engine.context;
  return {
    handlers: {
      async getJob({ params: { id } }, caller) {
        await catalog.refresh();
        const job = jobs.get(id);
        if (job && mayTouch(caller, boardOf(job.seasonId))) return shownJob(job);
        throw new Refusal("not_found", `there is no job ${JSON.stringify(id)}`);
      },
      async listJobs({ query: { season, state, cursor, limit } }, caller) {
        if (cursor !== undefined && !/^\d+-\w+$/.test(cursor))
          throw new Refusal("invalid_cursor", "the cursor is not one that this list gave out");
        await catalog.refresh();
        const wanted = (job: Job): boolean =>
          mayTouch(caller, boardOf(job.seasonId)) &&
          (season === undefined || season === job.seasonId || season === boardOf(job.seasonId)) &&
          (state === undefined || state === job.state) &&
          (cursor === undefined || placeOf(job) < cursor);
        const found = jobs.all().filter(wanted);
        found.sort((a, b) => (placeOf(a) < placeOf(b) ? 1 : -1));
        return {
          jobs: found.slice(0, limit).map((job) => shownJob(job)),
          next_cursor: found.length > limit ? placeOf(found[limit - 1]) : null,
        };
      },
    },
    chores: [{ name: "jobs", everyMs: 500, run: () => jobs.tend() }],
    finish: () => jobs.idle(),
  };
}

/** A job's cursor, which sorts by the time that the job started. */
function placeOf(job: Job): string {
  return `${`${job.startedAt}`.padStart(15, "0")}-${job.id}`;
}

/** Each kind keeps its result in the form that the API shows. */
export function shownJob<Shown extends ShownJob = ShownJob>(job: Job): Shown {
  return {
    job_id: job.id,
    kind: job.kind,
    season_id: job.seasonId || undefined,
    state: job.state,
    progress: job.progress,
    author: job.author,
    started_at: timeText(job.startedAt),
    finished_at: job.finishedAt === undefined ? undefined : timeText(job.finishedAt),
    result: job.result,
    error: job.error,
  } as Shown;
}
