/** A player's division and cohort. */

import type { Gateway, Reading, ReadTarget } from "../../engine/gateway.ts";
import { json, literal } from "../../index/json/json-writer.ts";
import { rankedSlice, ranks } from "../../index/query/queries.ts";
import type { SeasonView } from "../../index/query/season-view.ts";
import type { Entry } from "../../index/query/view.ts";
import { type Previous, previousOf } from "../../rules/leagues/seats.ts";
import { ZONES, zoneOf } from "../../rules/leagues/zones.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { LeagueRules } from "../../rules/settings.ts";
import type { Grant } from "../auth/principal.ts";
import type { Handlers } from "../handler.ts";
import { Presenter } from "./presenter.ts";
import { Privacy } from "./privacy.ts";
import { ReadAnswer } from "./read-answer.ts";
import { readReply, targetOf } from "./reads.ts";

const ZONE_FIELDS = Object.fromEntries(ZONES.map((zone) => [zone, literal(`,"zone":"${zone}"`)]));

interface Place {
  readonly division: string;
  readonly cohort?: string;
  readonly previous?: Previous;
}

export function leagueHandlers(gateway: Gateway): Handlers {
  return {
    league(call) {
      const { grant, input } = call;
      const target = targetOf(grant, input.params.season, input.query);
      return readLeague(gateway, grant, target, input.params.player, (answer, reading) =>
        readReply(call, reading, answer),
      );
    },
  };
}

/**
 * Until a season's placements arrive, a player is shown in the division that they had in the season before. The previous
 * results of the lowest division arrive last, and are read from that season meanwhile.
 */
export function readLeague<T>(
  gateway: Gateway,
  grant: Grant,
  target: ReadTarget,
  playerId: string,
  finish: (answer: ReadAnswer, reading: Reading) => T,
): T | Promise<T> {
  const answer = (reading: Reading, place: Place | undefined): T =>
    finish(leagueAnswer(gateway, grant, reading, place), reading);
  const withEarlierPlace = async (seasonId: string): Promise<T> => {
    const earlier = await earlierPlace(gateway, seasonId, playerId);
    return gateway.read(target, (reading) => {
      const place = isWithheld() ? undefined : placeOf(reading, playerId);
      return answer(reading, place ?? (reading.league?.awaits && !isWithheld() ? earlier : undefined));
    });
  };
  const withEarlierResult = async (seasonId: string): Promise<T> => {
    const previous = await readEarlier(gateway, seasonId, (reading) => resultOf(reading, playerId));
    return gateway.read(target, (reading) => {
      const place = placeOf(reading, playerId) ?? { division: (reading.view.rules.league as LeagueRules).divisions[0] };
      return answer(reading, isWithheld() ? undefined : { ...place, previous: place.previous ?? previous });
    });
  };
  const isWithheld = (): boolean => new Privacy(gateway, grant).withheld([playerId])?.[0] === true;
  return gateway.read(target, (reading) => {
    if (!reading.league) throw new Refusal("invalid_request", `${reading.seasonId} is not a league`);
    if (isWithheld()) return answer(reading, undefined);
    const place = placeOf(reading, playerId);
    const { awaitsResults } = reading.league;
    if (awaitsResults && !place?.previous) return withEarlierResult(awaitsResults);
    return place || !reading.league.awaits ? answer(reading, place) : withEarlierPlace(reading.league.awaits);
  }) as T | Promise<T>;
}

/** A league has one partition, so its view is that of one stream. */
function viewOf({ view }: Reading): SeasonView {
  return view as SeasonView;
}

function placeOf(reading: Reading, playerId: string): Place | undefined {
  const seat = reading.league && viewOf(reading).seatOf(playerId);
  if (!seat) return undefined;
  const previous = previousOf(reading.league.names, seat.division);
  return { division: seat.division.value, cohort: seat.cohort, previous };
}

/** What an ended season hands on as a player's previous result. */
function resultOf(reading: Reading, playerId: string): Previous | undefined {
  const { division, cohort, previous } = placeOf(reading, playerId) ?? {};
  if (!division || !cohort) return previous;
  const view = viewOf(reading).within({ name: "cohort", value: cohort });
  const [entry] = ranks(view, [playerId]);
  if (!entry) return previous;
  const zone = zoneOf(view.rules.league as LeagueRules, division, entry.rank, view.total);
  return { seasonId: reading.seasonId, division, rank: entry.rank, zone };
}

async function earlierPlace(gateway: Gateway, seasonId: string, playerId: string): Promise<Place | undefined> {
  const read = (reading: Reading): [Place | undefined, string | undefined] => [
    placeOf(reading, playerId),
    reading.league?.awaits,
  ];
  const [place, awaits] = (await readEarlier(gateway, seasonId, read)) ?? [];
  return place ? { ...place, cohort: undefined } : awaits ? earlierPlace(gateway, awaits, playerId) : undefined;
}

/** Undefined if the season is gone. */
async function readEarlier<T>(
  gateway: Gateway,
  seasonId: string,
  read: (reading: Reading) => T,
): Promise<T | undefined> {
  // Reads must not nest, and the caller is in one.
  await undefined;
  try {
    return await gateway.read({ target: seasonId }, read);
  } catch (error) {
    if (error instanceof Refusal && error.code === "season_not_found") return undefined;
    throw error;
  }
}

/** Its `total_players` is the cohort's. */
function leagueAnswer(gateway: Gateway, grant: Grant, reading: Reading, place: Place | undefined): ReadAnswer {
  const league = reading.view.rules.league as LeagueRules;
  const { division = league.divisions[0], cohort, previous } = place ?? {};
  const view = viewOf(reading).within({ name: "cohort", value: cohort ?? "" });
  const shown = new Presenter(gateway, grant, { ...reading, view });
  const write = ({ rank }: Entry): unknown => json.put(ZONE_FIELDS[zoneOf(league, division, rank, view.total)]);
  const last = previous && {
    season_id: previous.seasonId,
    division: previous.division,
    rank: previous.rank,
    zone: previous.zone,
  };
  return new ReadAnswer(shown.reading, () => {
    json.raw(`"division":${JSON.stringify(division)},"cohort":${JSON.stringify(cohort ?? null)},`);
    shown.list(rankedSlice(view, 0, view.total), { write }).raw(`,"previous":${JSON.stringify(last ?? null)}`);
  });
}
