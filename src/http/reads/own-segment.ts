/** `segment=clan`, with no value, on a route that names a player: the ranking of that player's own clan. */
import { ownSegment } from "../../index/query/queries.ts";
import type { Ranking } from "./listing.ts";
import { PLAYERS, Presenter } from "./presenter.ts";
import { Privacy } from "./privacy.ts";
import type { AskedSegment } from "./reads.ts";

/** No value is empty, so this one's ranking is. */
const NO_VALUE = "";

/**
 * A player who has no value gets an empty ranking. So does one who is private to this reader: the size of their
 * segment, or the fact that they have one, would help to pick out their anonymous entry.
 */
export function rankingAround(playerId: string, asked: AskedSegment | undefined): Ranking<Presenter> {
  if (!asked || asked.value !== undefined) return PLAYERS;
  const { name } = asked;
  return {
    name: PLAYERS.name,
    show(gateway, grant, reading) {
      const own = ownSegment(reading.view, playerId, name);
      const withheld = new Privacy(gateway, grant).withheld([playerId])?.[0];
      const view = reading.rankings.view(own && !withheld ? own : { name, value: NO_VALUE });
      return new Presenter(gateway, grant, { ...reading, view });
    },
  };
}
