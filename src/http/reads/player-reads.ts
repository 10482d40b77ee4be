/** The reads that start from players' ids. */

import { OPERATIONS } from "../../contract/operations.ts";
import type { Gateway } from "../../engine/gateway.ts";
import { json, literal } from "../../index/json/json-writer.ts";
import { friends, neighbors, percentile, ranks } from "../../index/query/queries.ts";
import type { Entry } from "../../index/query/view.ts";
import { Refusal, reject } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { asToldTo, authorize } from "../auth/principal.ts";
import type { Call, Handlers } from "../handler.ts";
import { jsonReply } from "../replies.ts";
import type { Answer } from "../transport/exchange.ts";
import { writePosition } from "./listing.ts";
import { rankingAround } from "./own-segment.ts";
import { PLAYERS, type Presenter } from "./presenter.ts";
import { ReadAnswer } from "./read-answer.ts";
import { answerRead, notRanked, targetOf } from "./reads.ts";

const GLOBAL_RANK = literal(',"global_rank":');
const PERCENTILE = literal(',"percentile":');

type PlayerCall = Call<"rank" | "neighbors" | "friends">;

export function playerReadHandlers(gateway: Gateway): Handlers {
  return {
    rank: (call) =>
      answerAround(gateway, call, (shown) => {
        const entry = entryOf(shown, call.input.params.player) ?? unranked(shown, call);
        writeRank(shown, entry);
        if (call.input.query.position) writePosition(shown, entry);
      }),
    neighbors: (call) =>
      answerAround(gateway, call, (shown) =>
        shown.list(windowOf(shown, call.input.params.player, call.input.query.radius) ?? unranked(shown, call)),
      ),
    ranks: (call) =>
      answerRead(gateway, call, PLAYERS, (shown) =>
        writeRanks(shown, call.input.body.player_ids, call.input.query.percentile),
      ),
    friends: (call) =>
      answerAround(gateway, call, (shown) => {
        if (ownSegmentName(call) !== undefined && shown.view.total === 0) unranked(shown, call);
        writeFriends(gateway, shown, call.input.params.player, call.input.body.friend_ids);
      }),
    async playerRanks(call) {
      const results = await Promise.all(call.input.body.boards.map((target) => rankOnBoard(gateway, call, target)));
      return jsonReply(`{"results":[${results.join(",")}]}`);
    },
  };
}

function answerAround(gateway: Gateway, call: PlayerCall, write: (shown: Presenter) => void): Answer {
  return answerRead(gateway, call, rankingAround(call.input.params.player, call.input.query.segment), write);
}

export function windowOf(shown: Presenter, playerId: string, radius: number): Entry[] | undefined {
  return shown.privacy.withheld([playerId])?.[0] ? undefined : neighbors(shown.view, playerId, radius);
}

function entryOf(shown: Presenter, playerId: string): Entry | undefined {
  const playerIds = [playerId];
  return shown.privacy.withheld(playerIds)?.[0] ? undefined : ranks(shown.view, playerIds)[0];
}

function writeRank(shown: Presenter, entry: Entry): void {
  shown.entry(entry);
  writePercentile(shown, entry);
}

function writeRanks(shown: Presenter, playerIds: string[], withPercentile: boolean): void {
  const withheld = shown.privacy.withheld(playerIds);
  const entries = ranks(shown.view, playerIds);
  const write = withPercentile ? (entry: Entry): void => writePercentile(shown, entry) : undefined;
  shown.list(withheld ? entries.map((entry, i) => (withheld[i] ? undefined : entry)) : entries, { write });
}

/** The list is for the player to see, so private friends are left out even when a key asks for it. */
function writeFriends(gateway: Gateway, shown: Presenter, playerId: string, friendIds: string[]): void {
  const withheld = shown.privacy.withheld(friendIds);
  const friendProfiles = gateway.profiles(friendIds);
  const visible = friendIds.filter((_, i) => !withheld?.[i] && !friendProfiles?.[i]?.private);
  const circle = friends(shown.view, [playerId, ...visible]);
  shown.list(circle.entries, {
    ranks: circle.ranks,
    write: (entry) => json.put(GLOBAL_RANK).integer(entry.rank),
  });
}

async function rankOnBoard(gateway: Gateway, call: Call<"playerRanks">, target: string): Promise<string> {
  const { principal, input } = call;
  const grant = authorize(principal, OPERATIONS.playerRanks.access, boardOf(target));
  try {
    return await gateway.read(targetOf(grant, target, input.query), (reading) => {
      const shown = rankingAround(input.params.player, input.query.segment).show(gateway, grant, reading);
      const entry = entryOf(shown, input.params.player);
      return entry ? new ReadAnswer(shown.reading, () => writeRank(shown, entry)).bytes.toString() : "null";
    });
  } catch (cause) {
    const error = asToldTo(principal, cause);
    if (!(error instanceof Refusal) || error.code === "internal") throw error;
    return JSON.stringify(reject(error.code, error.message));
  }
}

function writePercentile(shown: Presenter, entry: Entry): void {
  json.put(PERCENTILE).raw(`${percentile(shown.view, entry)}`);
}

function ownSegmentName({ input: { query } }: PlayerCall): string | undefined {
  return query.segment?.value === undefined ? query.segment?.name : undefined;
}

/** Says the same of a player who is private, unranked or without a value, so that none can be told from the others. */
function unranked({ reading }: Presenter, call: PlayerCall): never {
  const name = ownSegmentName(call);
  return notRanked(reading, `the player has no standing${name ? `, or no value for the segment ${name},` : ""}`);
}
