import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../client/index.ts";
import { type Run, show } from "./command.ts";
import { connect, RETRIES } from "./connection.ts";
import { clearProgress, drawProgress } from "./terminal/progress.ts";
import { tell } from "./terminal/terminal.ts";

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;

/** Waits for a job to end and shows its result. An audit that found a difference fails the command. */
export async function followJob(started: Job, run: Run<unknown>): Promise<void> {
  const client = connect(run.connection, RETRIES.patient);
  let job = started;
  for (let pauseMs = FIRST_POLL_MS; job.state === "running"; pauseMs = Math.min(pauseMs * 2, LONGEST_POLL_MS)) {
    if (job.error !== undefined) {
      clearProgress();
      throw new Error(`job ${job.job_id} is not complete, and the server keeps trying: ${job.error}`);
    }
    const { done, total } = job.progress;
    drawProgress(`${job.kind}: ${done} of ${total}`, total > 0 ? done / total : undefined);
    await sleep(pauseMs);
    job = await client.call("getJob", { params: { id: job.job_id } });
  }
  clearProgress();
  if (job.state === "failed") throw new Error(`${job.kind} of ${job.season_id} failed: ${job.error}`);
  const { season_id, job_id, result } = job;
  show(run, run.isJson ? job : { season_id, job_id, ...result, differences: undefined });
  if (job.kind === "bulk" || job.kind === "erasure" || job.result?.ok) return;
  for (const difference of job.result?.differences ?? []) tell(`difference: ${difference}`);
  process.exitCode = 1;
}
