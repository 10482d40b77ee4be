/** The rows of docs/benchmarks.md. The other results are printed by `npm run bench -- --results`. */
import type { WorkloadName } from "../model/workloads.ts";

export type Published = readonly [label: string, name: string, players: number, workload: WorkloadName];

const [K, M] = [1000, 1_000_000];
const BATCHES = "durable write, against dedupe + log + ZADD";
const MEMORY = "memory a player: the whole process";

/** Other runtimes, and runs with flags for the server, are not published. */
export const PUBLISHED_RUNTIME = /^Node 20\.[\d.]+$/;

export const PUBLISHED: readonly Published[] = [
  ["One event a request", "one plain event a request", 100 * K, "game"],
  ["A match of 10", "a match of 10 with two segments, a match id and metadata", 100 * K, "game"],
  ["Match events, 500 a request", "such events, 500 a request", 100 * K, "game"],
  ["A match to three boards", "such a match to three boards", 100 * K, "game"],
  ["Plain batches", BATCHES, 50 * M, "skewed"],
  ["Plain batches", BATCHES, M, "skewed"],
  ["Plain batches", BATCHES, 10 * K, "skewed"],
  ["Plain batches, tied, with ids alike", BATCHES, 50 * M, "one-score-prefix"],
  ["Plain batches, held-out workload", BATCHES, M, "held-out"],
  ["Sustained writes", "sustained writes", 50 * M, "skewed"],
  ["Event to visible, at 200,000/s", "event to visible, at an offered 200,000/s", 50 * M, "skewed"],
  ["A lone write", "a lone write on an idle server", 100 * K, "game"],
  ["A write beside a flooded board", "a write to a quiet board while another is flooded", 100 * K, "game"],
  ["Ranks in batches", "rank, in batches", 50 * M, "skewed"],
  ["One rank a GET", "rank, one a GET", 50 * M, "skewed"],
  ["21 neighbours", "21 neighbours", 50 * M, "skewed"],
  ["21 neighbours with profiles", "21 neighbours, each with a profile and metadata", 100 * K, "game"],
  ["A read under 100,000 writes/s", "read under 100,000 writes/s", 50 * M, "skewed"],
  ["Memory a player", MEMORY, 50 * M, "skewed"],
  ["Memory a player", MEMORY, 10 * M, "skewed"],
  ["Memory a player", MEMORY, M, "skewed"],
  ["Restart until the first read", "restart until the first read", 50 * M, "skewed"],
  ["Closing a season", "closing a season, until it is frozen", 10 * M, "skewed"],
  ["Writes to a league", "a write to a league of cohorts of 30", 10 * M, "game"],
  ["Memory a player in a league", "memory a player with a league: the whole process", 10 * M, "game"],
  ["A player's cohort", "a player's cohort", 10 * M, "game"],
  ["A league's rollover", "a league's rollover, until every player has a division", 10 * M, "game"],
  ["A cohort read during the rollover", "a cohort read during the rollover", 10 * M, "game"],
  ["Writes to clans", "a write to clans of 50, ranked by their best 10", 10 * M, "game"],
  ["Memory a player in clans", "memory a player with clans: the whole process", 10 * M, "game"],
  ["100,000 boards, one event each", "100,000 boards: one event a board", 10 * M, "skewed"],
  [
    "100,000 boards frozen after midnight",
    "100,000 boards: midnight until the old seasons are frozen",
    10 * M,
    "skewed",
  ],
  ["Writes on PostgreSQL", "writes on PostgreSQL", M, "skewed"],
  ["Writes resume after a node dies", "writes resume after kill -9 of one node in three", 32 * K, "skewed"],
];
