import { open } from "node:fs/promises";
import type { Client } from "../client/index.ts";
import type { BoardShape } from "../files/columns.ts";
import { type ReadOptions, readResults } from "../files/results.ts";
import { findShape } from "./board-lookup.ts";
import { type Run, show } from "./command.ts";
import { connect, RETRIES } from "./connection.ts";
import { baselineSender, eventSender, Import, type Source } from "./import.ts";
import { counted, print, tell } from "./terminal.ts";

export interface ImportValues extends Omit<ReadOptions, "note" | "decimalMark" | "time"> {
  readonly board: string;
  readonly file?: string;
  readonly time?: string;
  readonly undated?: boolean;
  readonly decimal?: "point" | "comma";
  readonly encoding?: string;
  readonly sheet?: string;
  readonly label?: string;
  readonly baseline?: number | "now";
  readonly redis?: string;
  readonly key?: string;
}

const READ_BYTES = 256 * 1024;

export async function runImport(run: Run<ImportValues>): Promise<void> {
  const { values } = run;
  if ((values.file === undefined) === (values.redis === undefined)) {
    throw new Error("give either a file (- for standard input) or --redis");
  }
  if (values.redis === undefined && values.key !== undefined) {
    throw new Error("here --key names a Redis key; pass an API key with --api-key");
  }
  const board = await findShape(run.client, values.board);
  const client = connect(run.connection, RETRIES.patient);
  const start = values.redis === undefined ? fileImport : (await import("./redis-import.ts")).redisImport;
  const job = await start(client, board, values);
  try {
    await job.run();
  } catch (error) {
    if (job.rows > 0) tell(`stopped after ${counted(job.rows, "row")}; running it again will count none twice`);
    throw error;
  }
  summarize(run, job);
}

async function fileImport(client: Client, board: BoardShape, values: ImportValues): Promise<Import> {
  const { board: season, baseline, label = "" } = values;
  if (baseline === "now") throw new Error("a file's --baseline is the time at which its standings were taken");
  const sender =
    baseline === undefined
      ? eventSender(client, season, board, label)
      : baselineSender(client, season, `${baseline} ${label}`, () => baseline);
  return new Import(await fileSource(board, values), sender);
}

async function fileSource(board: BoardShape, values: ImportValues): Promise<Source> {
  const { file: name = "-", encoding, sheet, decimal, undated } = values;
  const handle = name === "-" ? undefined : await open(name);
  const size = (await handle?.stat())?.size;
  const stream = handle?.createReadStream({ highWaterMark: READ_BYTES });
  const blocks = readResults({ name, bytes: stream ?? process.stdin, encoding, sheet }, board, {
    ...values,
    time: undated ? false : values.time,
    decimalMark: decimal && (decimal === "point" ? "." : ","),
    note: tell,
  });
  return { blocks, share: () => (stream && size ? stream.bytesRead / size : undefined) };
}

function summarize(run: Run<ImportValues>, { counts, rows, seconds, hasLookalikes }: Import): void {
  const outcomes = Object.entries(counts).map(([status, count]) => `${count.toLocaleString("en-US")} ${status}`);
  if (run.isJson) show(run, { rows, ...counts, seconds: Number(seconds.toFixed(3)) });
  else print(`${counted(rows, "row")} in ${seconds.toFixed(1)} s${rows > 0 ? `: ${outcomes.join(", ")}` : ""}`);
  if (hasLookalikes && run.values.baseline === undefined && run.values.label === undefined) {
    tell("the duplicates match rows imported before; if they are new results that only look the same, pass --label");
  }
  if (counts.late || counts.held) tell(`late and held rows do not count yet: rankledger reviews ${run.values.board}`);
  if (counts.rejected) process.exitCode = 1;
}
