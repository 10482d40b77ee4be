/** The peer for HTTP reads of a plain board. Redis is spared keeping times and metadata. */
import {
  app,
  array,
  redis as client,
  entriesOf,
  type Listing,
  listen,
  NOT_RANKED,
  number,
  type OfPlayer,
  object,
  READING,
  reading,
  TIME,
  text,
  ties,
  whole,
} from "./front-parts.ts";
import { BOARD_KEY, scoreOf, scripts, VERSION_KEY } from "./redis-layout.ts";

type Ranks = [total: number, version: number, keys: (string | null)[], before: number[]];

interface Scripted {
  ranks(key: string, players: string[]): Promise<Ranks>;
  page(key: string, offset: number, limit: number): Promise<Listing>;
  neighbors(key: string, player: string, radius: number): Promise<Listing | null>;
}

const redis = client as typeof client & Scripted;
for (const [name, lua] of Object.entries(scripts({ ties, operator: "best" }))) {
  redis.defineCommand(name, { numberOfKeys: 1, lua });
}

const ENTRY = { rank: whole, player_id: text, score: whole, reached_at: text, global_rank: whole };
const RANK = { 200: object({ ...READING, ...ENTRY, percentile: number }) };
const LIST = { 200: object({ ...READING, entries: array(object(ENTRY)) }) };

function listed(listing: Listing): Record<string, unknown> {
  return Object.assign(reading(listing[0], listing[1]), { entries: entriesOf(listing) });
}

app.get<OfPlayer>(
  "/v1/seasons/:season/players/:player/rank",
  { schema: { response: RANK } },
  async (request, reply) => {
    const { player } = request.params;
    const [total, version, [key], [before]] = await redis.ranks(BOARD_KEY, [player]);
    if (key === null) return reply.code(404).send(NOT_RANKED);
    return Object.assign(reading(total, version), {
      rank: before + 1,
      player_id: player,
      score: scoreOf(ties, Number(key)),
      reached_at: TIME,
      percentile: (100 * (total - before)) / total,
    });
  },
);

app.get<OfPlayer & { Querystring: { radius: number } }>(
  "/v1/seasons/:season/players/:player/neighbors",
  { schema: { querystring: object({ radius: whole }), response: LIST } },
  async (request, reply) => {
    const listing = await redis.neighbors(BOARD_KEY, request.params.player, request.query.radius);
    return listing ? listed(listing) : reply.code(404).send(NOT_RANKED);
  },
);

/** rankledger keeps the text of a page for as long as its version stands, so this does too. */
let firstPage = { key: "", body: "" };

app.get<{ Querystring: { offset: number; limit: number } }>(
  "/v1/seasons/:season/leaderboard/top",
  { schema: { querystring: object({ offset: whole, limit: whole }), response: LIST } },
  async ({ query: { offset, limit } }, reply) => {
    if (offset > 0) return listed(await redis.page(BOARD_KEY, offset, limit));
    const key = `${await redis.get(VERSION_KEY)} ${limit}`;
    if (firstPage.key !== key) firstPage = { key, body: JSON.stringify(listed(await redis.page(BOARD_KEY, 0, limit))) };
    reply.type("application/json");
    return firstPage.body;
  },
);

app.post<OfPlayer & { Body: { friend_ids: string[] } }>(
  "/v1/seasons/:season/players/:player/friends",
  { schema: { body: object({ friend_ids: array(text) }), response: LIST } },
  async (request) => {
    const players = [...new Set(request.body.friend_ids).add(request.params.player)];
    const [total, version, keys, before] = await redis.ranks(BOARD_KEY, players);
    const entries = players
      .map((player_id, i) => {
        const score = scoreOf(ties, Number(keys[i]));
        return { rank: 0, player_id, score, reached_at: TIME, global_rank: before[i] + 1 };
      })
      .filter((_, i) => keys[i] !== null)
      .sort((a, b) => a.global_rank - b.global_rank || (a.player_id < b.player_id ? -1 : 1));
    entries.forEach((entry, i) => {
      entry.rank = i > 0 && entry.global_rank === entries[i - 1].global_rank ? entries[i - 1].rank : i + 1;
    });
    return Object.assign(reading(total, version), { entries });
  },
);

await listen();
