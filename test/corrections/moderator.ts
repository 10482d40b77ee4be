// Short ways to correct a board on an in-process node.
import { until } from "../support/server.ts";

let serial = 0;

const make = (kind, fields) => ({ adjustment_id: `a${++serial}`, kind, reason: "test", ...fields });

export const set = (player_id, score, more = {}) => make("set", { player_id, score, ...more });
export const voided = (player_id, event_id, more = {}) => make("void", { player_id, event_id, ...more });
export const admit = (player_id, event_id, more = {}) => make("admit", { player_id, event_id, ...more });
export const ban = (player_id, more = {}) => make("ban", { player_id, ...more });
export const unban = (player_id, more = {}) => make("unban", { player_id, ...more });
export const move = (player_id, segments, more = {}) => make("move", { player_id, segments, ...more });
export const revert = (target_id, more = {}) => make("revert", { target_id, ...more });
export const id = (adjustment_id) => ({ adjustment_id });

export const DAY = 86_400_000;

/** Such as "1 ana 900, 2 bo 800". */
export async function table(node, season, query = "") {
  return (await node.top(season, query)).map((entry) => `${entry.rank} ${entry.player_id} ${entry.score}`).join(", ");
}

/** Every item of a list, through all its pages. */
export async function listed(node, path, field, limit = 1000) {
  const first = `/internal/v1/${path}${path.includes("?") ? "&" : "?"}limit=${limit}`;
  const items: any[] = [];
  for (let page = await node.ok("GET", first); ; page = await node.ok("GET", `${first}&cursor=${page.next_cursor}`)) {
    items.push(...page[field]);
    if (!page.next_cursor) return items;
  }
}

export const startBulk = (node, season, body) =>
  node.ok("POST", `/internal/v1/seasons/${season}/bulk`, { bulk_id: `b${++serial}`, reason: "test", ...body });

export function ended(node, { job_id }) {
  return until("the job's end", async () => {
    const job = await node.ok("GET", `/internal/v1/jobs/${job_id}`);
    return job.state !== "running" && job;
  });
}

export const bulk = async (node, season, body) => ended(node, await startBulk(node, season, body));
