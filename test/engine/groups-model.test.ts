// Teams, segment values and the change feed's segments through a season's life, held against the naive model.
import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { openNode } from "../support/engine.ts";
import { erase } from "../support/erasure.ts";
import { naiveTeams } from "../support/group-model.ts";
import { SeasonModel } from "../support/model.ts";
import { random } from "../support/naive.ts";
import { admin, audit, closeNow, parseLines, pass, sha256 } from "../support/seasons.ts";
import { someSettings, Workload } from "../support/workload.ts";

const READ = "/v1/seasons/arena.1";
const SEEDS = Number(process.env.GROUP_SEEDS ?? 8);

/** Follows a list's cursors to its end. */
async function listAll(node, path, field) {
  const all: any[] = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await node.ok("GET", `${path}${cursor && `&cursor=${cursor}`}`);
    all.push(...page[field]);
    cursor = page.next_cursor;
  }
  return all;
}

/** The workload has three values, and more make for more ties between teams. */
function spread(command, next) {
  const region = command.segments?.region;
  if (/^v\d$/.test(region)) command.segments.region += ["-", "\u{1F600}", "\uFF5E"][next(3)];
  return command;
}

/** Replays the feed: each change must start from where the player's last one ended. */
async function segmentsByFeed(node) {
  const held = new Map();
  for (let after = 0, newest = 1; after < newest; ) {
    const page = await node.ok("GET", `${READ}/changes?after=${after}&limit=20`);
    for (const { player_id, old_segments, new_segments } of page.changes.filter((change) => change.player_id)) {
      expect(old_segments).toEqual(held.get(player_id) ?? null);
      held.set(player_id, new_segments);
    }
    [after, newest] = [page.next_after, page.leaderboard_version];
  }
  return Object.fromEntries([...held].filter(([, segments]) => segments));
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))("seed %i: the groups are the model's", async (seed) => {
  const next = random(seed);
  // Every sixth board has partitions, and so no teams.
  const teams = seed % 6 < 5 && {
    segment: "region",
    best: [undefined, 1, 2][next(3)],
    min_members: [undefined, 1, 2][next(3)],
  };
  const settings: any = {
    ...someSettings(next),
    segments: ["platform", "region"],
    ...(teams
      ? { teams, partitions: 1, ties: ["shared", "earliest", "dense"][seed % 3] }
      : { partitions: 3, ties: "shared" }),
  };
  const [model, workload] = [new SeasonModel(settings), new Workload(next, settings, 24)];
  let node = await openNode();
  await node.board("arena", settings);
  const erased = new Set();
  let past: any[] = [];

  async function adjust() {
    const { now } = node.time;
    const drawn = Array.from({ length: 3 }, () => spread(workload.adjustment(now), next));
    const adjustments = drawn.filter(({ player_id }) => !erased.has(player_id));
    await node.adjust("arena.1", adjustments);
    for (const adjustment of adjustments) model.adjust(adjustment, now);
  }

  async function eraseSomeone(frozen) {
    const player = `p${next(24)}`;
    await erase(node, player);
    model.erase(player, { frozen });
    erased.add(player);
  }

  async function compare({ version, values, teams }) {
    expect(await listAll(node, `${READ}/segments/region?limit=4&version=${version}`, "values")).toEqual(values);
    if (!teams) return;
    expect(await listAll(node, `${READ}/teams/top?limit=4&version=${version}`, "entries")).toEqual(teams);
    const place = next(teams.length);
    if (!teams[place]) return;
    const team = `${READ}/teams/${encodeURIComponent(teams[place].team_id)}`;
    const rank = await node.ok("GET", `${team}/rank?version=${version}`);
    expect(rank).toMatchObject({ ...teams[place], total_teams: teams.length });
    const { entries } = await node.ok("GET", `${team}/neighbors?radius=1&version=${version}`);
    expect(entries).toEqual(teams.slice(Math.max(0, place - 1), place + 2));
  }

  for (let step = 0; step < 20; step++) {
    const drawn = Array.from({ length: 1 + next(14) }, () => spread(workload.event(node.time.now), next));
    const events = drawn.filter(({ player_id }) => !erased.has(player_id));
    await node.apply("arena", events);
    for (const event of events) model.submit(event);
    if (next(2)) await adjust();
    if (next(12) === 0) await eraseSomeone(false);
    node.time.now += [0, 1, 2000][next(3)];
    if (next(5) === 0) await writeCheckpoint(node.store, (await node.engine.season("arena")).season);
    if (next(8) === 0) [node, past] = [await openNode({ store: node.store, time: node.time }), []];
    const { leaderboard_version: version } = await node.ok("GET", `${READ}/leaderboard/top?limit=1`);
    past.push({ version, values: model.values("region"), teams: teams && model.teams() });
    await compare(past.at(-1));
    if (next(2)) await compare(past[next(past.length)]);
  }
  const listed = model.entries().map(({ player_id, segments = {} }) => [player_id, segments]);
  expect(await segmentsByFeed(node)).toEqual(Object.fromEntries(listed));

  node.time.now += 2000;
  await closeNow(node, "arena.1");
  const revisions = [teams && model.teams()];
  await adjust();
  const { revision } = await node.ok("POST", admin("arena.1", "/snapshots"));
  revisions[revision - 1] = teams && model.teams();
  await eraseSomeone(true);
  node = await openNode({ store: node.store, time: node.time });
  const { snapshots } = await node.ok("GET", admin("arena.1"));
  expect(snapshots.length).toBe(revisions.length);
  for (const [i, snapshot] of snapshots.entries()) {
    const { text, status } = await node.call("GET", admin("arena.1", `/snapshots/${i + 1}/teams`));
    if (teams) expect([parseLines(text), sha256(text)]).toEqual([revisions[i], snapshot.teams_sha256]);
    else expect([status, "teams_sha256" in snapshot]).toEqual([400, false]);
  }
  expect(await audit(node, "arena.1")).toMatchObject({ ok: true, differences: [] });
  expect(node.logged).toEqual([]);
});

test.each([0, 1, 2])(
  "seed %i: teams come along with carried standings, and with a correction to them",
  async (seed) => {
    const next = random(seed);
    const teams = { segment: "clan", best: [undefined, 1, 3][seed] };
    const settings = { operator: "sum", segments: ["clan"], teams, carry_over: true };
    const [node, model] = [await openNode(), new SeasonModel(settings)];
    await node.board("arena", settings);
    const play = async (round) => {
      const events = Array.from({ length: 30 }, (_, i) =>
        node.event(
          `${round}-${i}`,
          `p${next(20)}`,
          1 + next(5),
          -i,
          next(2) ? { segments: { clan: `c${next(5)}` } } : {},
        ),
      );
      await node.apply("arena", events);
      for (const event of events) model.submit(event);
      await pass(node, 5000);
      return events;
    };
    const current = async () => (await node.ok("GET", "/v1/seasons/arena.2/teams/top")).entries;

    const [{ player_id, event_id }] = await play(1);
    await closeNow(node, "arena.1");
    await pass(node, 5000);
    await play(2);
    expect(await current()).toEqual(model.teams());
    const voiding = { adjustment_id: "v", kind: "void", player_id, event_id, reason: "test" };
    await node.adjust("arena.1", [voiding]);
    model.adjust(voiding, node.time.now);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    await pass(node, 5000);
    expect(await current()).toEqual(model.teams());
  },
);

test("a league's players rank as teams too, and the feed shows their seats", async () => {
  const node = await openNode();
  const league = { divisions: ["low", "high"], size: 3, promote: 1, demote: 1 };
  const settings = { segments: ["clan"], teams: { segment: "clan", best: 2 }, league };
  await node.board("arena", settings);
  for (const round of [1, 2])
    await node.apply(
      "arena",
      [0, 1, 2, 3, 4, 5, 6].map((i) =>
        node.event(`e${round}`, `p${i}`, i * round, -1000, { segments: { clan: `c${(i + round) % 3}` } }),
      ),
    );
  const entries = await node.top("arena");
  expect((await node.ok("GET", `${READ}/teams/top`)).entries).toEqual(naiveTeams(entries, settings));
  expect(await segmentsByFeed(node)).toEqual(Object.fromEntries(entries.map((one) => [one.player_id, one.segments])));
  expect(await node.ok("GET", `${READ}/players/p0/rank?segment=cohort`)).toMatchObject({ rank: 3, total_players: 3 });
  await closeNow(node, "arena.1");
  expect(await audit(node, "arena.1")).toMatchObject({ ok: true });
});
