import type { Command } from "commander";
import type { NewEvent, Query } from "../../client/client.ts";
import { addCommand, addOperation, show } from "../command.ts";
import {
  type Field,
  json,
  list,
  newId,
  number,
  OFFSET,
  OWN_SEGMENT,
  PAGE,
  PLAYER_SEGMENTS,
  POSITION,
  parserOf,
  RADIUS,
  SCORE,
  SEGMENT,
  text,
  time,
  toggle,
  VERSION,
} from "../fields.ts";
import { showLive } from "../show-live.ts";

const EVENT = {
  player_id: text("id", "the player"),
  score: SCORE,
  event_id: newId("a player's event counts once, so give this to make a retry safe"),
  completed_at: { ...time("when the match ended (by default, now)"), otherwise: () => new Date().toISOString() },
  match_id: text("id", "the match"),
  score_version: number("declares the score to be the player's whole standing at this number"),
  ruleset: text("name", "the ruleset played"),
  segments: PLAYER_SEGMENTS,
  metadata: json("kept with the event"),
};
const WRITE_FLAGS = {
  rank: { ...toggle("do not look up the rank"), flag: "--no-rank" },
  dry_run: toggle("show the answer, and record nothing"),
};
const PLAYER_SCORES: Field = {
  value: "player=score",
  help: "a player and their score, such as ana=900",
  parse(given, before: object[] = []) {
    const [, player_id, score] = /^(.+)=([^=]+)$/s.exec(given) ?? [];
    if (player_id === undefined) throw new Error("write it as player=score");
    return [...before, { player_id, score: parserOf(SCORE)(score, undefined) }];
  },
};
const VIEW = { segment: SEGMENT, ...VERSION };
const PLAYER_VIEW = { segment: OWN_SEGMENT, ...VERSION };
const ENTRY = ["rank", "player_id", "name", "score", "global_rank", "tier", "segments", "reached_at"];

export function addScoreCommands(program: Command): void {
  addWriting(program);
  addRankings(program);
  addFeeds(program);
  addStanding(program);
}

function addWriting(program: Command): void {
  addOperation(program, {
    usage: "submit <season> <player_id> <score>",
    summary: "Record a score and show the player's rank",
    examples: ["submit arena ana 900", "submit laps ana 1:21.072 --event-id race-7 --segment region:EU"],
    operation: "applyScores",
    query: WRITE_FLAGS,
    body: EVENT,
  });
  addMatchCommand(program);
  addOperation(program, {
    usage: "submit-many <boards> <player_id> <score>",
    summary: "Record one score on several boards",
    examples: ["submit-many daily,weekly,all-time ana 900"],
    operation: "applyScoresToBoards",
    body: { boards: list("board", "joined by commas"), ...EVENT },
    async finish(answer, run) {
      show(run, answer);
      if ("boards" in answer && answer.boards.some(({ status }) => status === "rejected")) process.exitCode = 1;
    },
  });
}

type MatchValues = Query<"applyScores"> &
  Omit<NewEvent, "player_id" | "score"> & { season: string; results: Pick<NewEvent, "player_id" | "score">[] };

function addMatchCommand(program: Command): void {
  const { event_id, completed_at, match_id, ruleset } = EVENT;
  const atomic = toggle("record nothing if any score is rejected");
  addCommand<MatchValues>(program, {
    usage: "submit-match <season> <results...>",
    summary: "Record the scores of several players at once",
    examples: ["submit-match arena ana=900 bo=750 --atomic --event-id match-7"],
    fields: { results: PLAYER_SCORES, atomic, ...WRITE_FLAGS, event_id, completed_at, match_id, ruleset },
    async run(run) {
      const { season, results, atomic, rank, dry_run, ...shared } = run.values;
      const events = results.map((result) => ({ ...shared, ...result }));
      const answers = await run.client.submitBatch(season, events, { atomic, rank, dry_run });
      show(run, { results: answers.map((answer, i) => ({ player_id: events[i].player_id, ...answer })) });
      if (answers.some(({ status }) => status === "rejected")) process.exitCode = 1;
    },
  });
}

function addRankings(program: Command): void {
  addOperation(program, {
    usage: "top <season>",
    summary: "Show the ranking from the top",
    examples: ["top arena --limit 20", "top arena.1 --segment region:EU --json"],
    operation: "top",
    query: { ...PAGE, offset: OFFSET, ...VIEW },
    columns: ENTRY,
  });
  addOperation(program, {
    usage: "rank <season> <player>",
    summary: "Show a player's rank",
    examples: ["rank arena ana", "rank arena ana --segment region"],
    operation: "rank",
    query: { position: POSITION, ...PLAYER_VIEW },
  });
  addOperation(program, {
    usage: "neighbors <season> <player>",
    summary: "Show a player and those on either side",
    operation: "neighbors",
    query: { radius: RADIUS, ...PLAYER_VIEW },
    columns: ENTRY,
  });
  addOperation(program, {
    usage: "ranks <season> <player_ids...>",
    summary: "Show several players' ranks",
    operation: "ranks",
    query: VIEW,
    body: { player_ids: text("id", "the players") },
    columns: ENTRY,
  });
  addOperation(program, {
    usage: "friends <season> <player> <friend_ids...>",
    summary: "Rank a player among their friends",
    examples: ["friends arena ana bo cy"],
    operation: "friends",
    query: PLAYER_VIEW,
    body: { friend_ids: text("id", "the friends") },
    columns: ENTRY,
  });
}

function addFeeds(program: Command): void {
  addOperation(program, {
    usage: "changes <season>",
    summary: "List changes of standing, oldest first",
    examples: ["changes arena.1 --after 120"],
    operation: "changes",
    query: { after: number("only after this version; needs a full season id"), limit: PAGE.limit },
  });
  addCommand<{ season: string; player?: string; limit?: number; radius?: number; segment?: string }>(program, {
    usage: "watch <season> [player]",
    summary: "Show the top, or a player's neighbors, as they change",
    fields: { limit: PAGE.limit, radius: RADIUS, segment: OWN_SEGMENT },
    run(run) {
      const { season, player, limit, radius, segment } = run.values;
      const watch = (signal: AbortSignal): AsyncIterable<object> =>
        player === undefined
          ? run.client.watchTop(season, { limit, segment, signal })
          : run.client.watchNeighbors(season, player, { radius, segment, signal });
      return showLive(run, watch, ENTRY);
    },
  });
}

function addStanding(program: Command): void {
  addOperation(program, {
    usage: "rank-of <season> <score>",
    summary: "Show the rank that a score would have",
    operation: "rankOfScore",
    query: { score: SCORE, ...VIEW },
  });
  addOperation(program, {
    usage: "score-for <season>",
    summary: "Show the score needed for a rank or a top percent",
    examples: ["score-for arena --rank 100", "score-for arena --top-percent 1"],
    operation: "scoreForRank",
    query: { rank: number("the rank to reach"), top_percent: number("or the top percent to be in"), ...VIEW },
  });
  addOperation(program, {
    usage: "histogram <season>",
    summary: "Count players by score",
    operation: "histogram",
    query: { buckets: number("how many buckets"), ...VIEW },
  });
}
