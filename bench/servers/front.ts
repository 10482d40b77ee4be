/**
 * The peer for HTTP reads, a process of its own: Fastify with compiled serializers, and ioredis with auto-pipelining.
 * Each read is one round trip. Answers have rankledger's shape, but Redis is spared keeping times and metadata.
 */
import { fastify } from "fastify";
import { Redis } from "ioredis";
import { LOOPBACK } from "../load/connection.ts";
import type { Workload } from "../model/workloads.ts";
import { BOARD_KEY, scoreOf, scripts, VERSION_KEY } from "./redis-layout.ts";

type Ranks = [total: number, version: number, keys: (string | null)[], before: number[]];
type Listing = [total: number, version: number, position: number, before: number, rows: string[]];
type OfPlayer = { Params: { player: string } };

interface Scripted {
  ranks(key: string, players: string[]): Promise<Ranks>;
  page(key: string, offset: number, limit: number): Promise<Listing>;
  neighbors(key: string, player: string, radius: number): Promise<Listing | null>;
}

const [port, redisPort] = process.argv.slice(2, 4).map(Number);
const ties = process.argv[4] as Workload["ties"];
const authorization = `Bearer ${process.env.FRONT_KEY}`;
const TIME = new Date().toISOString();
const NOT_RANKED = { code: "not_ranked" };

const redis = new Redis({ host: LOOPBACK, port: redisPort, enableAutoPipelining: true }) as Redis & Scripted;
for (const [name, lua] of Object.entries(scripts({ ties, operator: "best" }))) {
  redis.defineCommand(name, { numberOfKeys: 1, lua });
}

const [text, whole, number] = [{ type: "string" }, { type: "integer" }, { type: "number" }];
const object = (properties: object): object => ({ type: "object", properties });
const ENTRY = { rank: whole, player_id: text, score: whole, reached_at: text, global_rank: whole };
const READING = {
  season_id: text,
  status: text,
  leaderboard_version: whole,
  as_of: text,
  freshness_seconds: number,
  stale: { type: "boolean" },
  total_players: whole,
};
const RANK = { 200: object({ ...READING, ...ENTRY, percentile: number }) };
const LIST = { 200: object({ ...READING, entries: { type: "array", items: object(ENTRY) } }) };

function reading(total: number, version: number): Record<string, unknown> {
  return {
    season_id: "arena.1",
    status: "OPEN",
    leaderboard_version: version,
    as_of: TIME,
    freshness_seconds: 0,
    stale: false,
    total_players: total,
  };
}

/** Only the first entry's rank needs counting. The others follow from their positions. */
function listed([total, version, position, before, rows]: Listing): Record<string, unknown> {
  const entries = [];
  for (let i = 0, rank = before + 1; i < rows.length; i += 2) {
    if (i > 0 && (ties === "earliest" || rows[i + 1] !== rows[i - 1])) rank = position + i / 2 + 1;
    entries.push({ rank, player_id: rows[i], score: scoreOf(ties, Number(rows[i + 1])), reached_at: TIME });
  }
  return Object.assign(reading(total, version), { entries });
}

const app = fastify();
app.addHook("onRequest", (request, reply, done) => {
  if (request.headers.authorization === authorization) done();
  else reply.code(401).send({ code: "unauthorized" });
});

app.get("/readyz", () => redis.ping());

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
  { schema: { body: object({ friend_ids: { type: "array", items: text } }), response: LIST } },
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

await app.listen({ host: LOOPBACK, port });
