/** The peer for a league: a sorted set for each cohort, and a hash that gives each player's cohort. */
import { firstSeasonZone, LEAGUE } from "../model/groups.ts";
import {
  app,
  array,
  redis as client,
  entriesOf,
  type Listing,
  listen,
  NOT_RANKED,
  type OfPlayer,
  object,
  READING,
  reading,
  text,
  whole,
} from "./front-parts.ts";
import { SEATS_KEY, VERSION_KEY } from "./redis-layout.ts";

interface Scripted {
  cohort(key: string, player: string): Promise<[cohort: string, listing: Listing] | null>;
}

const redis = client as typeof client & Scripted;
redis.defineCommand("cohort", {
  numberOfKeys: 1,
  lua: `
    local cohort = redis.call('HGET', KEYS[1], ARGV[1])
    if not cohort then return false end
    local rows = redis.call('ZRANGE', cohort, 0, -1, 'WITHSCORES')
    return {cohort, {#rows / 2, tonumber(redis.call('GET', '${VERSION_KEY}') or 0), 0, 0, rows}}`,
});

const ENTRY = object({ rank: whole, player_id: text, score: whole, reached_at: text, zone: text });
const COHORT = object({ ...READING, division: text, cohort: text, entries: array(ENTRY), previous: { type: "null" } });

app.get<OfPlayer>(
  "/v1/seasons/:season/players/:player/league",
  { schema: { response: { 200: COHORT } } },
  async (request, reply) => {
    const found = await redis.cohort(SEATS_KEY, request.params.player);
    if (!found) return reply.code(404).send(NOT_RANKED);
    const [cohort, listing] = found;
    const [members, version] = listing;
    const entries = entriesOf(listing).map((entry) =>
      Object.assign(entry, { zone: firstSeasonZone(entry.rank, members) }),
    );
    return Object.assign(reading(members, version), { division: LEAGUE.divisions[0], cohort, entries, previous: null });
  },
);

await listen();
