/**
 * What the HTTP peers share: Fastify with compiled schemas, and ioredis with auto-pipelining. Each peer is a process of
 * its own, and makes one round trip to Redis a request. Answers have rankledger's shape.
 */
import { fastify } from "fastify";
import { Redis } from "ioredis";
import { LIMITS } from "../../src/contract/limits.ts";
import { LOOPBACK } from "../load/connection.ts";
import type { Workload } from "../model/workloads.ts";
import { scoreOf } from "./redis-layout.ts";

/** A run of the sorted set: `rows` alternates players and sort keys, and `before` counts those ranked above it. */
export type Listing = [total: number, version: number, position: number, before: number, rows: string[]];
export type OfPlayer = { Params: { season: string; player: string } };

const [port, redisPort] = process.argv.slice(2, 4).map(Number);
const authorization = `Bearer ${process.env.FRONT_KEY}`;
export const ties = process.argv[4] as Workload["ties"];
export const TIME = new Date().toISOString();
export const NOT_RANKED = { code: "not_ranked" };

export const redis = new Redis({ host: LOOPBACK, port: redisPort, enableAutoPipelining: true });

export const app = fastify({ bodyLimit: LIMITS.batchBodyBytes });
app.addHook("onRequest", (request, reply, done) => {
  if (request.headers.authorization === authorization) done();
  else reply.code(401).send({ code: "unauthorized" });
});
app.get("/readyz", () => redis.ping());

export function listen(): Promise<string> {
  return app.listen({ host: LOOPBACK, port });
}

export const [text, whole, number] = [{ type: "string" }, { type: "integer" }, { type: "number" }];
export const object = (properties: object): object => ({ type: "object", properties });
export const array = (items: object): object => ({ type: "array", items });

export const READING = {
  season_id: text,
  status: text,
  leaderboard_version: whole,
  as_of: text,
  freshness_seconds: number,
  stale: { type: "boolean" },
  total_players: whole,
};

export function reading(total: number, version: number): Record<string, unknown> {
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

export interface Listed {
  readonly rank: number;
  readonly player_id: string;
  readonly score: number;
  readonly reached_at: string;
}

/** Only the first entry's rank needs counting. The others follow from their positions. */
export function entriesOf([, , position, before, rows]: Listing): Listed[] {
  const entries = [];
  for (let i = 0, rank = before + 1; i < rows.length; i += 2) {
    if (i > 0 && (ties === "earliest" || rows[i + 1] !== rows[i - 1])) rank = position + i / 2 + 1;
    entries.push({ rank, player_id: rows[i], score: scoreOf(ties, Number(rows[i + 1])), reached_at: TIME });
  }
  return entries;
}
