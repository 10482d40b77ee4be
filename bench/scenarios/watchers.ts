import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { metered, untilIdle } from "../load/compare.ts";
import { atRate, type Load } from "../load/loops.ts";
import { Watcher } from "../load/watcher.ts";
import { Audit } from "../model/audit.ts";
import { highest } from "../model/brute-force.ts";
import { idText } from "../model/ids.ts";
import { atLeast, p99 } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import type { Board } from "../sides/board.ts";
import { toBoard, versionIn, writes } from "../sides/http-writes.ts";
import type { Context, Findings } from "./scenario.ts";

const [OF_TOP, OF_NEIGHBORS] = [4000, 1000];
const OPENED_AT_ONCE = 250;
const WRITES_PER_SECOND = 20_000;
const LEADS_PER_SECOND = 10;
const LEAD = 1_000_000;
const [LIMIT, RADIUS] = [10, 5];
const LAST_EVENT_WAIT_MS = 2000;

interface Lead {
  readonly version: number;
  readonly sentAt: number;
}

export async function* liveWatchers({ options, stage }: Context): Findings {
  const { board } = await stage();
  const { standings, season, port, pids } = board;
  const players = standings.anyPlayers(OF_NEIGHBORS);
  const playerPath = (player: number): string => `players/${idText(standings.workload.playerIds, player)}`;
  const paths = [
    ...players.map((player) => `${playerPath(player)}/neighbors/live?radius=${RADIUS}`),
    ...Array<string>(OF_TOP).fill(`leaderboard/top/live?limit=${LIMIT}`),
  ];
  const watchers: Watcher[] = [];
  try {
    while (paths.length > 0) {
      const opening = paths.splice(0, OPENED_AT_ONCE).map((path) => new Watcher(port, `/v1/seasons/${season}/${path}`));
      watchers.push(...opening);
      await Promise.all(opening.map((watcher) => watcher.opened));
    }
    await untilIdle(pids);
    const leads: Lead[] = [];
    const finished = setTimeout(2 * options.seconds * 1000);
    const [written] = await Promise.all([
      metered(pids, () => atRate(writes(board), WRITES_PER_SECOND, finished)),
      atRate(leader(board, leads), LEADS_PER_SECOND, finished),
    ]);
    await setTimeout(LAST_EVENT_WAIT_MS);
    verifyLastEvents(board, players, watchers);
    const name = `live watchers under ${exact(WRITES_PER_SECOND)} writes/s`;
    const value = watchers.filter((watcher) => watcher.isOpen).length;
    yield { name: `${name}: held`, unit: "streams", value, target: atLeast(watchers.length) };
    yield p99(
      `${name}: write to event`,
      watchers.slice(OF_NEIGHBORS).flatMap((watcher) => delays(leads, watcher)),
    );
    yield { name: `${name}: server load`, unit: "cores", value: written.cpuSeconds / written.seconds };
  } finally {
    for (const watcher of watchers) watcher.close();
  }
}

/** One player takes the lead and keeps raising it, so that every watcher of the top has news. */
function leader(board: Board, leads: Lead[]): Load {
  const { standings, port } = board;
  const submit = toBoard(board);
  const player = standings.anyPlayer();
  const behind = highest(standings.scores) - standings.scores[player];
  return {
    port,
    connections: 1,
    size: 1,
    async send(connection): Promise<void> {
      const sentAt = performance.now();
      const batch = standings.raise([player], () => (leads.length === 0 ? behind + LEAD : 1));
      leads.push({ sentAt, version: versionIn(await submit(connection, batch)) });
    },
  };
}

function delays(leads: readonly Lead[], { arrivals }: Watcher): number[] {
  return leads.map(({ version, sentAt }) => {
    const arrival = arrivals.find((arrived) => arrived.version >= version);
    assert(arrival, "wrong answer: a watcher never heard of a new lead");
    return arrival.at - sentAt;
  });
}

/** Once the writes have stopped, each watcher's last event must be the truth. */
function verifyLastEvents({ standings }: Board, players: readonly number[], watchers: readonly Watcher[]): void {
  const audit = new Audit(standings);
  for (let i = 0; i < watchers.length; i += 25) {
    const answer = watchers[i].lastEvent();
    if (i < players.length) audit.add({ kind: "neighbors", player: players[i], radius: RADIUS }, answer);
    else audit.add({ kind: "page", offset: 0, limit: LIMIT }, answer);
  }
  audit.verify();
}
