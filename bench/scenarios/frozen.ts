import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { secondsFor, until } from "../load/clock.ts";
import { compare } from "../load/compare.ts";
import { withConnection } from "../load/connection.ts";
import { get, parseAnswer } from "../load/http.ts";
import type { Shown } from "../model/audit.ts";
import { Audit } from "../model/audit.ts";
import { Standings } from "../model/standings.ts";
import { atMost, cpuAgainstItself, timesBetter } from "../report/row.ts";
import { readNumber } from "../servers/data-folder.ts";
import { Rankledger } from "../servers/rankledger.ts";
import type { Board } from "../sides/board.ts";
import { batchedRanks, neighbors, playerPath, singleRanks } from "../sides/http-reads.ts";
import { fill } from "../sides/http-writes.ts";
import { createBoard, FIRST_SEASON } from "../stage.ts";
import { freeze } from "./closing.ts";
import type { Context, Findings } from "./scenario.ts";

/** So many players' blocks fit in a thread's cache, whatever the size of the season. */
const WARM_PLAYERS = 2000;

class WarmStandings extends Standings {
  /** While it is set, reads ask about the same few players, who are spread over the whole season. */
  warm = false;

  override anyPlayer(): number {
    if (!this.warm) return super.anyPlayer();
    return Math.floor((Math.floor(Math.random() * WARM_PLAYERS) * this.players) / WARM_PLAYERS);
  }
}

export async function* frozenSeason({ options, sandbox }: Context): Findings {
  const { players } = options;
  const server = await Rankledger.start(sandbox, options);
  const created = await createBoard(server, options, players);
  const standings = new WarmStandings(created.standings.workload, players);
  const boardOn = ({ port, pid }: Rankledger, name: string): Board => ({
    name,
    port,
    pids: [pid],
    season: FIRST_SEASON,
    standings,
  });
  await fill(boardOn(server, ""));
  await freeze(server.client);
  const written = "SELECT COUNT(*) FROM rankledger_tables WHERE header IS NOT NULL";
  const writing = await secondsFor(() => until("the table", async () => readNumber(server.location, written) > 0));
  yield { name: "from the freeze until the table is written", unit: "s", value: writing };
  const bytes = readNumber(server.location, "SELECT SUM(length(bytes)) FROM rankledger_table_blocks");
  yield { name: "table a player", unit: "bytes", value: bytes / players };

  const beside = await Rankledger.start(sandbox, options);
  await Promise.all([server.stop("SIGTERM"), beside.stop("SIGTERM")]);
  cpSync(server.location, beside.location, { recursive: true });
  await server.resume();
  const table = boardOn(server, "from the table");
  yield { name: "first rank after a restart", unit: "ms", value: 1000 * (await firstRank(table)), target: atMost(50) };
  const { memory } = await server.client.call("status");
  const held = (memory.index_bytes + memory.table_cache_bytes) / 1e6;
  yield { name: "index and blocks after that read", unit: "MB", value: held, target: atMost(5) };

  await beside.resume();
  // The feed of changes is one of the requests that load a season.
  await until("the season to load", () =>
    beside.client.call("changes", { params: { season: FIRST_SEASON } }).then(() => true),
  );
  const boards = [table, boardOn(beside, "loaded")];
  const reads = { "rank, one a GET": singleRanks, "21 neighbours": neighbors, "rank, in batches": batchedRanks };
  standings.warm = true;
  // Every thread fetches its blocks, and the work that a start brings comes to an end.
  await compare(
    boards.map((board) => batchedRanks(board)),
    options.seconds,
  );
  await compare(boards.map(singleRanks), options.seconds);
  for (const [name, read] of Object.entries(reads)) {
    const [ours, loaded] = await compare(
      boards.map((board) => read(board)),
      options.seconds,
    );
    yield cpuAgainstItself(`${name}, warm`, ours, loaded, timesBetter(0.5));
  }
  standings.warm = false;
  const [ours, loaded] = await compare(boards.map(singleRanks), options.seconds);
  yield cpuAgainstItself("rank, one a GET, of any player", ours, loaded);
  assert.equal((await server.client.call("status")).memory.index_bytes < 1e6, true, "the season was loaded");
}

async function firstRank(board: Board): Promise<number> {
  const player = board.standings.anyPlayer();
  return withConnection(board.port, async (connection) => {
    let answer: Buffer = Buffer.alloc(0);
    const seconds = await secondsFor(async () => {
      answer = await get(connection, (out) => playerPath(out, board, player).ascii("/rank"));
    });
    const entry = parseAnswer<Shown & { total_players: number }>(answer);
    new Audit(board.standings).add({ kind: "ranks", players: [player] }, { ...entry, entries: [entry] }).verify();
    return seconds;
  });
}
