/** Erasing, exporting or merging a player should cost what that player has, however much else is stored. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { secondsFor, until } from "../load/clock.ts";
import { untilIdle } from "../load/compare.ts";
import { idText } from "../model/ids.ts";
import { WORKLOADS } from "../model/workloads.ts";
import { atMost, type Finding, timesBetter } from "../report/row.ts";
import { exact, rounded } from "../report/wording.ts";
import { readNumber } from "../servers/data-folder.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { cpuSeconds } from "../servers/usage.ts";
import { fill } from "../sides/http-writes.ts";
import { createBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

/** The seasons that know the players who are timed. All but the first are closed, and on disk. */
const OWN_SEASONS = 5;
const SAMPLES = 21;
const BATCH = 10_000;
const LEAST_SEASON_PLAYERS = 2000;
const FILLS_AT_ONCE = 4;
const INDEXED = "SELECT COALESCE(SUM(entries), 0) FROM rankledger_player_index_progress";
const INDEX_BYTES = "SELECT SUM(pgsize) FROM dbstat WHERE name LIKE '%rankledger_player_index%'";
const TABLES = "SELECT COUNT(*) FROM rankledger_tables WHERE header IS NOT NULL";

interface Cost {
  readonly ms: number;
  readonly cpuMs: number;
}

/** --players events, each a player's first in its season, are shared between --boards seasons. A tenth has fewer seasons. */
export async function* onePlayer({ sandbox, options }: Context): Findings {
  const size = Math.floor(options.players / options.boards);
  assert(size >= LEAST_SEASON_PLAYERS, `--players must be at least ${LEAST_SEASON_PLAYERS} times --boards`);
  assert(options.boards >= 10 * OWN_SEASONS, `--boards must be at least ${10 * OWN_SEASONS}`);
  const server = await Rankledger.start(sandbox, options);
  let seasons = 0;
  const growTo = async (count: number, workload: "uuid" | "game"): Promise<void> => {
    const names = Array.from({ length: count - seasons }, (_, i) => `board-${seasons + i}`);
    await pLimit(FILLS_AT_ONCE).map(names, async (name) =>
      fill(await createBoard(server, { ...options, workload }, size, name)),
    );
    seasons = count;
    await until("the player index", () => readNumber(server.location, INDEXED) >= seasons * size);
  };
  await growTo(OWN_SEASONS, "uuid");
  await putOnDisk(server);
  // The other seasons' ids have another shape, so none of them knows a player who is timed.
  await growTo(Math.floor(options.boards / 10), "game");
  const players = new Players(server);
  const tenth = await players.timeEach();
  await growTo(options.boards, "game");
  const indexBytes = readNumber(server.location, INDEX_BYTES) / (seasons * size);
  const whole = await players.timeEach();

  const among = `in ${OWN_SEASONS} of ${exact(seasons)} seasons`;
  for (const [name, cost] of Object.entries(whole)) {
    const against = { name: "a tenth of the data", isPeer: false, value: tenth[name].cpuMs };
    yield { name: `${name} a player who is ${among}`, unit: "ms", value: cost.ms, target: atMost(1000) };
    yield { name: `${name} them, in CPU`, unit: "ms CPU", value: cost.cpuMs, against, target: timesBetter(1 / 2) };
  }
  yield await players.timeBatch(Math.min(BATCH, size / 2), size, whole.erasing);
  yield { name: "the player index, for each player of each season", unit: "bytes", value: indexBytes };
}

async function putOnDisk(server: Rankledger): Promise<void> {
  for (let board = 1; board < OWN_SEASONS; board++)
    await server.client.call("closeSeason", { params: { season: `board-${board}.1` }, body: { grace_seconds: 0 } });
  await until("the closed seasons' tables", () => readNumber(server.location, TABLES) === OWN_SEASONS - 1);
  await server.stop("SIGTERM");
  await server.resume();
}

/** Uses each of the simulated players once. */
class Players {
  readonly #server: Rankledger;
  #used = 0;

  constructor(server: Rankledger) {
    this.#server = server;
  }

  /** The median time and the mean CPU of each operation, after one that warms it up. */
  async timeEach(): Promise<Record<string, Cost>> {
    const { client } = this.#server;
    const operations = {
      exporting: async (player: string) => assert.equal(await this.#eventsOf(player), OWN_SEASONS),
      merging: async (player: string) => {
        const body = { into: this.#next(), merge_id: `merge-${this.#used}`, reason: "linked accounts" };
        assert.equal((await client.call("mergePlayer", { params: { player }, body })).seasons.length, 1);
      },
      erasing: async (player: string) =>
        assert.equal((await client.call("erasePlayer", { params: { player } })).seasons, OWN_SEASONS),
    };
    const costs: Record<string, Cost> = {};
    for (const [name, run] of Object.entries(operations)) {
      await run(this.#next());
      const times: number[] = [];
      const { cpuMs } = await this.#costOf(async () => {
        while (times.length < SAMPLES) times.push(1000 * (await secondsFor(() => run(this.#next()))));
      });
      costs[name] = { ms: times.sort((a, b) => a - b)[SAMPLES >> 1], cpuMs: cpuMs / SAMPLES };
    }
    return costs;
  }

  /** The players are spread evenly over the rest, and so over the ledger's rows. */
  async timeBatch(count: number, size: number, one: Cost): Promise<Finding> {
    const { client } = this.#server;
    const step = (size - this.#used) / count;
    const player_ids = Array.from({ length: count }, (_, i) => idOf(this.#used + Math.floor(i * step)));
    const { ms, cpuMs } = await this.#costOf(async () => {
      const { job_id: id } = await client.call("erasePlayers", { body: { player_ids } });
      while ((await client.call("getJob", { params: { id } })).state === "running") await setTimeout(100);
    }, true);
    for (const player of [player_ids[0], player_ids[count - 1]]) assert.equal(await this.#eventsOf(player), 0);
    const against = { name: "erasing one", isPeer: false, value: one.cpuMs };
    const name = `erasing ${exact(count)} such players in one job`;
    return {
      name,
      note: `${rounded(ms / 1000)} s`,
      unit: "ms CPU",
      value: cpuMs,
      against,
      target: timesBetter(1 / 10),
    };
  }

  /** `withAftermath` adds the CPU of what the work leaves to the background, such as writing tables anew. */
  async #costOf(work: () => Promise<void>, withAftermath = false): Promise<Cost> {
    const pids = [this.#server.pid];
    await untilIdle(pids);
    const before = cpuSeconds(pids);
    const seconds = await secondsFor(work);
    if (withAftermath) await untilIdle(pids);
    return { ms: 1000 * seconds, cpuMs: 1000 * (cpuSeconds(pids) - before) };
  }

  async #eventsOf(player: string): Promise<number> {
    let count = 0;
    for await (const { kind } of this.#server.client.lines("exportPlayer", { params: { player } }))
      if (kind === "event") count++;
    return count;
  }

  #next(): string {
    return idOf(this.#used++);
  }
}

function idOf(player: number): string {
  return idText(WORKLOADS.uuid.playerIds, player);
}
