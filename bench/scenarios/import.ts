import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Bytes } from "../load/bytes.ts";
import { secondsFor } from "../load/clock.ts";
import { playersIn, type Standings } from "../model/standings.ts";
import { atLeast } from "../report/row.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { verifyBoard } from "../sides/http-reads.ts";
import { createBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const MOST_ROWS = 2_000_000;
const ROWS_PER_WRITE = 10_000;
const ROW_ROOM = 160;

export async function* csvImport({ options, sandbox }: Context): Findings {
  const players = Math.min(options.players, MOST_ROWS);
  const server = await Rankledger.start(sandbox, options);
  const board = await createBoard(server, options, players);
  const file = join(sandbox.folder(), "results.csv");
  writeResults(file, board.standings);
  const seconds = await secondsFor(() => server.command(["import", board.season, file]).succeeded());
  await verifyBoard(board);
  yield {
    name: "CSV import by the CLI",
    unit: "rows/s",
    moreIsBetter: true,
    value: players / seconds,
    players,
    target: atLeast(150_000),
  };
}

function writeResults(file: string, standings: Standings): void {
  const { playerIds, eventIds } = standings.workload;
  const out = new Bytes();
  writeFileSync(file, "player_id,score,event_id,completed_at\n");
  for (let from = 0; from < standings.players; from += ROWS_PER_WRITE) {
    const batch = standings.join(playersIn({ from, to: Math.min(standings.players, from + ROWS_PER_WRITE) }));
    const ending = `,${new Date(batch.completedAt).toISOString()}\n`;
    out.start(ROWS_PER_WRITE * ROW_ROOM);
    for (const [i, player] of batch.players.entries()) {
      playerIds.write(out, player);
      eventIds.write(out.ascii(",").decimal(batch.scores[i]).ascii(","), batch.firstEvent + i);
      out.ascii(ending);
    }
    appendFileSync(file, out.written);
  }
}
