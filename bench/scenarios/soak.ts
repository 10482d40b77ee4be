/** A modest, steady load for a long time, to see whether memory stays level. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { until } from "../load/clock.ts";
import { atRate, unsampled } from "../load/loops.ts";
import { atMost } from "../report/row.ts";
import { rounded } from "../report/wording.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { singleRanks } from "../sides/http-reads.ts";
import { fill, writes } from "../sides/http-writes.ts";
import { createBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const HEAP_SAMPLER = fileURLToPath(new URL("../servers/heap-sampler.cjs", import.meta.url));
const PLAYERS = 100_000;
const PASSING_PLAYERS = 200;
const [EVENTS_PER_SECOND, EVENTS_PER_BATCH, READS_PER_SECOND] = [2000, 100, 200];
const SAMPLE_MS = 15_000;
const PASSING_MS = 1000;
/** The duplicate table reserves room in big steps, but takes memory only as it fills. */
const TABLE_BYTES_PER_EVENT = 28;

/** What is watched, and how many MB it may gain between the second quarter of the run and the last. */
const ALLOWED_GROWTH = {
  "the process, less the duplicate table": 20,
  "live heap of all threads": 3,
  "the index": 3,
  "kept versions": 3,
  "the duplicate table": undefined,
};
type Sample = Record<keyof typeof ALLOWED_GROWTH, number>;

export async function* soak({ options, sandbox }: Context): Findings {
  const notes = sandbox.folder();
  const server = await Rankledger.start(sandbox, {
    ...options,
    serveFlag: [...options.serveFlag, "--kept-versions-mb=8"],
  });
  await server.stop("SIGTERM");
  await server.resume(["--expose-gc", "--require", HEAP_SAMPLER], { HEAP_NOTES: notes });
  const board = await createBoard(server, options, PLAYERS);
  await fill(board);

  const endsAt = Date.now() + options.soakMinutes * 60_000;
  const samples: Sample[] = [];
  let passed = 0;
  const finished = Promise.all([
    repeat(SAMPLE_MS, endsAt, async () => void samples.push(await sample(server, notes, board.standings.events))),
    repeat(PASSING_MS, endsAt, async () => {
      const name = `passing-${passed++}`;
      await fill(await createBoard(server, options, PASSING_PLAYERS, name));
      await closeAndDelete(server, name);
    }),
  ]);
  const writer = writes(board, { size: EVENTS_PER_BATCH });
  await Promise.all([
    atRate({ ...writer, connections: 4 }, EVENTS_PER_SECOND, finished),
    atRate({ ...unsampled(singleRanks(board)), connections: 4 }, READS_PER_SECOND, finished),
  ]);
  await writer.verify();

  for (const [name, allowed] of Object.entries(ALLOWED_GROWTH) as [keyof Sample, number | undefined][]) {
    const [early, late] = [1, 3].map((quarter) => medianOfQuarter(samples, name, quarter));
    yield {
      name: `soak: growth of ${name}`,
      note: `from ${rounded(early)} MB; ${options.soakMinutes} minutes, ${passed} boards came and went`,
      unit: "MB",
      value: late - early,
      target: allowed === undefined ? undefined : atMost(allowed),
      players: PLAYERS,
    };
  }
}

async function repeat(pauseMs: number, endsAt: number, step: () => Promise<void>): Promise<void> {
  while (Date.now() < endsAt) await setTimeout(pauseMs).then(step);
}

async function closeAndDelete({ client }: Rankledger, board: string): Promise<void> {
  const params = { season: `${board}.1` };
  await client.call("closeSeason", { params, body: { grace_seconds: 0 } });
  await until("a season to freeze", async () => (await client.call("getSeason", { params })).status === "FROZEN");
  await client.call("deleteBoard", { params: { board }, query: { confirm: board } });
}

async function sample({ client }: Rankledger, notes: string, events: number): Promise<Sample> {
  const { memory } = await client.call("status");
  const heaps = readdirSync(notes).filter((name) => name.endsWith(".bytes"));
  const heapBytes = heaps.reduce((sum, name) => sum + Number(readFileSync(join(notes, name), "latin1")), 0);
  const tableBytes = Math.min(memory.duplicate_table_bytes, events * TABLE_BYTES_PER_EVENT);
  const megabytes: Sample = {
    "the process, less the duplicate table": (memory.resident_bytes - tableBytes) / 1e6,
    "live heap of all threads": heapBytes / 1e6,
    "the index": memory.index_bytes / 1e6,
    "kept versions": memory.kept_versions_bytes / 1e6,
    "the duplicate table": tableBytes / 1e6,
  };
  const figures = Object.entries(megabytes).map(([name, size]) => `${name} ${size.toFixed(1)}`);
  console.error(`MB: ${figures.join("; ")}`);
  return megabytes;
}

function medianOfQuarter(samples: readonly Sample[], name: keyof Sample, quarter: number): number {
  const within = samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4);
  return within.map((one) => one[name]).sort((a, b) => a - b)[within.length >> 1];
}
