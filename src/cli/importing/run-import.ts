import { counted } from "../../files/counted.ts";
import {
  type Destination,
  fileSender,
  openResults,
  type StudiedFile,
  studyFile,
} from "../../files/importing/file-import.ts";
import { Import } from "../../files/importing/import.ts";
import { countRows, firstPlaces, reasonToAsk, settingsOf } from "../../files/importing/review.ts";
import { boardOf, lookUpBoard, missingBoard } from "../board-lookup.ts";
import { type Run, show } from "../command.ts";
import { connect, RETRIES } from "../connection.ts";
import { print, tell } from "../terminal/terminal.ts";
import type { ImportValues } from "./import-values.ts";
import { openFile } from "./open-file.ts";
import { TERMINAL } from "./terminal-reporter.ts";

export async function runImport(run: Run<ImportValues>): Promise<void> {
  const { values } = run;
  checkFlags(values);
  const name = boardOf(values.board);
  const found = await lookUpBoard(run.client, name);
  const client = connect(run.connection, RETRIES.patient);
  if (values.redis !== undefined) {
    if (!found) throw missingBoard(name);
    return finish(run, await (await import("../redis/redis-import.ts")).redisImport(client, found.shape, values));
  }
  if (!found && name !== values.board) throw missingBoard(name);

  const destination: Destination = { client, season: values.board, name, shape: found?.shape, exists: !!found?.exists };
  const opened = await openResults(destination, await openFile(values), values);
  const file = await studyFile(destination, opened, values, tell);
  const question = file.proposal && !values.create ? reasonToAsk(name, file.proposal) : undefined;
  if (values.dryRun) return dryRun(run, file, question);
  if (question) throw new Error(question);
  const sender = await fileSender(destination, file, values);
  if (file.proposal) {
    await client.putBoard(name, settingsOf(file.proposal));
    tell(`created the board ${name}`);
  }
  await finish(run, new Import(file.source, sender, TERMINAL), file.places);
}

function checkFlags({ file, redis, key, dryRun, again, label }: ImportValues): void {
  if ((file === undefined) === (redis === undefined))
    throw new Error("give either a file (- for standard input) or --redis");
  if (redis === undefined && key !== undefined)
    throw new Error("here --key names a Redis key; pass an API key with --api-key");
  if (redis !== undefined && dryRun) throw new Error("--dry-run reads a file, and cannot be used with --redis");
  if (again && label !== undefined) throw new Error("give only one of --again and --label");
}

/** Reads the whole file and writes nothing. */
async function dryRun(run: Run<ImportValues>, file: StudiedFile, question: string | undefined): Promise<void> {
  const counts = await countRows(file.source.blocks, tell);
  if (question) tell(question);
  if (!file.survey.isWhole) tell(`these places are those of the first ${counted(file.survey.results.length, "row")}`);
  const more = run.isJson ? { places: file.places, proposed: file.proposal && settingsOf(file.proposal) } : {};
  show(run, { ...counts, ...more, entries: firstPlaces(file.survey, file.board) });
  tell("this was a dry run: nothing was written");
  if (counts.rejected > 0) process.exitCode = 1;
}

async function finish(run: Run<ImportValues>, job: Import, places?: StudiedFile["places"]): Promise<void> {
  try {
    await job.run();
  } catch (error) {
    if (job.rows > 0) tell(`stopped after ${counted(job.rows, "row")}; running it again will count none twice`);
    throw error;
  }
  const { counts, rows, seconds, hasLookalikes } = job;
  const outcomes = Object.entries(counts).map(
    ([status, count]) => `${count.toLocaleString("en-US")} ${status === "no_result" ? "without a result" : status}`,
  );
  if (run.isJson) show(run, { rows, ...counts, places, seconds: Number(seconds.toFixed(3)) });
  else print(`${counted(rows, "row")} in ${seconds.toFixed(1)} s${rows > 0 ? `: ${outcomes.join(", ")}` : ""}`);
  if (hasLookalikes && run.values.baseline === undefined && run.values.label === undefined) {
    tell("the duplicates match rows imported before; if they are new results that only look the same, pass --label");
  }
  if (job.hasExtraDecimals && run.values.file) tell("to round scores to the board's decimals, pass --round");
  if (counts.late || counts.held) tell(`late and held rows do not count yet: rankledger reviews ${run.values.board}`);
  if (counts.rejected) process.exitCode = 1;
}
