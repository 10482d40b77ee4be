/** Finds out, before anything is written, what a season already holds of a file. */
import pLimit from "p-limit";
import { LIMITS, type SentEvent } from "../../client/index.ts";
import type { BoardShape } from "../columns.ts";
import { EventMaker, isDerivedId } from "../formats/records.ts";
import { chooseLabel, type ImportedEvent, labelOf } from "../guess/reruns.ts";
import type { ResultRow } from "../results.ts";
import { findRecorded, sampleOf, type Target, unless } from "./season-calls.ts";

const SAMPLE_ROWS = 50;
const OWN_ROWS_ASKED = 1000;
/** This many known rows at the top of a file cannot match another file's by chance. */
const CONCLUSIVE_ROWS = 20;

function eventsOf(results: readonly ResultRow[], board: BoardShape, label: string): SentEvent[] {
  const maker = new EventMaker(board, label, Date.now());
  return results.map((result) => maker.make(result));
}

export function asEarlier(result: ResultRow): ResultRow {
  return result.earlier ? { ...result, ...result.earlier } : result;
}

/** Whether most of the first rows are recorded. */
export async function startsRecorded(
  target: Target,
  board: BoardShape,
  results: readonly ResultRow[],
  label: string,
): Promise<boolean> {
  const seasons = await findRecorded(target, eventsOf(results.slice(0, SAMPLE_ROWS), board, label));
  return seasons.filter(Boolean).length > seasons.length / 2;
}

/** Whether the season holds the file as version 0.1.0 read it, where that differs from how it is read now. */
export async function holdsEarlierForm(
  target: Target,
  board: BoardShape,
  results: readonly ResultRow[],
  label: string,
): Promise<boolean> {
  const differing = results.filter((result) => result.earlier);
  return differing.length > 0 && startsRecorded(target, board, differing.map(asEarlier), label);
}

/** Whether rows are told apart by nothing but player and score, on a board where an equal row is a new result. */
export function areKnownByContent(results: readonly ResultRow[], board: BoardShape): boolean {
  const isBare = (row: ResultRow): boolean =>
    (row.eventId ?? row.matchId ?? row.scoreVersion) === undefined && row.time === results[0].time;
  return board.operator !== "best" && results.length > 0 && results.every(isBare);
}

/**
 * Chooses the label that keeps a file's events apart from other files', and makes its own rerun a duplicate. Throws if
 * it cannot tell which this is, unless the user has said that the file comes `again`.
 */
export async function findLabel(
  target: Target,
  board: BoardShape,
  results: readonly ResultRow[],
  { source, again }: { source: string; again: boolean },
): Promise<string> {
  const seasons = await findRecorded(target, eventsOf(results, board, ""));
  const ownSeasons = await findRecorded(target, eventsOf(sampleOf(results, OWN_ROWS_ASKED), board, labelOf(source)));
  const [season, ownSeason] = [seasons.find(Boolean), ownSeasons.find(Boolean)];
  if (!season && !ownSeason) return "";
  if (ownSeasons.every(Boolean)) return labelOf(source);

  const known = results.filter((_, i) => seasons[i] !== undefined);
  const unknown = results.filter((_, i) => seasons[i] === undefined);
  const sample = [results, known, unknown].flatMap((rows) => sampleOf(rows, SAMPLE_ROWS));
  const searched = [...new Set([season ?? [], ownSeason ?? [], target.season].flat())];
  const history = await unless(["forbidden"], readImported(target, searched, sample));
  if (history) {
    const rows = results.filter((result) => history.players.has(result.playerId));
    const idsUnder = (label: string): Set<string> =>
      new Set(eventsOf(rows, board, label).map((event) => `${event.event_id}`));
    const label = chooseLabel({ source, again, stored: history.stored, idsUnder });
    if (label !== undefined) return label;
  }

  // Without a record of which file made which event, a long run of known rows at the top shows a file that has grown.
  const isOnRecord = history?.stored.some((event) => event.source !== "" && event.source === source);
  const hasGrown = !isOnRecord && known.length >= CONCLUSIVE_ROWS && known.at(-1) === results[known.length - 1];
  // On a `latest` board a corrected row replaces the old one, so nothing can count twice.
  if (again || hasGrown || board.operator === "latest") return ownSeason ? labelOf(source) : "";
  if (unknown.length === 0) return "";
  throw new Error(
    "some of the file's rows were imported before and some were not, so it may be new results or an earlier file that " +
      "was changed. If all its results are new, give it a --label of its own; to add only the rows that differ, pass --again",
  );
}

/** Reads the imported events of the sampled players, and of the leaders, since the file may lack those. */
async function readImported(
  { client }: Target,
  seasons: readonly string[],
  sample: readonly ResultRow[],
): Promise<{ players: Set<string>; stored: ImportedEvent[] }> {
  const top = await unless(["forbidden"], client.top(seasons[0], { limit: SAMPLE_ROWS }));
  const leaders = top?.entries.flatMap((entry) => entry.player_id ?? []) ?? [];
  const players = new Set([...sample.map((result) => result.playerId), ...leaders]);
  const stored = new Map<string, ImportedEvent>();
  const asked = seasons.flatMap((season) => [...players].map((player) => ({ season, player })));
  await pLimit(8).map(asked, async (params) => {
    const listing = client.call("history", { params, query: { limit: LIMITS.pageSize } });
    const page = await unless(["not_found", "not_ranked", "invalid_request", "season_not_found"], listing);
    for (const record of page?.records ?? []) {
      if (record.kind !== "event" || record.voided_by || !isDerivedId(record.event_id)) continue;
      stored.set(record.event_id, {
        eventId: record.event_id,
        source: record.match_id ?? "",
        isZero: record.score === 0,
      });
    }
  });
  return { players, stored: [...stored.values()] };
}
