/**
 * The peer for a game's traffic. One script a request does everything for each event: dedupe, log, ZINCRBY, a ZADD for
 * each segment, and the metadata. It is spared keeping times, and taking a player out of a segment that they have left.
 */
import { GAME, SEGMENT_NAMES } from "../model/game.ts";
import {
  app,
  array,
  entriesOf,
  type Listing,
  listen,
  NOT_RANKED,
  number,
  type OfPlayer,
  object,
  reading,
  redis,
  text,
  whole,
} from "./front-parts.ts";
import { DEDUPE_SECONDS, LOG_KEY, LOG_LENGTH, scoreOf, scripts, VERSION_KEY } from "./redis-layout.ts";

interface SentEvent {
  readonly event_id: string;
  readonly player_id: string;
  readonly score: number;
  readonly completed_at: string;
  readonly match_id?: string;
  readonly segments?: Readonly<Record<string, string>>;
  readonly metadata?: unknown;
  readonly boards?: readonly string[];
}
type Sent = { Body: SentEvent | { events: SentEvent[] } };
type Details = (string | null)[];

interface Scripted {
  record(words: string[]): Promise<[version: number, sortKeys: (string | null)[]]>;
  neighbors(set: string, player: string, radius: number, board: string): Promise<[Listing, Details, Details] | null>;
}

const PROFILES_KEY = "profiles";
const scripted = redis as typeof redis & Scripted;

// ARGV, for each event: id, player, sort key to add, time, match, metadata, then its segments and its boards, each list
// after its length. An event is deduplicated and logged once, however many boards it names.
const RECORD = `
  local totals, count, i = {}, 0, 1
  while i <= #ARGV do
    local id, player, points, metadata = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 5]
    local boardsAt = i + 7 + ARGV[i + 6]
    local last = boardsAt + ARGV[boardsAt]
    local fresh = redis.call('SET', ARGV[last] .. ':' .. player .. ':' .. id, '1', 'NX', 'EX', '${DEDUPE_SECONDS}')
    if fresh then
      redis.call('XADD', '${LOG_KEY}', 'MAXLEN', '~', '${LOG_LENGTH}', '*',
        'e', id, 'p', player, 's', points, 't', ARGV[i + 3], 'm', ARGV[i + 4], 'x', metadata)
    end
    for b = boardsAt + 1, last do
      local board, total = ARGV[b], false
      if fresh then
        total = redis.call('ZINCRBY', board, points, player)
        for s = i + 7, boardsAt - 1 do redis.call('ZADD', board .. ':' .. ARGV[s], total, player) end
        if metadata ~= '' then redis.call('HSET', board .. '/metadata', player, metadata) end
      end
      count = count + 1
      totals[count] = total
    end
    i = last + 1
  end
  return {redis.call('INCR', '${VERSION_KEY}'), totals}`;

const NEIGHBORS = `
  local listing = (function() ${scripts(GAME).neighbors} end)()
  if not listing then return false end
  local rows, players = listing[5], {}
  for i = 1, #rows / 2 do players[i] = rows[2 * i - 1] end
  return {listing, redis.call('HMGET', ARGV[3] .. '/metadata', unpack(players)),
    redis.call('HMGET', '${PROFILES_KEY}', unpack(players))}`;

redis.defineCommand("record", { numberOfKeys: 0, lua: RECORD });
redis.defineCommand("neighbors", { numberOfKeys: 1, lua: NEIGHBORS });

const EVENT_FIELDS = {
  event_id: text,
  player_id: text,
  score: number,
  completed_at: text,
  match_id: text,
  segments: object(Object.fromEntries(SEGMENT_NAMES.map((name) => [name, text]))),
  boards: array(text),
};
const EVENT = { ...object(EVENT_FIELDS), required: ["event_id", "player_id", "score", "completed_at"] };
const body = { if: { type: "object", required: ["events"] }, else: EVENT, ...object({ events: array(EVENT) }) };
const RECEIPT = { status: text, season_id: text, leaderboard_version: whole, score: number };

/** Records events on the boards that each names, or else on `season`. Gives a receipt for each event and board. */
async function record(events: readonly SentEvent[], season = ""): Promise<object[]> {
  const words: string[] = [];
  const seasons: string[] = [];
  for (const { event_id, player_id, score, completed_at, match_id = "", segments, metadata, boards } of events) {
    words.push(event_id, player_id, `${-score}`, completed_at, match_id, metadata ? JSON.stringify(metadata) : "");
    const values = segments ? Object.keys(segments).map((name) => `${name}:${segments[name]}`) : [];
    const targets = boards ?? [season];
    words.push(`${values.length}`, ...values, `${targets.length}`, ...targets);
    seasons.push(...targets);
  }
  const [version, sortKeys] = await scripted.record(words);
  return sortKeys.map((key, i) => ({
    status: key === null ? "duplicate" : "applied",
    season_id: seasons[i],
    leaderboard_version: version,
    score: scoreOf("shared", Number(key)),
  }));
}

app.post<Sent & { Params: { season: string } }>(
  "/internal/v1/seasons/:season/scores::apply",
  { schema: { body, response: { 200: object({ ...RECEIPT, results: array(object(RECEIPT)) }) } } },
  async ({ body, params: { season } }) =>
    "events" in body ? { results: await record(body.events, season) } : (await record([body], season))[0],
);

app.post<{ Body: { events: SentEvent[] } }>(
  "/internal/v1/scores::apply",
  { schema: { body, response: { 200: object({ results: array(object({ boards: array(object(RECEIPT)) })) }) } } },
  async ({ body: { events } }) => {
    const receipts = await record(events);
    return { results: events.map(({ boards = [] }) => ({ boards: receipts.splice(0, boards.length) })) };
  },
);

app.post<{ Body: { profiles: { player_id: string }[] } }>("/internal/v1/profiles", async ({ body }) => {
  const fields = body.profiles.flatMap(({ player_id, ...profile }) => [player_id, JSON.stringify(profile)]);
  return { written: await redis.hset(PROFILES_KEY, ...fields) };
});

// Metadata and profiles are stored as JSON, so they go into the answer without being parsed.
app.get<OfPlayer & { Querystring: { radius: number; segment?: string } }>(
  "/v1/seasons/:season/players/:player/neighbors",
  { schema: { querystring: object({ radius: whole, segment: text }) } },
  async ({ params: { season, player }, query: { radius, segment } }, reply) => {
    const found = await scripted.neighbors(segment ? `${season}:${segment}` : season, player, radius, season);
    if (!found) return reply.code(404).send(NOT_RANKED);
    const [listing, metadata, profiles] = found;
    const entries = entriesOf(listing).map(
      ({ rank, player_id, score, reached_at }, i) =>
        `{"rank":${rank},"player_id":${JSON.stringify(player_id)},"score":${score},"reached_at":"${reached_at}",` +
        `"metadata":${metadata[i]},"profile":${profiles[i]}}`,
    );
    reply.type("application/json");
    return `${JSON.stringify(reading(listing[0], listing[1])).slice(0, -1)},"entries":[${entries.join()}]}`;
  },
);

await listen();
