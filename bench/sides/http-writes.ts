/** Batches of events for rankledger. */
import assert from "node:assert/strict";
import type { Receipt } from "../../src/contract/api/writing.ts";
import type { Bytes } from "../load/bytes.ts";
import type { Side } from "../load/compare.ts";
import type { Connection } from "../load/connection.ts";
import { parseAnswer, post } from "../load/http.ts";
import { flatOut, type Load, times } from "../load/loops.ts";
import { metadataOf } from "../model/game.ts";
import { type Batch, playersIn, type Standings } from "../model/standings.ts";
import type { Workload } from "../model/workloads.ts";
import type { Board } from "./board.ts";
import { verifyBoard } from "./http-reads.ts";

/** Enough to keep the server's group commit busy. */
const EVENTS_IN_FLIGHT = 32_000;
const FILL_BATCH = 2000;
const EVENT_ROOM = 400;
const [PLAYER_ID, SCORE] = [Buffer.from('","player_id":"'), Buffer.from('","score":')];
const REJECTED = Buffer.from("rejected");

type Result = Receipt | { boards: Receipt[] };

/** Sends a batch, or a single event by itself, and gives the answer's bytes. */
export type Submit = (connection: Connection, batch: Batch) => Promise<Buffer>;

export function toBoard({ season, standings }: Board): Submit {
  return submitter(`/internal/v1/seasons/${season}/scores:apply`, standings.workload);
}

export function submitter(path: string, workload: Workload, moreFields?: (out: Bytes, player: number) => void): Submit {
  return async (connection, { players, scores, firstEvent, completedAt }) => {
    const opening = `{"completed_at":"${new Date(completedAt).toISOString()}","event_id":"`;
    const isSingle = players.length === 1;
    const between = Buffer.from(`},${opening}`);
    const answer = await post(connection, path, players.length * EVENT_ROOM, (out) => {
      out.ascii(isSingle ? opening : `{"events":[${opening}`);
      for (let i = 0; i < players.length; i++) {
        workload.eventIds.write(i === 0 ? out : out.copy(between), firstEvent + i);
        workload.playerIds.write(out.copy(PLAYER_ID), players[i]);
        out.copy(SCORE).decimal(scores[i]);
        if (workload.extras) out.ascii(",").ascii(extrasOf(firstEvent + i));
        moreFields?.(out, players[i]);
      }
      out.ascii(isSingle ? "}" : "}]}");
    });
    const rejected = answer.indexOf(REJECTED);
    if (rejected >= 0) throw new Error(`an event was ${answer.toString("utf8", rejected, rejected + 200)}`);
    return answer;
  };
}

/** Fields of JSON. Ten events share a match. */
export function extrasOf(event: number): string {
  return `"match_id":"match-${Math.floor(event / 10)}","metadata":${metadataOf(event)}`;
}

/** Gives every player their first score. */
export function fill(board: Board, submit = toBoard(board)): Promise<void> {
  return inBatches(board, submit, board.standings.players, (players) => board.standings.join(players));
}

/** Sends a batch for each run of the numbers below `count`. */
export async function inBatches(
  { port }: Board,
  submit: Submit,
  count: number,
  batchOf: (numbers: number[]) => Batch,
): Promise<void> {
  let next = 0;
  async function send(connection: Connection): Promise<void> {
    const from = next;
    next = Math.min(count, from + FILL_BATCH);
    await submit(connection, batchOf(playersIn({ from, to: next })));
  }
  const load: Load = { port, connections: EVENTS_IN_FLIGHT / FILL_BATCH, size: FILL_BATCH, send };
  await flatOut(load, times(Math.ceil(count / FILL_BATCH)));
}

export interface WriteOptions {
  readonly submit?: Submit;
  /** Events in a batch, if not the workload's. */
  readonly size?: number;
  /** Players whose events come together. It must divide the batch and the board. */
  readonly matchSize?: number;
  /** Runs after each answer, and its time counts as the write's. */
  readonly afterwards?: (connection: Connection, answer: Buffer) => Promise<void>;
}

/** Events that each move a player. */
export function writes(board: Board, options: WriteOptions = {}): Side {
  const { name, port, pids, standings } = board;
  const { submit = toBoard(board), size = standings.workload.eventsPerBatch, matchSize, afterwards } = options;
  async function send(connection: Connection, sampled: boolean): Promise<void> {
    const batch = standings.move(size, matchSize);
    const answer = await submit(connection, batch);
    if (sampled) checkMoved(standings, batch, answer);
    await afterwards?.(connection, answer);
  }
  // A player with two events in flight could see the second overtake the first, which would then move nobody.
  const connections = Math.max(1, Math.floor(Math.min(EVENTS_IN_FLIGHT, standings.players / 2) / size));
  return { name, port, pids, connections, size, send, verify: () => verifyBoard(board) };
}

/** The version that the batch's last event went into. */
export function versionIn(answer: Buffer): number {
  const field = '"leaderboard_version":';
  const at = answer.lastIndexOf(field) + field.length;
  return Number.parseInt(answer.toString("latin1", at, at + 20), 10);
}

function checkMoved({ workload }: Standings, batch: Batch, answer: Buffer): void {
  const parsed = parseAnswer<Result | { results: Result[] }>(answer);
  const results = "results" in parsed ? parsed.results : [parsed];
  assert.equal(results.length, batch.players.length, "wrong answer: a batch's results do not match its events");
  for (const [i, result] of results.entries()) {
    const sent = batch.scores[i];
    for (const { status, score } of "boards" in result ? result.boards : [result]) {
      const applied = status === "applied" && (workload.operator === "sum" ? Number(score) >= sent : score === sent);
      const overtaken = status === "unchanged" && Number(score) > sent;
      if (!applied && !overtaken) assert.fail(`wrong answer: a score of ${sent} gave ${JSON.stringify(result)}`);
    }
  }
}
