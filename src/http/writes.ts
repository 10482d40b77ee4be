import { type ParsedEvent, type ParsedMultiEvent, receipt } from "../contract/api/writing.ts";
import { ERROR_STATUS } from "../contract/errors.ts";
import type { Rejected } from "../contract/problem.ts";
import { type Gateway, releaseResults } from "../engine/gateway.ts";
import { writeScore } from "../index/json/entry-json.ts";
import { type JsonWriter, json, literal } from "../index/json/json-writer.ts";
import { isRejection, Refusal, type Rejection, reject } from "../rules/refusal.ts";
import { BATCH_ABORTED, type Outcome, type ScoreEvent } from "../rules/scores/commands.ts";
import { boardOf } from "../rules/seasons/season-id.ts";
import { boardDenial, type Principal } from "./auth/principal.ts";
import type { Call, Handlers } from "./handler.ts";
import { jsonReply } from "./replies.ts";
import type { Reply } from "./transport/exchange.ts";

const [OPEN, NEXT, CLOSE] = ["{", ",{", "}"].map(literal);
const STARTS = Object.fromEntries(
  receipt.shape.status.options.map((status) => [status, literal(`"status":"${status}","season_id":`)]),
);
const [BOARDS, BOARD] = ['"boards":[', '"board":'].map(literal);
const VERSION = literal(',"leaderboard_version":');
const SCORE = literal(',"score":');

export interface Intake extends Pick<Gateway, "submit"> {
  /** Told of the events that are rejected here, and never submitted. */
  countRejected?(events: number): void;
}

/** How much an answer says. */
interface Detail {
  readonly rank: boolean;
  readonly brief: boolean;
}

export function writeHandlers(intake: Intake): Handlers {
  return {
    applyScores: (call) => applyScores(intake, call),
    applyScoresToBoards: (call) => applyScoresToBoards(intake, call),
  };
}

function applyScores(intake: Intake, call: Call<"applyScores">): Promise<Reply> {
  const { params, query, body } = call.input;
  const events: ScoreEvent[] = [];
  const rejections = body.items.map((item) => {
    const event = admit(call.principal, item);
    if (isRejection(event)) return event;
    events.push(event);
    return undefined;
  });
  const { rank, replay, atomic, dry_run: dryRun } = query;
  if (atomic && events.length < rejections.length) {
    events.length = 0;
    for (const i of rejections.keys()) rejections[i] ??= BATCH_ABORTED;
  }
  if (!dryRun) intake.countRejected?.(rejections.length - events.length);
  if (body.single && rejections[0]) throw refusalOf(rejections[0]);
  return answerScores(
    intake.submit([{ target: params.season, events }], { writer: call.principal.name, rank, replay, atomic, dryRun }),
    rejections,
    body.single,
    query,
  );
}

/** Apart from the request, so that waiting for the commit does not keep its events alive for the collector to copy. */
async function answerScores(
  written: ReturnType<Gateway["submit"]>,
  rejections: readonly (Rejection | undefined)[],
  single: boolean,
  { rank, brief }: Detail,
): Promise<Reply> {
  const results = await written;
  const [outcomes] = results;
  if (outcomes instanceof Error) throw outcomes;
  if (single && isRejection(outcomes[0])) throw refusalOf(outcomes[0]);
  let next = 0;
  const reply =
    (brief && !single && outcomes.length === rejections.length && countsReply([outcomes])) ||
    resultsReply(single, rejections, (rejection) => writeOutcome(rejection ?? outcomes[next++], rank));
  releaseResults(results);
  return reply;
}

/** Where the answers to a request for several boards will be found. It holds none of the events. */
interface Layout {
  readonly single: boolean;
  /** For each event, how many boards it names, or why it was not submitted. */
  readonly events: readonly (number | Rejection)[];
  /** For each of those boards, its index among the targets, then the event's place among that target's. */
  readonly places: readonly number[];
  readonly targets: readonly string[];
  readonly denials: readonly (string | undefined)[];
}

function applyScoresToBoards(intake: Intake, call: Call<"applyScoresToBoards">): Promise<Reply> {
  const { query, body } = call.input;
  const writes: { target: string; events: ScoreEvent[] }[] = [];
  const indexes = new Map<string, number>();
  const places: number[] = [];
  const events = body.items.map((item) => {
    const event = admit(call.principal, item);
    if (isRejection(event)) return event;
    const { boards } = item as ParsedMultiEvent;
    for (const target of boards) {
      const index = indexes.get(target) ?? writes.length;
      if (index < writes.length) writes[index].events.push(event);
      else indexes.set(target, writes.push({ target, events: [event] }) - 1);
      places.push(index, writes[index].events.length - 1);
    }
    return boards.length;
  });
  intake.countRejected?.(events.filter((event) => typeof event !== "number").length);
  if (body.single && typeof events[0] !== "number") throw refusalOf(events[0]);
  const targets = writes.map(({ target }) => target);
  const denials = targets.map((target) => boardDenial(call.principal, boardOf(target)));
  for (const write of writes.filter((_, i) => denials[i])) intake.countRejected?.(write.events.length);
  const allowed = writes.filter((_, i) => !denials[i]);
  const options = { writer: call.principal.name, rank: query.rank, replay: query.replay };
  const layout = { single: body.single, events, places, targets, denials };
  return answerBoards(intake.submit(allowed, options), layout, query);
}

async function answerBoards(
  written: ReturnType<Gateway["submit"]>,
  { single, events, places, targets, denials }: Layout,
  { rank, brief }: Detail,
): Promise<Reply> {
  const results = await written;
  let [next, at] = [0, 0];
  const answers = denials.map((denial) => (denial ? reject("forbidden", denial) : answerOf(results[next++])));
  const counts = brief && !single && events.every((boards) => typeof boards === "number") && countsReply(answers);
  const writeBoards = (boards: number | Rejection): JsonWriter => {
    if (typeof boards !== "number") return writeOutcome(boards, false);
    json.put(BOARDS);
    for (let i = 0; i < boards; i++, at += 2) {
      const answer = answers[places[at]];
      json
        .put(i === 0 ? OPEN : NEXT)
        .put(BOARD)
        .string(targets[places[at]])
        .raw(",");
      writeOutcome(isRejection(answer) ? answer : answer[places[at + 1]], rank).put(CLOSE);
    }
    return json.raw("]");
  };
  const reply = counts || resultsReply(single, events, writeBoards);
  releaseResults(results);
  releaseResults(answers);
  return reply;
}

/** A board that refuses fails alone, unless trying again could help: then the whole request says so. */
function answerOf(result: Outcome[] | Error): Outcome[] | Rejection {
  if (Array.isArray(result)) return result;
  if (!(result instanceof Refusal) || ERROR_STATUS[result.code] >= ERROR_STATUS.queue_full) throw result;
  return reject(result.code, result.message);
}

function admit(principal: Principal, item: ParsedEvent | Rejected): ScoreEvent | Rejection {
  if ("status" in item) return item as Rejection;
  if (principal.kind !== "match") return scoreEvent(item, item.match_id ?? undefined);
  const { matchId, playerIds } = principal;
  if (playerIds && !playerIds.has(item.player_id)) return reject("forbidden", "the token does not cover this player");
  if (matchId !== undefined && (item.match_id ?? matchId) !== matchId) {
    return reject("forbidden", "the token is for another match");
  }
  return scoreEvent(item, item.match_id ?? matchId);
}

function scoreEvent(item: ParsedEvent, matchId: string | undefined): ScoreEvent {
  const scoreVersion = item.score_version ?? undefined;
  const ruleset = item.ruleset ?? undefined;
  const segments = item.segments ?? undefined;
  const { metadata } = item;
  const plain = (matchId ?? scoreVersion ?? ruleset ?? segments ?? metadata) === undefined;
  return {
    playerId: item.player_id,
    eventId: item.event_id,
    score: item.score,
    completedAt: item.completed_at,
    extras: plain ? undefined : { matchId, scoreVersion, ruleset, segments, metadata },
  };
}

function refusalOf({ code, detail }: Rejection): Refusal {
  return new Refusal(code, detail);
}

function writeOutcome(outcome: Outcome, withRank: boolean): JsonWriter {
  if (outcome.status === "rejected") return json.raw(JSON.stringify(outcome).slice(1, -1));
  const { status, season, version, score, rank } = outcome;
  json.put(STARTS[status]).string(season.seasonId).put(VERSION).integer(version).put(SCORE);
  if (score) writeScore(json, season.columns, score);
  else json.raw("null");
  if (outcome.banned) json.raw(',"banned":true');
  return withRank ? json.raw(`,"rank":${rank ?? null}`) : json;
}

/** Undefined if anything was rejected, since the sender must then learn which event it was. */
function countsReply(answers: readonly (Outcome[] | Rejection)[]): Reply | undefined {
  const counts: Record<string, number> = {};
  for (const outcomes of answers) {
    if (isRejection(outcomes)) return undefined;
    for (const { status } of outcomes) counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts.rejected ? undefined : jsonReply(Buffer.from(JSON.stringify({ results: [], counts })));
}

function resultsReply<T>(single: boolean, items: readonly T[], writeFields: (item: T) => JsonWriter): Reply {
  json.clear().raw(single ? "" : '{"results":[');
  for (let i = 0; i < items.length; i++) {
    json.put(i === 0 ? OPEN : NEXT);
    writeFields(items[i]).put(CLOSE);
  }
  return jsonReply(json.raw(single ? "" : "]}").toBytes());
}
