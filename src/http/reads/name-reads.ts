/**
 * Finds a ranking's players by name. Names are indexed for the whole installation, so a large ranking is searched by
 * looking up everyone with such a name, and a small one by reading the name of everyone in it.
 */
import type { Output } from "../../contract/operations.ts";
import type { Gateway } from "../../engine/gateway.ts";
import { nameKey } from "../../engine/profiles/name-index.ts";
import { json } from "../../index/json/json-writer.ts";
import { ranks } from "../../index/query/queries.ts";
import type { View } from "../../index/query/view.ts";
import { foldCase } from "../../rules/names.ts";
import type { Call, Handlers } from "../handler.ts";
import { PLAYERS } from "./presenter.ts";
import { Privacy } from "./privacy.ts";
import { answerRead, targetOf } from "./reads.ts";

/** The most players that one search looks at. */
const MOST_LOOKED_AT = 10_000;
const NAMES_PER_LOOKUP = 1000;

type SearchCall = Call<"searchSeason">;

interface Matches {
  /** In the order of their names. */
  readonly playerIds: readonly string[];
  /** False if the search stopped before it had seen everyone. */
  readonly complete: boolean;
}

export function nameReadHandlers(gateway: Gateway): Handlers {
  return {
    async searchSeason(call) {
      const { params, query } = call.input;
      const { playerIds, complete } =
        (await gateway.read(targetOf(call.grant, params.season, query), ({ view }) =>
          view.total <= MOST_LOOKED_AT ? matchesIn(gateway, call, view) : undefined,
        )) ?? (await matchesByIndex(gateway, call));
      return answerRead(gateway, call, PLAYERS, (shown) => {
        const wanted = visible(shown.privacy, playerIds.slice(0, query.limit));
        shown.list(ranks(shown.view, wanted).filter((entry) => entry !== undefined));
        json.raw(`,"more":${!complete || playerIds.length > query.limit}`);
      });
    },
  };
}

function matchesIn(gateway: Gateway, { grant, input }: SearchCall, view: View): Matches {
  const everyone = view.slice(0, view.total).flatMap(({ playerId }) => playerId ?? []);
  const wanted = foldCase(input.query.name);
  const keys = new Map<string, string>();
  for (const [i, profile] of gateway.profiles(everyone)?.entries() ?? []) {
    const name: string | undefined = profile?.json && JSON.parse(profile.json).display_name;
    if (name && foldCase(name).startsWith(wanted)) keys.set(everyone[i], nameKey(name, everyone[i]));
  }
  const named = [...keys].sort(([, a], [, b]) => (a < b ? -1 : 1)).map(([playerId]) => playerId);
  return { playerIds: visible(new Privacy(gateway, grant), named), complete: true };
}

async function matchesByIndex(gateway: Gateway, { grant, input, principal }: SearchCall): Promise<Matches> {
  const { name, limit } = input.query;
  const target = targetOf(grant, input.params.season, input.query);
  const playerIds: string[] = [];
  let cursor: string | undefined;
  for (let seen = 0; seen < MOST_LOOKED_AT && playerIds.length <= limit; ) {
    // Most names on a large board are of its players, so the first lookup asks for few.
    const query = { name, cursor, limit: seen === 0 ? limit * 2 : NAMES_PER_LOOKUP };
    const page = (await gateway.call("findPlayers", { query }, { name: principal.name })) as Output<"findPlayers">;
    const named = page.players.map(({ player_id }) => player_id);
    const entries = await gateway.read(target, ({ view }) => view.find(named));
    playerIds.push(
      ...visible(
        new Privacy(gateway, grant),
        named.filter((_, i) => entries[i]),
      ),
    );
    if (page.next_cursor === null) return { playerIds, complete: true };
    cursor = page.next_cursor;
    seen += named.length;
  }
  return { playerIds, complete: false };
}

function visible(privacy: Privacy, playerIds: string[]): string[] {
  const withheld = privacy.withheld(playerIds);
  return playerIds.filter((_, i) => !withheld?.[i]);
}
