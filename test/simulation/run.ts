// One seed from start to end: a busy spell with faults, then calm in which everything must settle, then the checks.
import { hash } from "node:crypto";
import { someSettings } from "../support/workload.ts";
import { check } from "./check.ts";
import { PRIZES } from "./check-claims.ts";
import { withTeams } from "./check-groups.ts";
import { checkStoredRows } from "./check-stored.ts";
import { withWindow } from "./check-window.ts";
import { Clients, persist } from "./clients.ts";
import { Guests } from "./guests.ts";
import { History, insist } from "./history.ts";
import { causeMishaps, heal } from "./mishaps.ts";
import { Operator } from "./operator.ts";
import { Readers } from "./readers.ts";
import { World } from "./world.ts";

/** From the last fault, for every request to be answered and every node to be level. */
const SETTLING_MS = 90_000;

const LEAGUE = { divisions: ["tin", "iron", "gold"], size: 3, promote: 1, demote: 1 };

type Cast = { clients: Clients; readers: Readers; operator: Operator };

/** Each with its weight. */
const ACTIONS: [number, (cast: Cast, world: World, guests: Guests) => unknown][] = [
  [14, ({ clients }) => clients.play()],
  [2, ({ clients }) => clients.playAtomically()],
  [1, ({ clients }) => clients.redeliver()],
  [1, ({ clients }) => clients.rehearse()],
  [7, ({ clients }) => clients.adjust()],
  [7, ({ readers }) => readers.look()],
  [1, ({ readers }) => readers.exportPast()],
  [1, ({ readers, clients }, world) => persist(world, (life) => readers.inspect(life, clients.someSeason()))],
  [2, ({ operator }) => operator.close()],
  [2, ({ operator }) => operator.approve()],
  [1, ({ operator }, world) => operator.audit(world.pick("verifySeason", "rebuildSeason"))],
  [1, ({ operator }, world) => world.next(2) && operator.erase()],
  [1, ({ operator }) => operator.claim()],
  [1, ({ operator }) => operator.runChore("expire events")],
  [1, (_, __, guests) => guests.link()],
  [2, ({ operator }) => operator.checkpoint()],
  [1, ({ operator }) => operator.unload()],
  [3, ({ operator }) => operator.seal()],
  [3, ({ operator, readers }) => operator.putOnDisk().then(() => readers.look())],
];

/** Besides, where each partition is on some nodes only. */
const SPREAD_ACTIONS: typeof ACTIONS = [
  [10, ({ readers }) => readers.look()],
  [4, ({ operator }) => operator.trim()],
  [1, ({ operator }) => operator.markBig()],
];

export async function runSeed(seed: number) {
  const world = new World(seed);
  const history = new History();
  const fail = (error) => world.fail(error);
  // Before the handlers, which would swallow its failure and let the process end as if all had passed.
  await world.disk.migrate();
  process.on("unhandledRejection", fail).on("uncaughtException", fail);
  play(world, history).then(() => world.scheduler.stop(), fail);
  await world.scheduler.run();
  if (!world.failure)
    await check(world, history)
      .then(() => checkStoredRows(world))
      .catch(fail);
  process.off("unhandledRejection", fail).off("uncaughtException", fail);
  world.disk.connection.close();
  const { failure, trace, counts, scheduler } = world;
  return { failure, trace, counts, digest: hash("sha256", `${scheduler.rhythm} ${trace}`).slice(0, 16) };
}

async function play(world: World, history: History) {
  const { scheduler } = world;
  const nodes = world.copies ? world.copies + world.pick(1, 2) : world.clustered ? world.pick(1, 2, 2, 2, 3, 3) : 1;
  for (let i = 0; i < Math.min(nodes, 2); i++) world.addMachine("writer");
  const casts = ["arena", "duel"].slice(0, world.pick(1, 1, 1, 2)).map((name) => castOf(world, history, name));
  world.note(
    JSON.stringify({
      clustered: world.clustered,
      nodes,
      copies: world.copies,
      maxSkewMs: world.maxSkewMs,
      boards: history.boards,
    }),
  );
  const limit = giveUpAfter(world, "the first requests were not answered");
  for (const { clients } of casts) await clients.createBoard();
  for (const { clients } of casts) if (clients.players > 100) await clients.play(450);
  clearTimeout(limit);
  for (let i = 2; i < nodes; i++) world.addMachine(i + 1 < nodes ? "writer" : world.pick("writer", "reader"));

  world.faultRate = world.pick(0, 50, 200, 500);
  const count = world.pick(12, 12, 20, 20, 30, 70);
  const gapMs = world.pick(10, 60, 150);
  const until = scheduler.now + (count * gapMs) / 2;
  const pending: unknown[] = [causeMishaps(world, until)];
  const guests = new Guests(world);
  const actions = [...ACTIONS, ...(world.copies ? SPREAD_ACTIONS : [])].flatMap(([weight, act]) =>
    Array(weight).fill(act),
  );
  for (let i = 0; i < count; i++) {
    pending.push(
      Promise.resolve(world.pick(...actions)(world.pick(...casts), world, guests)).catch((e) => world.fail(e)),
    );
    await scheduler.sleep(world.next(2) * world.next(2 * gapMs));
  }
  await scheduler.sleep(Math.max(0, until - scheduler.now));
  heal(world);

  giveUpAfter(world, "it did not settle once the faults had ended");
  await Promise.all(pending);
  await Promise.all(casts.map((cast) => settle(world, cast)));
  await guests.check(casts[0].operator);
  if (world.copies) await untilFreed(world, casts[0].operator);
  // Every request gives its place in the queue back.
  while (world.machines.some(({ life }) => life.ready && life.engine.writer.queued > 0)) await scheduler.sleep(200);
}

function castOf(world: World, history: History, name: string): Cast {
  const settings = withTeams({
    ...someSettings(world.next),
    prizes: PRIZES,
    grace_seconds: world.pick(0, 1),
    auto_approve: world.next(3) === 0,
    ...(world.next(4) === 0 && { partitions: 1, league: LEAGUE }),
    ...(world.next(3) === 0 && { schedule: { every: "day" } }),
  });
  const board = { name, settings: withWindow(world, settings) };
  history.boards.push(board);
  // A crowd on a handful of scores puts a tie across the 100th place.
  const clients = new Clients(world, history, board, world.next(60) ? world.pick(5, 14) : 130);
  return { clients, readers: new Readers(world, history, clients), operator: new Operator(world, history, clients) };
}

/** Every node comes to hold only what belongs on it, or what long work still reads. */
async function untilFreed(world: World, operator: Operator) {
  const hasSurplus = ({ life: { ready, engine } }) =>
    ready &&
    [...engine.context.loadedSeasons.allParts()].some(
      ({ entry, held, versions }) =>
        !versions.holds && held.some(({ number }) => !engine.context.spread.holders.belongsHere(entry.boardId, number)),
    );
  while (world.machines.some(hasSurplus)) await Promise.all([operator.trim(), world.scheduler.sleep(300)]);
}

function giveUpAfter(world: World, complaint: string) {
  return setTimeout(() => world.fail(complaint), SETTLING_MS);
}

/** Each season that has ended freezes, passes `verify`, and reaches its newest version on every node unasked. */
async function settle(world: World, { clients, readers, operator }: Cast) {
  const { scheduler } = world;
  const until = async (holds) => {
    while (!(await holds())) await scheduler.sleep(200);
  };
  const { seasons } = await persist(world, (life) => life.call("listSeasons", { board: clients.board.name }));
  const settleSeason = async ({ season_id: season }) => {
    await until(async () => {
      const { status, ends_at } = await persist(world, (life) => life.call("getSeason", { season }));
      return status === "OPEN" ? !(Date.parse(ends_at) <= scheduler.clock()) : status !== "CLOSING";
    });
    await operator.audit("verifySeason", season);
    if (world.next(2)) await operator.putOnDisk(season);
    const { leaderboard_version: newest } = await persist(world, (life) => readers.inspect(life, season, true));
    for (const machine of world.machines) {
      const look = ({ life } = machine) => life.ask(() => readers.lookAt(life, { target: season }));
      const refused = (error) => insist(error.code === "unavailable", error.message);
      await until(async () => ((await look().catch(refused)) ?? -1) >= newest);
    }
  };
  await Promise.all(seasons.map(settleSeason));
}
