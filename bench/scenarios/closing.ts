import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import type { Client } from "../../src/client/index.ts";
import type { Snapshot } from "../../src/contract/api/seasons.ts";
import { secondsFor, until } from "../load/clock.ts";
import { untilIdle } from "../load/compare.ts";
import { atRate, warmUp } from "../load/loops.ts";
import { Audit, type Shown } from "../model/audit.ts";
import { atLeast, atMost, p99 } from "../report/row.ts";
import { residentBytes } from "../servers/usage.ts";
import { singleRanks } from "../sides/http-reads.ts";
import { FIRST_SEASON } from "../stage.ts";
import { type Context, type Findings, READS_PER_SECOND } from "./scenario.ts";

/** The target for closing is set at this size. */
const CLOSING_TARGET_PLAYERS = 10_000_000;
const CHECKED_ROWS = 100;
const NEWLINE = 10;
const SAMPLE_MS = 20;

export async function* closing({ options, stage }: Context): Findings {
  const { server, board } = await stage();
  const reader = singleRanks({ ...board, season: FIRST_SEASON });
  await untilIdle(board.pids);
  await warmUp(reader);
  const memory = new ExtraMemory(server.pid, (await server.client.call("status")).memory.index_bytes);
  const verifying = secondsFor(() => verify(server.client));
  const toVerify = await memory.peakDuring(verifying);
  const freezing = secondsFor(() => freeze(server.client));
  const toClose = memory.peakDuring(freezing);
  const read = await atRate(reader, READS_PER_SECOND, freezing);
  await reader.verify();
  const target = options.players <= CLOSING_TARGET_PLAYERS ? atMost(60) : undefined;
  const note = `${(board.standings.events / options.players).toFixed(1)} events a player`;
  yield { name: "closing a season, until it is frozen", note, unit: "s", value: await freezing, target };
  yield p99("read while it closes", read.latenciesMs, atMost(100));
  yield { name: "verifying it", note, unit: "s", value: await verifying };
  const share = { unit: "% of its index", target: atMost(25) };
  yield { name: "peak extra memory to verify a season", value: toVerify, ...share };
  yield { name: "peak extra memory to close it", value: await toClose, ...share };
}

/** How far a process grows past the least size that it has had. A later peak includes whatever earlier work has not given back. */
class ExtraMemory {
  readonly #pid: number;
  readonly #indexBytes: number;
  #least: number;

  constructor(pid: number, indexBytes: number) {
    this.#pid = pid;
    this.#indexBytes = indexBytes;
    this.#least = residentBytes(pid);
  }

  /** As a percentage of the index. */
  async peakDuring(work: Promise<unknown>): Promise<number> {
    let peak = 0;
    const sampling = setInterval(() => {
      const bytes = residentBytes(this.#pid);
      this.#least = Math.min(this.#least, bytes);
      peak = Math.max(peak, bytes - this.#least);
    }, SAMPLE_MS);
    await work.finally(() => clearInterval(sampling));
    return (100 * peak) / this.#indexBytes;
  }
}

async function verify(client: Client): Promise<void> {
  const { job_id } = await client.call("verifySeason", { params: { season: FIRST_SEASON } });
  const read = () => client.call("getJob", { params: { id: job_id } });
  await until("verify to end", async () => (await read()).state !== "running");
  const { result, error } = await read();
  assert(result && "ok" in result && result.ok, `wrong answer: verify gives ${JSON.stringify(result ?? error)}`);
}

export function exportLines(context: Context): Findings {
  return exported(context, "jsonl", (line) => JSON.parse(line));
}

export function exportCsv(context: Context): Findings {
  return exported(context, "csv", (line) => {
    const [rank, player_id, score] = line.split(",");
    return { rank: Number(rank), player_id, score: Number(score) };
  });
}

async function* exported({ stage }: Context, format: "jsonl" | "csv", parse: (line: string) => Shown): Findings {
  const { server, board } = await stage();
  const snapshot = await freeze(server.client);
  await untilIdle(board.pids);
  const output = new Output();
  const seconds = await secondsFor(() => {
    const child = server.command(["export", FIRST_SEASON, "--revision", `${snapshot.revision}`, "--format", format]);
    child.stdout.on("data", (chunk) => output.take(chunk));
    return child.succeeded();
  });
  const headerLines = format === "csv" ? 1 : 0;
  const entries = output.start
    .split(/\r?\n/, headerLines + CHECKED_ROWS)
    .slice(headerLines)
    .map(parse);
  const total_players = output.lines - headerLines;
  new Audit(board.standings).add({ kind: "page", offset: 0, limit: CHECKED_ROWS }, { total_players, entries }).verify();
  if (format === "jsonl") assert.equal(output.hash.digest("hex"), snapshot.sha256, "wrong answer: the export's hash");
  const name = `snapshot export by the CLI, as ${format === "csv" ? "CSV" : "JSON Lines"}`;
  yield { name, unit: "rows/s", moreIsBetter: true, value: total_players / seconds, target: atLeast(1_000_000) };
}

/** Closing a season that is closed already changes nothing. */
export async function freeze(client: Client): Promise<Snapshot> {
  const params = { season: FIRST_SEASON };
  let season = await client.call("closeSeason", { params, body: { grace_seconds: 0 } });
  await until("the season to freeze", async () => {
    season = await client.call("getSeason", { params });
    assert(!season.mismatch, `wrong answer: ${season.mismatch}`);
    return season.snapshots.length > 0;
  });
  return season.snapshots[0];
}

/** What is kept of an export that may be gigabytes long. */
class Output {
  readonly hash = createHash("sha256");
  start = "";
  lines = 0;

  take(chunk: Buffer): void {
    this.hash.update(chunk);
    if (this.lines <= CHECKED_ROWS) this.start += chunk;
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) this.lines++;
  }
}
