/** Runs the command line's import on a file from this device. It is loaded only once a file is chosen. */
import { type Board, RankledgerError, type SentSettings, type Settings } from "../../src/client/index.ts";
import { type BoardShape, type Columns, shapeOfBoard } from "../../src/files/columns.ts";
import type { Proposal } from "../../src/files/guess/proposal.ts";
import {
  type Destination,
  type FileSource,
  fileSender,
  openResults,
  studyFile,
} from "../../src/files/importing/file-import.ts";
import { Import } from "../../src/files/importing/import.ts";
import { readOptionsOf } from "../../src/files/importing/import-options.ts";
import type { Reporter, Tell } from "../../src/files/importing/reporter.ts";
import {
  countRows,
  type FirstPlace,
  firstPlaces,
  type RowCounts,
  settingsOf,
} from "../../src/files/importing/review.ts";
import { boardOf } from "../format/season-id.ts";
import { api } from "../state/session.ts";
import { type Choices, chosenSettings, optionsOf } from "./choices.ts";

const READ_BYTES = 256 * 1024;

export interface ImportRequest {
  readonly file: File;
  readonly choices: Choices;
  /** A board's name or a season id. */
  readonly target: string;
  /** Absent if the board is to be made from the file. */
  readonly board: Board | undefined;
}

/** A file as far as it could be read. With a `problem`, it cannot be imported until a choice is changed. */
export interface Preview {
  header?: readonly string[];
  proposal?: Proposal;
  shape?: BoardShape;
  columns?: Columns;
  problem?: string;
  readonly notes: string[];
  /** `places` are those of the first `surveyed` results. */
  read?: { readonly counts: RowCounts; readonly places: FirstPlace[]; readonly surveyed: number };
}

export async function previewFile(request: ImportRequest, signal: AbortSignal): Promise<Preview> {
  const preview: Preview = { notes: [] };
  const tell: Tell = (note) => preview.notes.push(note);
  try {
    const { studied } = await study(request, preview, tell, signal);
    const { survey, board, source } = studied;
    const counts = await countRows(source.blocks, tell);
    preview.read = { counts, places: firstPlaces(survey, board), surveyed: survey.results.length };
  } catch (error) {
    if (error instanceof RankledgerError) throw error;
    preview.problem = (error as Error).message;
  }
  return preview;
}

/** Checks all that can stop an import, and gives it ready to run, with the settings for a board that is still to be made. */
export async function prepareImport(
  request: ImportRequest,
  reporter: Reporter,
): Promise<{ job: Import; settings?: SentSettings }> {
  // The preview has already shown what the study has to say.
  const { destination, studied, options, settings } = await study(request, { notes: [] }, () => {});
  return { job: new Import(studied.source, await fileSender(destination, studied, options), reporter), settings };
}

/** Notes each finding in `found` as it is made, so that a failure leaves the earlier ones. */
async function study(
  { file, choices, target, board }: ImportRequest,
  found: Preview,
  tell: Tell,
  signal?: AbortSignal,
) {
  found.shape = board && shapeOfBoard(board);
  const options = optionsOf(choices, found.shape);
  const known: Destination = {
    client: api(),
    season: target,
    name: boardOf(target),
    shape: found.shape,
    exists: !!board,
  };
  const opened = await openResults(known, sourceOf(file, choices, signal), options);
  found.header = opened.file.header;
  found.proposal = board ? undefined : opened.file.propose(readOptionsOf(options));
  const settings = found.proposal && { segments: [], ...settingsOf(found.proposal), ...chosenSettings(choices) };
  found.shape ??= shapeOfBoard(settings as Settings);
  const destination = { ...known, shape: found.shape };
  const studied = await studyFile(destination, opened, options, tell);
  found.columns = studied.survey.columns;
  return { destination, studied, options, settings };
}

function sourceOf(file: File, { encoding, sheet }: Choices, signal?: AbortSignal): FileSource {
  let read = 0;
  async function* bytes(): AsyncGenerator<Uint8Array> {
    while (read < file.size) {
      signal?.throwIfAborted();
      const chunk = await file.slice(read, read + READ_BYTES).arrayBuffer();
      read += READ_BYTES;
      yield new Uint8Array(chunk);
    }
  }
  const share = (): number => Math.min(1, read / file.size);
  return { name: file.name, bytes: bytes(), encoding: encoding || undefined, sheet: sheet || undefined, share };
}
