/** Where the points of a series came from. Of a player's history, it shows only the events that the series wrote. */
import type { SeriesRound } from "../../contract/api/series.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Output } from "../../contract/operations.ts";
import type { Gateway } from "../../engine/gateway.ts";
import { Refusal } from "../../rules/refusal.ts";
import { SERIES_AUTHOR } from "../../rules/seasons/series.ts";
import type { Handlers } from "../handler.ts";
import { jsonReply } from "../replies.ts";
import { Privacy } from "./privacy.ts";
import { targetOf } from "./reads.ts";

type HistoryRecord = Output<"history">["records"][number];

export function seriesReadHandlers(gateway: Gateway): Handlers {
  return {
    async seriesPoints({ grant, principal, input: { params, body } }) {
      const { season, ranked } = await gateway.read(
        targetOf(grant, params.season, {}),
        ({ seasonId, settings, view }) => {
          if (!settings.series) throw new Refusal("invalid_request", `${seasonId} is not a season of a series`);
          const withheld = new Privacy(gateway, grant).withheld(body.player_ids);
          return { season: seasonId, ranked: view.find(body.player_ids).map((entry, i) => entry && !withheld?.[i]) };
        },
      );
      const players: Output<"seriesPoints">["players"] = [];
      // One at a time, so that a reader without a key cannot crowd the engine's thread.
      for (const [i, player] of body.player_ids.entries()) {
        if (!ranked[i]) {
          players.push(null);
          continue;
        }
        const input = { params: { season, player }, query: { limit: LIMITS.seriesRecords } };
        const { records, next_cursor } = (await gateway.call("history", input, {
          name: principal.name,
        })) as Output<"history">;
        const rounds = records.flatMap(roundOf).sort((a, b) => Date.parse(a.completed_at) - Date.parse(b.completed_at));
        players.push({ player_id: player, rounds, more: next_cursor !== null });
      }
      return jsonReply(JSON.stringify({ season_id: season, players }));
    },
  };
}

function roundOf(record: HistoryRecord): SeriesRound[] {
  if (record.kind !== "event" || record.author !== SERIES_AUTHOR || record.voided_by || record.superseded_by) return [];
  if (record.status === "late" && !record.admitted_by) return [];
  const { source, rank } = (record.metadata ?? {}) as Partial<SeriesRound>;
  // A key may have the series' name too.
  if (typeof rank !== "number" || source === undefined || source !== record.match_id) return [];
  return [{ source, rank, points: record.score as number, completed_at: record.completed_at }];
}
