import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

export const admin = (season, rest = "") => `/admin/v1/seasons/${season}${rest}`;
export const places = (entries) => entries.map((entry) => `${entry.rank} ${entry.player_id} ${entry.score}`);
export const sha256 = (text) => createHash("sha256").update(text).digest("hex");
export const parseLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Moves the clock, and lets the background work catch up. */
export async function pass(node, milliseconds) {
  node.time.now += milliseconds;
  await node.chores();
}

/** Closes a season with no grace, and gives it as it then stands. */
export async function closeNow(node, season) {
  await node.ok("POST", admin(season, "/close"), { grace_seconds: 0 });
  await pass(node, 1000);
  return node.ok("GET", admin(season));
}

export async function standings(node, season, revision, query = "") {
  return (await node.call("GET", admin(season, `/snapshots/${revision}/standings${query}`))).text;
}

/** One event for each player, completed a second ago. */
export function play(node, season, scores, extras = {}) {
  const events = Object.entries(scores).map(([player, score]) =>
    node.event(`${node.time.now}-${score}`, player, score, -1000, extras),
  );
  return node.apply(season, events);
}

export const ban = (player_id, scope = "season") => ({
  adjustment_id: `ban-${player_id}`,
  kind: "ban",
  player_id,
  scope,
  reason: "cheating",
});

/** Runs `verify` or `rebuild` to its end, and gives the result. */
export async function audit(node, season, kind = "verify") {
  let job = await node.ok("POST", admin(season, `/${kind}`));
  while (job.state === "running") {
    await setImmediate();
    job = await node.ok("GET", `/internal/v1/jobs/${job.job_id}`);
  }
  if (job.state === "failed") throw new Error(job.error);
  return job.result;
}
