import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { claim, corrected, outcomeOf, settle } from "../support/paying.ts";
import { adjustment, approve, lines } from "../support/revisions.ts";
import { admin, audit, closeNow, DAY, pass } from "../support/seasons.ts";

/** Of a pair, the later one's `operator` wins. */
const SETTINGS = {
  league: { league: { divisions: ["low", "high"], size: 3, promote: 1, demote: 1 } },
  teams: { teams: { segment: "clan", best: 2, brackets: [{ name: "clan cup", max_rank: 1 }] } },
  series: { operator: "sum", series: { sources: ["round"], points: [9, 6, 4, 3, 2] } },
  max_attempts: { max_attempts: 2 },
  best_of: { operator: "sum", best_of: 2 },
  window_days: { window_days: 3 },
  prizes: { prizes: [10, 5] },
  "operator: best": { operator: "best" },
  "operator: latest": { operator: "latest" },
  "operator: sum": { operator: "sum" },
  "order: asc": { order: "asc" },
  columns: { columns: [{ name: "wins" }, { name: "time", order: "asc" }] },
  "ties: shared": { ties: "shared" },
  "ties: earliest": { ties: "earliest" },
  "ties: dense": { ties: "dense" },
  partitions: { partitions: 2 },
  schedule: { schedule: { every: "day" } },
  carry_over: { carry_over: true },
  review_above: { review_above: 100 },
};
const NAMES = Object.keys(SETTINGS);
const settingOf = (name) => name.split(":")[0];
const PAIRS = NAMES.flatMap((a, i) => NAMES.slice(i + 1).map((b) => [a, b])).filter(
  ([a, b]) => settingOf(a) !== settingOf(b),
);
/** The refusals that are not about a competition, and so are not in the page's table. */
const OTHER_REFUSALS = {
  "order: asc + columns": "on each column",
  "ties: dense + partitions": "dense ranks do not add",
};

const page = readFileSync(new URL("../../docs/competitions.md", import.meta.url), "utf8");
const [header, , ...rows] = page
  .slice(page.indexOf("| with |"))
  .match(/^\|.*/gm)
  .map((row) => row.split("|").map((cell) => /`(.*)`/.exec(cell)?.[1] ?? cell.trim()));

/** Why the page says that a pair is refused, or undefined if it says that it works. */
function documentedReason(a, b) {
  if (!header.includes(a)) return OTHER_REFUSALS[`${a} + ${b}`];
  const cell = rows.find((row) => row[1] === b)[header.indexOf(a)];
  if (cell === "yes") return undefined;
  const [, note] = /^no \((\d+)\)$/.exec(cell);
  return new RegExp(`^${note}\\. (?:.*since )?([^.]+)`, "m").exec(page)[1].toLowerCase();
}

/** With these, one season bears on the next, so two are played. */
const SPAN_SEASONS = ["league", "schedule", "carry_over"];
const PLAYERS = ["ana", "bo", "cy", "di", "eve"];

/** Three events each, with ties. A series gets its points from a round that is played in its place. */
async function playSeason(node, settings, isFirst = false) {
  const events = [...PLAYERS, "guest"].flatMap((player, i) =>
    [1, 2, 3].map((n) => {
      const score = (i >> 1) + n;
      const segments = { clan: i % 2 ? "red" : "blue" };
      return node.event(`${node.time.now}-${n}`, player, settings.columns ? [score, n] : score, n - 10, { segments });
    }),
  );
  const results = await node.apply(settings.series ? "round" : "cup", events);
  expect(results.filter(({ status }) => status === "rejected")).toEqual([]);
  if (isFirst) await node.ok("POST", "/admin/v1/players/guest:merge", { into: "bo", merge_id: "m", reason: "linked" });
  if (settings.series) await closeNow(node, results[0].season_id);
  await settle(node);
  const { season_id, total_players } = await node.ok("GET", admin("cup"));
  if (isFirst) expect((await node.top("cup")).map(({ player_id }) => player_id)).not.toContain("guest");
  expect(total_players).toBeGreaterThanOrEqual(PLAYERS.length);
  if (settings.schedule) await pass(node, DAY);
  else await closeNow(node, season_id);
  await settle(node);
  await approve(node, season_id, 1);
  return season_id;
}

test.each(PAIRS)("%s + %s is refused with its reason, or works from the first event to the audit", async (a, b) => {
  const node = await openNode();
  const common = { segments: ["clan"], grace_seconds: 0 };
  const settings = { ...common, brackets: [{ name: "top", max_rank: 1 }], ...SETTINGS[a], ...SETTINGS[b] };
  const made = await node.call("PUT", "/admin/v1/boards/cup", settings);
  const reason = documentedReason(a, b);
  if (reason) return expect([made.status, made.body.detail]).toEqual([400, expect.stringContaining(reason)]);
  expect(made.status, made.text).toBeLessThan(300);
  if (settings.series) await node.board("round", { ...common, auto_approve: true });
  await node.ok("PUT", "/internal/v1/players/cy/profile", { private: true });

  const season = await playSeason(node, settings, true);
  const paid = async () =>
    (await lines(node, admin(season, "/snapshots/latest/rewards"))).map(({ player_id }) => player_id);
  const [cheat] = await paid();
  expect(outcomeOf(await claim(node, season, cheat))).toBe("claimed");
  await corrected(node, season, [adjustment("ban", cheat, { scope: "season" })]);
  const [winner, ...others] = await paid();
  expect([winner, ...others]).not.toContain(cheat);
  expect(outcomeOf(await claim(node, season, winner))).toBe("claimed");
  await node.ok("DELETE", `/admin/v1/players/${winner}`);
  await settle(node);
  expect(await paid()).toEqual([null, ...others]);

  const seasons = [season];
  if (SPAN_SEASONS.some((name) => name in settings)) seasons.push(await playSeason(node, settings));
  expect(new Set(seasons).size).toBe(seasons.length);
  for (const one of seasons) expect((await audit(node, one)).differences).toEqual([]);
  expect(node.logged).toEqual([]);
});
