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
  ["Plain batches", BATCHES, 10 * M, "skewed"],
  ["Plain batches", BATCHES, M, "skewed"],
  ["Plain batches", BATCHES, 10 * K, "skewed"],
  ["Plain batches, tied, with ids alike", BATCHES, 50 * M, "one-score-prefix"],
  ["Plain batches, held-out workload", BATCHES, M, "held-out"],
  ["Sustained writes", "sustained writes", 50 * M, "skewed"],
  ["Sustained writes", "sustained writes", 10 * M, "skewed"],
  ["Event to visible, at 200,000/s", "event to visible, at an offered 200,000/s", 10 * M, "skewed"],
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
  ["Extra memory to close it", "peak extra memory to close it", 10 * M, "skewed"],
  ["Extra memory to verify it", "peak extra memory to verify a season", 10 * M, "skewed"],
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
  ["Writes while sealing runs", "writes while sealing runs", 300 * K, "skewed"],
  ["A frozen season: the first rank after a restart", "first rank after a restart", 2 * M, "skewed"],
  ["A frozen season: a rank, cached", "rank, one a GET, warm", 2 * M, "skewed"],
  ["A frozen season: a rank of any player", "rank, one a GET, of any player", 2 * M, "skewed"],
  ["Exporting a player, among 1,000 seasons", "exporting a player who is in 5 of 1,000 seasons", 2 * M, "skewed"],
  ["Merging one", "merging a player who is in 5 of 1,000 seasons", 2 * M, "skewed"],
  ["Erasing one", "erasing a player who is in 5 of 1,000 seasons", 2 * M, "skewed"],
  ["Erasing 1,000 in one job", "erasing 1,000 such players in one job", 2 * M, "skewed"],
  ["A new profile, in batches", "a new profile, in batches", 2 * M, "skewed"],
  ["A restart with as many profiles", "restart with those profiles", 2 * M, "skewed"],
  ["A backup after 1% more events", "one board: time of a backup after 1% more events", M, "skewed"],
  ["A deleted board's disk is given back", "deleting a board until its disk is given back", M, "skewed"],
  ["After three years: a match", "aged: a match to each board in turn", 20, "skewed"],
  ["After three years: a start and first reads", "aged: start, and the first read of every board", 20, "skewed"],
  ["The fullest node's index", "the fullest node's index, a player of the season", 500 * K, "skewed"],
  ["An event on the busiest node", "an event, on the busiest node", 500 * K, "skewed"],
  ["A rank in batches, over all nodes", "rank, in batches, over all nodes", 500 * K, "skewed"],
  ["One rank", "a rank, at 100/s", 500 * K, "skewed"],
  ["Exact reads after a kill -9", "exact reads on every node after kill -9 of one", 500 * K, "skewed"],
  ["Consuming from NATS", "consume from NATS, one event a message", 100 * K, "skewed"],
  ["Consuming from a Kafka mock", "consume from the Kafka mock, one event a message", 100 * K, "skewed"],
  ["A first visit to the console", "a first visit, until standings show", 10 * M, "skewed"],
  ["Writes on PostgreSQL", "writes on PostgreSQL", M, "skewed"],
  ["Writes resume after a node dies", "writes resume after kill -9 of one node in three", 32 * K, "skewed"],
];
