// Several seasons of a league against the naive model, with every kind of correction, revisions, erasure and restarts.
import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { openNode } from "../support/engine.ts";
import { LeagueModel } from "../support/league-model.ts";
import { isErased, SeasonModel } from "../support/model.ts";
import { random } from "../support/naive.ts";
import { settle } from "../support/paying.ts";
import { admin, audit } from "../support/seasons.ts";
import { someSettings, Workload } from "../support/workload.ts";

const SEEDS = Number(process.env.LEAGUE_SEEDS ?? 7);
const PLAYERS = Array.from({ length: 12 }, (_, i) => `p${i}`);
const GRACE_SECONDS = 600;

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))("a league follows the model, seed %i", async (seed) => {
  const next = random(seed);
  const league = { divisions: ["tin", "iron", "gold"], size: 2 + next(3), promote: 1, demote: next(2) };
  const settings = { ...someSettings(next), partitions: 1, league };
  let node = await openNode();
  await node.board("cup", settings);
  const seasons: any[] = [];
  const erased = new Set<string>();
  const read = (season, id) => node.ok("GET", `/v1/seasons/${season.id}/players/${id}/league`);

  function begin() {
    const id = `cup.${seasons.length + 1}`;
    const model = new LeagueModel(id, new SeasonModel(settings), seasons.length === 0);
    node.time.now += 20_000;
    seasons.push({ id, model, workload: new Workload(next, settings, PLAYERS.length), playedAt: node.time.now });
  }

  async function command(season) {
    const { model, workload, playedAt, results } = season;
    const made = next(4) ? workload.event(playedAt) : workload.adjustment(playedAt);
    if (erased.has(made.player_id)) return;
    // Ids count once on a board, whatever the season.
    const sent = { ...made, ...(made.kind === "unban" && { scope: "season" }) };
    for (const key of ["event_id", "adjustment_id", "target_id"])
      if (sent[key]) sent[key] = `${season.id} ${sent[key]}`;
    const [answer] = await (sent.kind ? node.adjust : node.apply)(season.id, [sent]);
    if (answer.status === "rejected" && erased.size > 0) return;
    const expected = sent.kind
      ? model.scores.adjust(sent, node.time.now)
      : model.scores.submit(sent, { late: !!results });
    expect(answer, JSON.stringify(sent)).toMatchObject(expected);
    if (answer.status !== "rejected") model.seat(model.scores.records.at(-1).player_id);
  }

  /** Makes the season's standings its revision, and hands them down the chain. */
  async function revised(season) {
    season.results = season.model.results();
    await settle(node);
    for (let i = seasons.indexOf(season); seasons[i].results; i++) {
      const [{ model: from, results }, to] = [seasons[i], seasons[i + 1]];
      const present = PLAYERS.filter((id) => !erased.has(id));
      for (const id of present) to.model.placements.set(id, results.get(id) ?? from.placeOf(id));
      to.model.seatsNewcomers = true;
      // The order in which waiting players are seated is free, so the model takes the server's.
      const cohorts = new Map();
      for (const id of present) cohorts.set(id, (await read(to, id)).cohort ?? "");
      const inOrder = (a, b) => cohorts.get(a).localeCompare(cohorts.get(b), "en", { numeric: true });
      for (const id of present.sort(inOrder)) to.model.seat(id);
    }
  }

  async function compare(season, ids = PLAYERS) {
    const { model } = season;
    const anonymous = ({ metadata, score_version, ...entry }) => ({ ...entry, player_id: null });
    const shown = (entries) => entries.map((entry) => (isErased(entry.player_id) ? anonymous(entry) : entry));
    for (const id of ids) {
      const cohort = model.seats.get(id)?.cohort ?? null;
      const place = (model.seatsNewcomers ? model : seasons[seasons.indexOf(season) - 1].model).placeOf(id);
      const { division, cohort: given, entries, previous } = await read(season, id);
      expect({ division, previous, cohort: given, entries }, `${id} in ${season.id}`).toEqual({
        ...place,
        cohort,
        entries: cohort ? shown(model.cohort(cohort)) : [],
      });
    }
    const value = league.divisions[next(3)];
    expect(await node.top(season.id, `&segment=division:${value}`)).toEqual(
      shown(model.entries({ name: "division", value })),
    );
  }

  async function step() {
    const season = next(3) ? seasons.at(-1) : seasons[next(seasons.length)];
    const choice = next(60);
    if (choice === 0 && erased.size < 2) {
      const id = PLAYERS[next(PLAYERS.length)];
      await node.ok("DELETE", `/admin/v1/players/${id}`);
      erased.add(id);
      for (const { model, results } of seasons) model.erase(id, { frozen: !!results });
    } else if (choice === 1) {
      if (next(2)) await writeCheckpoint(node.store, (await node.engine.season(season.id)).season);
      node = await openNode({ store: node.store, time: node.time });
    } else if (choice < 10 && season.results) {
      await node.ok("POST", admin(season.id, "/snapshots"));
      await revised(season);
    } else await command(season);
    if (next(4) === 0) await compare(season, [PLAYERS[next(PLAYERS.length)]]);
  }

  begin();
  for (let round = 0; round < 4; round++) {
    const season = seasons.at(-1);
    for (let steps = 5 + next(30); steps > 0; steps--) await step();
    node.time.now += 1000;
    await node.ok("POST", admin(season.id, "/close"), { grace_seconds: GRACE_SECONDS });
    begin();
    for (let steps = next(12); steps > 0; steps--) await step();
    node.time.now += 2 * GRACE_SECONDS * 1000;
    await revised(season);
    await compare(seasons.at(-1));
  }
  for (const season of seasons) {
    await compare(season);
    expect(await audit(node, season.id)).toMatchObject({ ok: true, differences: [] });
  }
  expect(node.logged).toEqual([]);
});
