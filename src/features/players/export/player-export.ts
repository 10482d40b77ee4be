/** Everything stored about a player, as JSON Lines. It reads their own records only, and a frozen season from its table. */
import type { LineKind } from "../../../contract/api/player-data.ts";
import {
  adjustmentsOfPlayers,
  type Board,
  type Engine,
  readHistories,
  type StoredRecord,
  versionOfRecord,
} from "../../../engine/index.ts";
import { NO_RECORD } from "../../../rules/scores/record.ts";
import { Verdicts } from "../../../rules/scores/verdicts.ts";
import { timeText } from "../../../rules/time.ts";
import { shownRecord } from "../../moderation/shown-records.ts";
import { claimKey, readSlot } from "../../rewards/claim-documents.ts";
import { owedTo } from "../../rewards/claims.ts";
import { shownClaim, shownPayment } from "../../rewards/handlers.ts";
import { type ReadableSeason, readableEntry } from "../../standings/stored-seasons.ts";
import { findMembers, type Member } from "../lookup/members.ts";
import { playerSeasons } from "../lookup/player-seasons.ts";
import { segmentsOf, standingIn, wideBansOf } from "./standings.ts";

const RECORDS_PER_CHUNK = 256;

export async function* exportLines(engine: Engine, askedId: string): AsyncGenerator<string> {
  const { catalog, players, merges } = engine.context;
  await catalog.refresh();
  const playerIds = await merges.idsOf(askedId);
  const found = await playerSeasons(engine).find(playerIds);
  for (const player_id of playerIds) {
    const profile = players.profileOf(player_id);
    if (profile) yield line("profile", { player_id, ...profile });
  }
  for (const { from, into, mergeId, reason, author, at } of await merges.mergesOf(playerIds))
    yield line("merge", { player_id: from, into, merge_id: mergeId, reason, author, merged_at: timeText(at) });
  for (const ban of wideBansOf(engine, playerIds)) yield line("wide_ban", ban);
  for (const { board, entry, playerIds: known } of found) {
    const season = await readableEntry(engine, board, entry);
    const members = await findMembers(season, known);
    // All that needs the season itself is read first, since it may be unloaded while the client is slow.
    const summaries = await Promise.all(members.map((member) => summaryLines(engine, board, season, member)));
    for (const [i, member] of members.entries()) {
      yield summaries[i];
      yield* recordLines(engine, season, member);
    }
  }
}

async function summaryLines(engine: Engine, board: Board, season: ReadableSeason, member: Member): Promise<string> {
  const { seasonId: season_id, entry } = season;
  const lines = [line("standing", await standingIn(engine, season, member))];
  const owed = await owedTo(engine, season, member.id);
  if (owed) lines.push(line("reward", { season_id, player_id: member.id, ...shownPayment(owed) }));
  const { claim } = await readSlot(engine.context, claimKey(board.entry.seed, entry.stream, member.id));
  if (claim) lines.push(line("claim", { season_id, ...shownClaim({ ...claim, playerId: member.id }) }));
  return lines.join("");
}

/** Newest first. */
async function* recordLines({ context }: Engine, season: ReadableSeason, member: Member): AsyncGenerator<string> {
  const { ledger } = context;
  const { seasonId: season_id, entry, rules, columns } = season;
  const { partition, player, last, id } = member;
  const { stream } = season.partitions[partition];
  const adjustments = (await adjustmentsOfPlayers(ledger, stream, [player], last + 1)).get(player) as StoredRecord[];
  const verdicts = new Verdicts(adjustments.map(({ record }) => record));
  const lineOf = async (stored: StoredRecord): Promise<string> => {
    const { record, number, committedAt } = stored;
    if (record.kind === "placement") {
      const segments = record.after && segmentsOf(rules, record.after);
      return line("seat", { season_id, player_id: id, segments, committed_at: timeText(committedAt) });
    }
    const version = await versionOfRecord(ledger, entry, partition, number, stored.version);
    const { kind, ...shown } = shownRecord(
      { columns, playerId: () => id },
      { ...stored, partition, version, verdicts },
    );
    if (kind === "event") return line(kind, { season_id, ...shown });
    return line("adjustment", { season_id, adjustment_kind: kind, ...shown });
  };
  for (let next = last; next > NO_RECORD; ) {
    const [chunk] = await readHistories(ledger, stream, [{ last: next, limit: RECORDS_PER_CHUNK }]);
    // An erasure may have begun since the export did.
    yield (await Promise.all(chunk.filter(({ record }) => !record.erased).map(lineOf))).join("");
    next = chunk[chunk.length - 1].record.previous;
  }
}

function line(kind: LineKind, fields: object): string {
  return `${JSON.stringify({ kind, ...fields })}\n`;
}
