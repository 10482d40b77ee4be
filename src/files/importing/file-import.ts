/** Prepares the import of a file. Whatever can stop it is checked here, before the first write. */
import type { BoardShape } from "../columns.ts";
import type { TableSource } from "../formats/read-table.ts";
import { type Proposal, shapeOf, UNKNOWN_BOARD } from "../guess/proposal.ts";
import { ResultFile, type Survey } from "../survey.ts";
import { baselineSender } from "./baseline-sender.ts";
import { areKnownByContent, findLabel, holdsEarlierForm, startsRecorded } from "./earlier-imports.ts";
import { eventSender } from "./event-sender.ts";
import type { ImportSource } from "./import.ts";
import { type ImportOptions, readOptionsOf } from "./import-options.ts";
import { belongToOthers, withNames } from "./names.ts";
import type { Tell } from "./reporter.ts";
import { reviewPlaces, tellProposal } from "./review.ts";
import type { Target } from "./season-calls.ts";
import type { Sender } from "./sender.ts";

/** How much of a file's name fits in a match id, which has 128 bytes, at up to four a character. */
const SOURCE_CHARACTERS = 32;
const EXTENSION = /(?<=.)\.[^.]*$/;

/**
 * The board that a file goes to. `shape` is undefined if its settings must be proposed, and a template's if it does not
 * exist yet.
 */
export interface Destination extends Target {
  readonly name: string;
  readonly shape: BoardShape | undefined;
  readonly exists: boolean;
}

export type FileSource = TableSource & Pick<ImportSource, "share">;

/** A file whose first rows have been read. Its header is known even if its columns cannot be guessed. */
export interface OpenedFile {
  readonly input: FileSource;
  readonly file: ResultFile;
}

export interface StudiedFile {
  readonly name: string;
  readonly board: BoardShape;
  readonly proposal: Proposal | undefined;
  readonly survey: Survey;
  readonly places: ReturnType<typeof reviewPlaces>;
  readonly source: ImportSource;
}

export async function openResults(
  { shape }: Destination,
  input: FileSource,
  values: ImportOptions,
): Promise<OpenedFile> {
  return { input, file: await ResultFile.open(input, shape ?? UNKNOWN_BOARD, readOptionsOf(values)) };
}

export async function studyFile(
  destination: Destination,
  { input, file }: OpenedFile,
  values: ImportOptions,
  tell: Tell,
): Promise<StudiedFile> {
  const options = readOptionsOf(values);
  const proposal = destination.shape ? undefined : file.propose(options);
  if (proposal) tellProposal(destination.name, proposal, tell);
  const board = proposal ? shapeOf(proposal) : (destination.shape as BoardShape);
  let survey = file.survey(board, options);
  if (survey.usesNumbers) {
    const prefixed = file.survey(board, { ...options, numberPrefix: `${destination.name}-` });
    if (await needsPrefix(destination, board, survey, prefixed, values)) {
      survey = prefixed;
      survey.notes.push(`other players have these numbers as ids, so here they start with ${destination.name}-`);
    }
  }
  const tellNotes = (): void => {
    for (const note of survey.notes.splice(0)) tell(note);
  };
  tellNotes();
  const places = values.ignorePlaces ? undefined : reviewPlaces(survey, board, tell);
  // Progress counts the rows handed on, since the survey has read ahead of what is sent.
  let handedOn = 0;
  const share = (): number | undefined => {
    const read = input.share();
    return read && read * Math.min(1, handedOn / Math.max(1, survey.results.length));
  };
  async function* blocks(): ImportSource["blocks"] {
    for await (const block of survey.blocks()) {
      tellNotes();
      handedOn += block.results.length;
      yield block;
    }
  }
  return { name: input.name, board, proposal, survey, places, source: { blocks: blocks(), share } };
}

/** Whether entrants' numbers need the board's name in front to be ids. A rerun keeps the choice of the first run. */
async function needsPrefix(
  destination: Destination,
  board: BoardShape,
  plain: Survey,
  prefixed: Survey,
  { label = "", baseline, dryRun }: ImportOptions,
): Promise<boolean> {
  if (destination.exists && baseline === undefined && !dryRun) {
    if (await startsRecorded(destination, board, plain.results, label)) return false;
    if (await startsRecorded(destination, board, prefixed.results, label)) return true;
  }
  return belongToOthers(destination.client, plain.results);
}

export async function fileSender(destination: Destination, file: StudiedFile, values: ImportOptions): Promise<Sender> {
  const { client, season } = destination;
  const { baseline, label = "" } = values;
  if (baseline === "now") throw new Error("a file's --baseline is the time at which its standings were taken");
  if (baseline !== undefined)
    return withNames(
      client,
      baselineSender(client, season, `${baseline} ${label}`, () => baseline),
    );

  const { board, survey } = file;
  const checksEarlier = destination.exists && (await holdsEarlierForm(destination, board, survey.results, label));
  const isByContent = values.label === undefined && !checksEarlier && areKnownByContent(survey.results, board);
  const source = [...file.name.replace(EXTENSION, "")].slice(-SOURCE_CHARACTERS).join("");
  const clues = { source, again: values.again ?? false };
  const chosen = isByContent && destination.exists ? await findLabel(destination, board, survey.results, clues) : label;
  // The file's name is stored on every event, so a long log omits it unless its label depends on that name.
  const isNamed = isByContent && (survey.isWhole || chosen !== label);
  const plan = { label: chosen, source: isNamed ? source : undefined, checksEarlier };
  return withNames(client, eventSender(destination, board, plan));
}
