// Draws everything that happens to boards over their seasons, in any order, and holds standings and rewards to the model.
import { expect, test } from "vitest";
import { openNode, START } from "../support/engine.ts";
import { isFinal, LifeModel } from "../support/life-model.ts";
import { random } from "../support/naive.ts";
import { claim, claimsOf, rewardsOf } from "../support/paying.ts";
import { seasonsKnowing } from "../support/player-index.ts";
import { admin, audit, DAY, MINUTE, parseLines } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

const HOUR = 60 * MINUTE;
const STEPS = 45;
const SEEDS = Number(process.env.LIFE_SEEDS ?? 12);
const PLAYERS = ["a", "b", "c", "d"];
const iso = (time) => new Date(time).toISOString();

class Run {
  model = new LifeModel();
  time = { now: START };
  /** What the wall clock has gained without the service running. */
  leap = 0;
  sent: any[] = [];
  serial = 0;
  hadWrongClock = false;
  node;
  next;

  constructor(seed) {
    this.next = random(seed);
  }

  pick = (...items) => items[this.next(items.length)];
  someBrackets = () => [1, 3].slice(this.next(3)).map((max_rank) => ({ name: `b${this.serial++}`, max_rank }));
  somePrizes = () => [100 + this.serial++, 0, 7].slice(this.next(4));
  someSeason = (name) => this.pick(...this.model.boards[name].seasons.filter((season) => !season.mayBeGone).slice(-4));

  async restart() {
    const uptime = () => this.time.now - this.leap;
    this.node = await openNode({ store: this.node?.store, time: this.time, uptime, tables: TINY_TABLES });
  }

  /** A chain of seasons moves on one link a second. */
  async settle() {
    for (let revision = -1; revision !== (await this.node.store.documents.latestRevision()); ) {
      revision = await this.node.store.documents.latestRevision();
      this.time.now += 1000;
      await this.node.chores();
    }
  }

  jump(milliseconds) {
    this.time.now += milliseconds;
    this.leap += milliseconds;
  }

  async adjust(season, adjustment) {
    const body = { adjustment_id: `a${this.serial++}`, reason: "test", ...adjustment };
    const byName = season === this.model.current(season.board.name) && this.next(2);
    const [result] = await this.node.adjust(byName ? season.board.name : season.id, [body]);
    expect(result).toMatchObject({ season_id: season.id });
    this.sent.push({ season, body });
    return result;
  }
}

const ACTIONS: Record<string, (run: Run, name: string) => Promise<unknown>> = {
  async play({ node, model, next, ...run }, name) {
    for (const player of PLAYERS.filter(() => next(3))) {
      const played = [...Object.values(model.boards)].reduce(
        (count, board) => count + (board.played?.[player] ?? 0),
        0,
      );
      if (played > 45) continue;
      const board = model.boards[name];
      board.played = { ...board.played, [player]: (board.played?.[player] ?? 0) + 1 };
      const event = node.event(`e${run.time.now}`, player, 2 ** played);
      expect((await node.apply(name, [event]))[0]).toMatchObject({
        status: "applied",
        season_id: model.current(name).id,
      });
      model.play(model.current(name), player, event.event_id, event.score);
    }
  },

  async ban(run, name) {
    const season = run.someSeason(name);
    const ban = {
      kind: run.pick("ban", "unban"),
      player_id: run.pick("a", "b"),
      scope: run.pick("season", "board", "all"),
    };
    const { approved_seasons = [] } = await run.adjust(season, ban);
    const left = run.model.ban(season, ban).filter(({ mayBeGone }) => !mayBeGone);
    expect(approved_seasons).toEqual(expect.arrayContaining(left.map(({ id }) => id)));
  },

  async void(run, name) {
    const season = run.someSeason(name);
    const [player_id, player] = run.pick(...season.players) ?? [];
    const event_id = player && run.pick(...player.events.keys());
    if (!event_id) return;
    await run.adjust(season, { kind: "void", player_id, event_id });
    run.model.void(season, player_id, event_id);
  },

  async "retry by name"({ node, sent, pick }) {
    const { season, body } = pick(...sent.filter((one) => !one.season.mayBeGone)) ?? {};
    if (!season) return;
    expect((await node.adjust(season.board.name, [body]))[0]).toMatchObject({
      status: "duplicate",
      season_id: season.id,
    });
  },

  async "change settings"(run, name) {
    const next = run.next(2) === 0;
    const fields = run.pick(
      { brackets: run.someBrackets() },
      { prizes: run.somePrizes() },
      { auto_approve: run.pick(true, false) },
      next ? { carry_over: run.pick(true, true, false) } : { max_score: 2 ** 50 + run.serial++ },
    );
    await run.node.ok("PATCH", `/admin/v1/boards/${name}${next ? "?from=next" : ""}`, fields);
    run.model.patch(name, fields, next);
  },

  async "cancel what waits"({ node, model }, name) {
    await node.ok("DELETE", `/admin/v1/boards/${name}/next`);
    model.cancel(name);
  },

  async "close, twice"({ node, model, time }, name) {
    const season = model.current(name);
    if (season.end < Infinity) return;
    await node.ok("POST", admin(season.id, "/close"));
    expect((await node.ok("POST", admin(name, "/close"))).season_id).toBe(season.id);
    season.end = time.now;
  },

  async "give a later cutoff"({ node, model, time, pick }, name) {
    const season = model.current(name);
    season.end = (season.end < Infinity ? season.end : time.now - (time.now % HOUR)) + pick(2, 30) * HOUR;
    await node.ok("POST", admin(season.id, "/close"), { cutoff: iso(season.end) });
  },

  async revise(run, name) {
    const season = run.someSeason(name);
    if (season.revisions.length === 0) return;
    const terms = run.next(3) ? {} : run.pick({ brackets: run.someBrackets() }, { prizes: run.somePrizes() });
    await run.node.ok("POST", admin(season.id, "/snapshots"), terms);
    run.model.revise(season, terms);
  },

  async claim(run, name) {
    const season = run.someSeason(name);
    for (const player of PLAYERS.filter(() => run.next(2))) {
      const id = run.pick("x", "y");
      expect((await claim(run.node, season.id, player, id)).body).toMatchObject(run.model.claim(season, player, id));
    }
  },

  async "change the points"({ node, model, pick }) {
    const series = { sources: ["cup", "daily"], points: pick([10, 6, 1], [3, 3], [5]) };
    await node.ok("PATCH", "/admin/v1/boards/title", { series });
    model.patch("title", { series }, false);
  },

  async "close the series"({ node, model, time, hadWrongClock }) {
    // Points that a clock dated ahead would put the cutoff after them.
    if (hadWrongClock) return;
    await node.ok("POST", admin(model.current("title").id, "/close"));
    model.current("title").end = time.now;
  },

  async approve(run, name) {
    const season = run.someSeason(name);
    if (season.revisions.length === 0) return;
    const { revision } = (await run.node.ok("GET", admin(season.id))).snapshots.at(-1);
    const { status } = await run.node.call("POST", admin(season.id, "/approve"), { revision });
    expect(status).toBe(run.model.approve(season) ? 200 : 409);
  },

  async wait({ time, pick }) {
    time.now += pick(7 * HOUR, DAY) - (time.now % HOUR) + 10 * MINUTE;
  },

  async outage(run) {
    run.jump(run.pick(HOUR, 2 * DAY, 6 * DAY) - (run.time.now % HOUR) + 10 * MINUTE);
    await run.restart();
  },

  async "wrong clock"(run, name) {
    run.hadWrongClock = true;
    const ahead = run.pick(13 * HOUR, 5 * DAY);
    for (const by of [ahead, -ahead]) {
      run.jump(by);
      if (run.next(2)) await run.restart();
      await run.node.top(name);
      await run.settle();
    }
  },
};
const DRAWN = [
  ...Object.keys(ACTIONS),
  "play",
  "play",
  "play",
  "ban",
  "wait",
  "revise",
  "approve",
  "close, twice",
  "claim",
];

async function compare({ node, model }: Run, name: string) {
  const board = model.boards[name];
  const shown = await node.ok("GET", `/admin/v1/boards/${name}`);
  expect(shown).toMatchObject({ current_season: model.current(name).id, ...board.present });
  expect(shown.next ?? shown).toMatchObject(board.waiting);
  for (const season of board.seasons.filter(({ mayBeGone, players }) => !mayBeGone && players.size > 0).slice(-6)) {
    const entries = (await node.top(season.id)).map(({ player_id, rank, score }) => ({ player_id, rank, score }));
    expect(entries, season.id).toEqual(model.entries(season));
    const { snapshots } = await node.ok("GET", admin(season.id));
    const approvals = snapshots.filter(({ withdrawn }) => !withdrawn).map(({ approved }) => approved);
    expect(approvals, season.id).toEqual(season.revisions.map(({ approved = false }) => approved));
    const rewards = await node.call("GET", admin(season.id, "/snapshots/latest/rewards"));
    expect(rewards.status === 200 ? parseLines(rewards.text) : undefined, season.id).toEqual(model.rewards(season));
    if (season.claims.size === 0) continue;
    const differing = (await claimsOf(node, season.id, "&differing=true")).map(({ player_id }) => player_id);
    expect(differing.sort(), season.id).toEqual(model.differing(season).sort());
  }
}

/** Nobody approves a season of the series, so every ban reaches it. Its newest revision must have all its points. */
async function compareSeries({ node, model }: Run) {
  model.feed("title");
  for (const season of model.boards.title.seasons) {
    const entries = (await node.top(season.id)).map(({ player_id, rank, score }) => ({ player_id, rank, score }));
    expect(entries, season.id).toEqual(model.entries(season));
    if (season.revisions.length === 0 || season.adjusted) continue;
    const frozen = await node.call("GET", admin(season.id, "/snapshots/latest/standings"));
    expect(parseLines(frozen.text), season.id).toMatchObject(entries);
  }
}

async function compareOwed({ node, model }: Run, player: string) {
  const seasons = Object.values(model.boards).flatMap((board) => board.seasons.filter(({ mayBeGone }) => !mayBeGone));
  const expected = seasons.flatMap((season) => {
    const owed = season.claims.has(player) ? undefined : model.owed(season, player);
    return owed ? [[season.id, owed.amount]] : [];
  });
  const played = seasons.filter(({ players }) => players.get(player)?.events.size).map(({ id }) => id);
  expect(Object.keys(await seasonsKnowing(node, [player]))).toEqual(expect.arrayContaining(played));
  const listed = await rewardsOf(node, player, "&unclaimed=true");
  const kept = listed.filter(({ season_id }) => seasons.some(({ id }) => id === season_id));
  expect(kept.map(({ season_id, amount }) => [season_id, amount]).sort()).toEqual(expected.sort());
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed))("seed %i: the model's players are paid", async (seed) => {
  const run = new Run(seed);
  await run.restart();
  const names = ["cup", "daily"];
  for (const name of names) {
    const settings = {
      operator: "sum",
      grace_seconds: 0,
      partitions: run.pick(1, 1, 2),
      brackets: run.someBrackets(),
      prizes: run.somePrizes(),
      auto_approve: run.pick(true, false, false),
      carry_over: run.pick(true, true, false),
      ...run.pick({}, { retention_days: 3 }),
      ...(name === "daily" && { schedule: { every: "day" } }),
    };
    await run.node.board(name, settings);
    run.model.create(name, settings, START);
  }
  const series = { sources: names, points: [10, 6, 1] };
  const title = { operator: "sum", grace_seconds: 0, partitions: run.pick(1, 2), brackets: [], prizes: [], series };
  await run.node.board("title", title);
  run.model.create("title", title, START);
  const steps: string[] = [];
  for (let step = 0; step < STEPS; step++) {
    const [action, name] = [run.pick(...DRAWN), run.pick(...names)];
    steps.push(`${action} on ${name}`);
    try {
      await ACTIONS[action](run, name);
      await run.settle();
      run.model.advance(run.time.now);
      // A day that nobody played opens only when it is asked for.
      for (const season of run.model.boards.daily.seasons.filter(({ mayBeGone }) => !mayBeGone).slice(-8))
        await run.node.ok("GET", admin(season.id));
      await run.settle();
      if (seed % 2 === 1) await putOnDisk(run.node);
      for (const one of names) await compare(run, one);
      await compareSeries(run);
      await compareOwed(run, run.pick(...PLAYERS));
    } catch (error) {
      throw new Error(`after ${steps.join(", ")}`, { cause: error });
    }
  }
  const paid = names.flatMap((name) => run.model.boards[name].seasons).filter((one) => isFinal(one) && !one.mayBeGone);
  for (const { id } of paid.slice(-2)) expect((await audit(run.node, id)).differences).toEqual([]);
  expect(run.node.logged.filter((message) => !message.startsWith("reopened"))).toEqual([]);
});
