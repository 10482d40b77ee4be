import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { openNode } from "../support/engine.ts";
import { SeasonModel } from "../support/model.ts";
import { random } from "../support/naive.ts";
import { sealAll } from "../support/sealing.ts";
import { someSettings, Workload } from "../support/workload.ts";

const gist = ({ status, code, score }) => (status === "rejected" ? { status, code } : { status, score: score ?? null });
const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);

test.each(seeds(60))("seed %i: every answer and every ranking is the model's", async (seed) => {
  const next = random(seed);
  const settings = someSettings(next);
  const model = new SeasonModel(settings);
  const workload = new Workload(next, settings);
  // The duplicate table forgets almost at once, so that old repeats are found in histories.
  const options = { rememberedEvents: 8 };
  let node = await openNode(options);
  await node.board("arena", settings);

  for (let step = 0; step < 40; step++) {
    const { now } = node.time;
    if (next(6) === 0) {
      const events = Array.from({ length: 1 + next(12) }, () => workload.event(now));
      const { results } = await node.ok("POST", "/internal/v1/seasons/arena/scores:apply?atomic=true", { events });
      expect(results.map(gist)).toEqual(model.submitAtomically(events));
    } else if (next(3)) {
      const events = Array.from({ length: 1 + next(8) }, () => workload.event(now));
      expect((await node.apply("arena", events)).map(gist)).toEqual(events.map((event) => model.submit(event)));
    } else {
      const adjustments = Array.from({ length: 1 + next(3) }, () => workload.adjustment(now));
      expect((await node.adjust("arena", adjustments)).map(gist)).toEqual(
        adjustments.map((item) => model.adjust(item, now)),
      );
    }
    node.time.now += [0, 1, 2000][next(3)];
    if (next(12) === 0) await writeCheckpoint(node.store, (await node.engine.season("arena")).season);
    if ((seed + step) % 7 === 0) await sealAll(node.store);
    if (next(10) === 0) node = await openNode({ ...options, store: node.store, time: node.time });

    expect(await node.top("arena")).toEqual(model.entries());
    for (const name of settings.segments) {
      const value = `v${next(3)}`;
      expect(await node.top("arena", `&segment=${name}:${value}`)).toEqual(model.entries({ name, value }));
    }
  }
  expect(node.logged).toEqual([]);
});

test.each(seeds(20))("seed %i: the order of arrival makes no difference", async (seed) => {
  const next = random(seed);
  const settings = someSettings(next);
  const node = await openNode();
  const workload = new Workload(next, settings, 6);
  for (let i = 0; i < 80; i++) workload.event(node.time.now);
  const events = workload.sent.filter((event) => event.score_version === undefined);
  const timeless = (item) => item.kind === "void" || item.kind === "ban";
  const sets = [1, 2].map((n) => ({
    adjustment_id: `s${n}`,
    reason: "test",
    kind: "set",
    player_id: `p${n}`,
    score: events[0].score,
    effective_at: events[n].completed_at,
  }));
  const commands = [
    ...events,
    ...sets,
    ...Array.from({ length: 12 }, () => workload.adjustment(node.time.now)).filter(timeless),
  ];

  const rankings = [];
  for (const board of ["a", "b", "c"]) {
    await node.board(board, settings);
    const shuffled = commands.map((command) => [next(1e9), command]).sort((x, y) => x[0] - y[0]);
    for (const [, command] of shuffled)
      await (command.kind ? node.adjust(board, [command]) : node.apply(board, [command]));
    rankings.push(await node.top(board));
  }
  expect(rankings[0].length).toBeGreaterThan(0);
  expect(rankings.slice(1)).toEqual([rankings[0], rankings[0]]);
});

test.each(seeds(30))(
  "seed %i: long runs of adjustments to one or two players are answered as the model's",
  async (seed) => {
    const next = random(seed);
    const settings = { ...someSettings(next), review_above: 3 };
    const [model, workload, node] = [new SeasonModel(settings), new Workload(next, settings, 3), await openNode()];
    const { now } = node.time;
    await node.board("arena", settings);
    for (let round = 0; round < 2; round++) {
      const events = Array.from({ length: 25 }, () => workload.event(now));
      expect((await node.apply("arena", events)).map(gist)).toEqual(events.map((event) => model.submit(event)));
      const all = Array.from({ length: 70 }, () => workload.adjustment(now));
      const adjustments = all.filter(({ kind }) => kind !== "set" || seed % 2);
      expect((await node.adjust("arena", adjustments)).map(gist)).toEqual(
        adjustments.map((item) => model.adjust(item, now)),
      );
      expect(await node.top("arena")).toEqual(model.entries());
    }
  },
);
