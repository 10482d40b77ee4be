/** `Rankledger-Privacy: public` lets a credential read a ranking with private players hidden, to show it to others. */
import type { OperationName } from "../../contract/routes.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Grant } from "../auth/principal.ts";

const RANKING_READS: readonly OperationName[] = [
  "top",
  "rank",
  "neighbors",
  "ranks",
  "searchSeason",
  "watchTop",
  "watchNeighbors",
  "league",
  "watchLeague",
  "seriesPoints",
  "showBoard",
  "segmentValues",
  "teamsTop",
  "teamRank",
  "teamNeighbors",
  "watchTeamsTop",
  "watchTeamNeighbors",
];
/** No player has an empty id, so this reads the board as a player who is none of the private ones. */
const ONLOOKER: Grant = { kind: "player", playerId: "" };

/** An operation that cannot hide players refuses the header, since passing over it would show them. */
export function withPublicView(grant: Grant, operation: OperationName, header: string): Grant {
  if (header !== "public" || !RANKING_READS.includes(operation)) {
    throw new Refusal("invalid_request", `Rankledger-Privacy can only be public, on ${RANKING_READS.join(", ")}`);
  }
  return grant.kind === "public" ? grant : ONLOOKER;
}
