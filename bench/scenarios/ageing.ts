/** A store with years of seasons, beside a new one that has the same boards and players. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { secondsFor } from "../load/clock.ts";
import { compare, type Side, untilIdle } from "../load/compare.ts";
import { get, parseAnswer, post } from "../load/http.ts";
import { cpuAgainstItself, type Finding, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { agedBoardNames, ageStore, PLAYERS_PER_DAY } from "../servers/aged-store.ts";
import { readNumber } from "../servers/data-folder.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { cpuSeconds, residentBytes } from "../servers/usage.ts";
import type { Context, Findings } from "./scenario.ts";

const ABOUT_THE_SAME = timesBetter(0.8);
const NEW_STORE = "a new store";
const EVENT_ROOM = 160;
/** Above every score of the past. */
const FIRST_SCORE = 1e9;

export async function* ageing({ options, sandbox }: Context): Findings {
  const { agedBoards, agedDays, seconds } = options;
  const names = agedBoardNames(agedBoards);
  const servers: Rankledger[] = [];
  for (const days of [agedDays, 0]) {
    const server = await Rankledger.start(sandbox, options);
    await server.stop("SIGTERM");
    await ageStore(server.location, agedBoards, days);
    servers.push(server);
  }
  const approved = "SELECT COUNT(*) FROM rankledger_documents WHERE kind = 'season' AND body LIKE '%\"FINAL\"%'";
  const seasons = readNumber(servers[0].location, approved);
  assert(seasons >= agedBoards * agedDays, "wrong answer: not every past day has an approved season");
  const shared = { players: PLAYERS_PER_DAY, note: `${names.length} boards, ${exact(seasons)} past seasons` };
  async function beside(
    name: string,
    unit: string,
    measure: (server: Rankledger) => Promise<number>,
  ): Promise<Finding> {
    const [value, fresh] = [await measure(servers[0]), await measure(servers[1])];
    const against = { name: NEW_STORE, isPeer: false, value: fresh };
    return { name: `aged: ${name}`, unit, value, against, target: ABOUT_THE_SAME, ...shared };
  }

  yield await beside("start until ready", "s", async (server) => {
    await server.resume();
    await untilIdle([server.pid]);
    await server.stop("SIGTERM");
    return secondsFor(() => server.resume());
  });
  yield await beside("start, and the first read of every board", "s CPU", async (server) => {
    for (const name of names) assert.equal((await server.client.top(name)).total_players, PLAYERS_PER_DAY);
    await untilIdle([server.pid]);
    return cpuSeconds([server.pid]);
  });
  yield await beside("the process, after that", "MB", async ({ pid }) => residentBytes(pid) / 1e6);
  yield await beside("doing nothing", "% of a core", async ({ pid }) => {
    const before = cpuSeconds([pid]);
    await setTimeout(seconds * 1000);
    return (100 * (cpuSeconds([pid]) - before)) / seconds;
  });
  const loads: Record<string, (server: Rankledger) => Omit<Side, "name" | "port" | "pids">> = {
    "a match to each board in turn": () => writes(names),
    "the top 10": () => reads(names, (name) => `/v1/seasons/${name}/leaderboard/top?limit=10`),
    "a board's newest season, listed": () => reads(names, (name) => `/v1/boards/${name}/seasons?limit=1`),
    "the status": () => reads(names, () => "/admin/v1/status"),
  };
  for (const [name, load] of Object.entries(loads)) {
    const sides = servers.map((server) => ({
      name: NEW_STORE,
      port: server.port,
      pids: [server.pid],
      ...load(server),
    }));
    const [aged, fresh] = await compare(sides, seconds);
    yield { ...cpuAgainstItself(`aged: ${name}`, aged, fresh, ABOUT_THE_SAME), ...shared };
  }
}

function writes(names: readonly string[]): Omit<Side, "name" | "port" | "pids"> {
  let [sent, applied] = [0, 0];
  return {
    connections: Math.min(names.length, 16),
    size: PLAYERS_PER_DAY,
    async send(connection, sampled) {
      const [match, time] = [sent++, new Date().toISOString()];
      const events = Array.from(
        { length: PLAYERS_PER_DAY },
        (_, i) =>
          `{"event_id":"m${match}-${i}","player_id":"sim-${i}","score":${FIRST_SCORE + match},"completed_at":"${time}"}`,
      );
      const path = `/internal/v1/seasons/${names[match % names.length]}/scores:apply`;
      const answer = await post(connection, path, PLAYERS_PER_DAY * EVENT_ROOM, (out) =>
        out.ascii(`{"events":[${events}]}`),
      );
      if (!sampled) return;
      for (const { status } of parseAnswer<{ results: { status: string }[] }>(answer).results) {
        assert.notEqual(status, "rejected");
        if (status === "applied") applied++;
      }
    },
    verify: () => assert(applied > 0, "wrong answer: no sampled event was applied"),
  };
}

/** Any answer but a success fails the run. */
function reads(names: readonly string[], pathOf: (name: string) => string): Omit<Side, "name" | "port" | "pids"> {
  let next = 0;
  return {
    connections: 16,
    size: 1,
    send: async (connection) => void (await get(connection, (out) => out.ascii(pathOf(names[next++ % names.length])))),
    verify: () => assert(next > 0),
  };
}
