/** Where a player stands in a season, and their wide bans, in the form that the API shows. */
import type { SeasonStanding, ShownWideBan } from "../../../contract/api/player-data.ts";
import { type Engine, EVERY_BOARD, fetching, follow } from "../../../engine/index.ts";
import { ranks } from "../../../index/query/queries.ts";
import { NO_RECORD } from "../../../rules/scores/record.ts";
import { scoreValue } from "../../../rules/scores/score.ts";
import { emptyStanding, type Standing } from "../../../rules/scores/standing.ts";
import type { Rules } from "../../../rules/settings.ts";
import type { RowReader } from "../../../store/ledger/row-reader.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import type { Member } from "../lookup/members.ts";

export async function standingIn(engine: Engine, season: ReadableSeason, member: Member): Promise<SeasonStanding> {
  const [[entry], total] = await fetching(() => [ranks(season.view(), [member.id]), season.view().total] as const);
  const unranked = entry ? undefined : await lastStanding(engine, season, member);
  const score = entry?.score ?? unranked?.score;
  return {
    season_id: season.seasonId,
    status: season.entry.life.status,
    player_id: member.id,
    rank: entry?.rank ?? null,
    total_players: total,
    score: score ? scoreValue(season.columns, score) : null,
    banned: unranked?.banned ?? false,
    segments: unranked ? segmentsOf(season.rules, unranked) : (entry?.segments as SeasonStanding["segments"]),
  };
}

/** From the newest of the player's records that changed anything. */
async function lastStanding(
  { context }: Engine,
  season: ReadableSeason,
  { partition, last }: Member,
): Promise<Standing> {
  let standing: Standing | undefined;
  const visit = (row: RowReader, index: number): boolean => {
    standing = row.record(index).after;
    return standing === undefined;
  };
  await follow(context.ledger, season.partitions[partition].stream, [{ next: last, stop: NO_RECORD, visit }]);
  return standing ?? emptyStanding();
}

export function segmentsOf({ segments }: Rules, { memberships }: Standing): Record<string, string> | undefined {
  const named = memberships.flatMap((membership, i) => (membership?.value ? [[segments[i], membership.value]] : []));
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}

/** Oldest first. Those of a board that has been deleted are left out. */
export function wideBansOf({ context, boards }: Engine, playerIds: readonly string[]): ShownWideBan[] {
  const bans = playerIds.flatMap((id) => context.wideBans.ofPlayer(id)).sort((a, b) => a.revision - b.revision);
  const entries = bans.some(({ boardId }) => boardId !== EVERY_BOARD) ? boards.entries.values() : [];
  return bans.flatMap(({ playerId, boardId, author, adjustment }) => {
    const board = boardId === EVERY_BOARD ? null : entries.find(({ id }) => id === boardId)?.name;
    if (board === undefined) return [];
    return {
      adjustment_kind: adjustment.kind,
      adjustment_id: adjustment.adjustmentId,
      player_id: playerId,
      scope: board === null ? "all" : "board",
      board,
      target_id: adjustment.kind === "revert" ? adjustment.targetId : undefined,
      reason: adjustment.reason,
      evidence: adjustment.evidence === undefined ? undefined : JSON.parse(adjustment.evidence),
      author,
    };
  });
}
