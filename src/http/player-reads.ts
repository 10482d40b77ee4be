/** The reads that start from players' ids. */

import { OPERATIONS } from "../contract/operations.ts";
import type { Gateway } from "../engine/gateway.ts";
import { json, literal } from "../ranking/json-writer.ts";
import { friends, neighbors, percentile, ranks } from "../ranking/queries.ts";
import type { Entry } from "../ranking/view.ts";
import { Refusal, reject } from "../rules/refusal.ts";
import { boardOf } from "../rules/season-id.ts";
import type {} from "./exchange.ts";
import type { Call, Handlers } from "./handler.ts";
import { Presenter } from "./presenter.ts";
import { asToldTo, authorize } from "./principal.ts";
import { answerRead, targetOf } from "./reads.ts";
import { jsonReply } from "./replies.ts";

const GLOBAL_RANK = literal(',"global_rank":');

export function playerReadHandlers(gateway: Gateway): Handlers {
  return {
    rank: (call) =>
      answerRead(gateway, call, (shown) => rankFields(shown, call.input.params.player) ?? notRanked(shown)),
    neighbors: (call) =>
      answerRead(gateway, call, (shown) =>
        shown.list(windowOf(shown, call.input.params.player, call.input.query.radius) ?? notRanked(shown)),
      ),
    ranks: (call) =>
      answerRead(gateway, call, (shown) => ranksFields(shown, call.input.body.player_ids, call.input.query.percentile)),
    friends: (call) =>
      answerRead(gateway, call, (shown) =>
        friendsFields(gateway, shown, call.input.params.player, call.input.body.friend_ids),
      ),
    async playerRanks(call) {
      const results = await Promise.all(call.input.body.boards.map((target) => rankOnBoard(gateway, call, target)));
      return jsonReply(`{"results":[${results.join(",")}]}`);
    },
  };
}

export function windowOf(shown: Presenter, playerId: string, radius: number): Entry[] | undefined {
  return shown.privacy.withheld([playerId])?.[0] ? undefined : neighbors(shown.view, playerId, radius);
}

function rankFields(shown: Presenter, playerId: string): string | undefined {
  const playerIds = [playerId];
  const entry = shown.privacy.withheld(playerIds)?.[0] ? undefined : ranks(shown.view, playerIds)[0];
  return entry && shown.entry(entry) + percentileField(shown, entry);
}

function ranksFields(shown: Presenter, playerIds: string[], withPercentile: boolean): string {
  const withheld = shown.privacy.withheld(playerIds);
  const entries = ranks(shown.view, playerIds);
  const write = withPercentile ? (entry: Entry): unknown => json.raw(percentileField(shown, entry)) : undefined;
  return shown.list(withheld ? entries.map((entry, i) => (withheld[i] ? undefined : entry)) : entries, { write });
}

/** The list is for the player to see, so private friends are left out even when a key asks for it. */
function friendsFields(gateway: Gateway, shown: Presenter, playerId: string, friendIds: string[]): string {
  const withheld = shown.privacy.withheld(friendIds);
  const friendProfiles = gateway.profiles(friendIds);
  const visible = friendIds.filter((_, i) => !withheld?.[i] && !friendProfiles?.[i]?.private);
  const circle = friends(shown.view, [playerId, ...visible]);
  return shown.list(circle.entries, {
    ranks: circle.ranks,
    write: (entry) => json.put(GLOBAL_RANK).integer(entry.rank),
  });
}

async function rankOnBoard(gateway: Gateway, call: Call<"playerRanks">, target: string): Promise<string> {
  const { principal, input } = call;
  const grant = authorize(principal, OPERATIONS.playerRanks.access, boardOf(target));
  try {
    return await gateway.read(targetOf(grant, target, input.query), (reading) => {
      const shown = new Presenter(gateway, grant, reading);
      const fields = rankFields(shown, input.params.player);
      return fields === undefined ? "null" : shown.answer(fields);
    });
  } catch (cause) {
    const error = asToldTo(principal, cause);
    if (!(error instanceof Refusal) || error.code === "internal") throw error;
    return JSON.stringify(reject(error.code, error.message));
  }
}

function percentileField(shown: Presenter, entry: Entry): string {
  return `,"percentile":${percentile(shown.view, entry)}`;
}

function notRanked({ reading }: Presenter): never {
  const facts = { season_id: reading.seasonId, leaderboard_version: reading.version };
  throw new Refusal("not_ranked", `the player has no standing in ${reading.seasonId}`, facts);
}
