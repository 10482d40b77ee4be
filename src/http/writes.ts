import { ERROR_STATUS } from "../contract/errors.ts";
import type { Rejected } from "../contract/problem.ts";
import { type ParsedEvent, receipt } from "../contract/writing.ts";
import type { Gateway, WriteOptions } from "../engine/gateway.ts";
import { writeScore } from "../ranking/entry-json.ts";
import { type JsonWriter, json, literal } from "../ranking/json-writer.ts";
import type { Outcome, ScoreEvent } from "../rules/commands.ts";
import { isRejection, Refusal, type Rejection, reject } from "../rules/refusal.ts";
import { boardOf } from "../rules/season-id.ts";
import type { Reply } from "./exchange.ts";
import type { Call, Handlers } from "./handler.ts";
import { boardDenial, type Principal } from "./principal.ts";
import { jsonReply } from "./replies.ts";

const [OPEN, NEXT, CLOSE] = ["{", ",{", "}"].map(literal);
const STARTS = Object.fromEntries(
  receipt.shape.status.options.map((status) => [status, literal(`"status":"${status}","season_id":`)]),
);
const VERSION = literal(',"leaderboard_version":');
const SCORE = literal(',"score":');

export interface Intake extends Pick<Gateway, "submit"> {
  /** Told of the events that are rejected here, and never submitted. */
  countRejected?(events: number): void;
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
  intake.countRejected?.(rejections.length - events.length);
  if (body.single && rejections[0]) throw refusalOf(rejections[0]);
  return answerScores(
    intake.submit([{ target: params.season, events }], optionsOf(call)),
    rejections,
    body.single,
    query.rank,
  );
}

/** Apart from the request, so that waiting for the commit does not keep its events alive for the collector to copy. */
async function answerScores(
  written: ReturnType<Gateway["submit"]>,
  rejections: readonly (Rejection | undefined)[],
  single: boolean,
  withRank: boolean,
): Promise<Reply> {
  const [outcomes] = await written;
  if (outcomes instanceof Error) throw outcomes;
  if (single && isRejection(outcomes[0])) throw refusalOf(outcomes[0]);
  let next = 0;
  return resultsReply(single, rejections, (rejection) => writeOutcome(rejection ?? outcomes[next++], withRank));
}

async function applyScoresToBoards(intake: Intake, call: Call<"applyScoresToBoards">): Promise<Reply> {
  const { query, body } = call.input;
  const writes = new Map<string, ScoreEvent[]>();
  /** For each event and each of its boards, where in that board's write the event stands. */
  const plans = body.items.map((item) => {
    const event = admit(call.principal, item);
    if (isRejection(event)) return event;
    return ("boards" in item ? item.boards : []).map((target) => {
      const events = writes.get(target) ?? [];
      writes.set(target, events);
      return { target, position: events.push(event) - 1 };
    });
  });
  intake.countRejected?.(plans.filter(isRejection).length);
  if (body.single && isRejection(plans[0])) throw refusalOf(plans[0]);
  const answers = await submitEach(intake, call, writes);
  return resultsReply(body.single, plans, (plan) => {
    if (isRejection(plan)) return writeOutcome(plan, false);
    json.raw('"boards":[');
    for (const [i, { target, position }] of plan.entries()) {
      const answer = answers.get(target) as Outcome[] | Rejection;
      json
        .raw(i > 0 ? ',{"board":' : '{"board":')
        .string(target)
        .raw(",");
      writeOutcome(isRejection(answer) ? answer : answer[position], query.rank).put(CLOSE);
    }
    return json.raw("]");
  });
}

/** A board that refuses fails alone, unless trying again could help: then the whole request says so. */
async function submitEach(
  intake: Intake,
  call: Call<"applyScoresToBoards">,
  eventsByTarget: ReadonlyMap<string, ScoreEvent[]>,
): Promise<Map<string, Outcome[] | Rejection>> {
  const answers = new Map<string, Outcome[] | Rejection>();
  const writes = [];
  for (const [target, events] of eventsByTarget) {
    const denial = boardDenial(call.principal, boardOf(target));
    if (denial) {
      answers.set(target, reject("forbidden", denial));
      intake.countRejected?.(events.length);
    } else writes.push({ target, events });
  }
  for (const [i, answer] of (await intake.submit(writes, optionsOf(call))).entries()) {
    if (Array.isArray(answer)) answers.set(writes[i].target, answer);
    else if (answer instanceof Refusal && ERROR_STATUS[answer.code] < ERROR_STATUS.queue_full) {
      answers.set(writes[i].target, reject(answer.code, answer.message));
    } else throw answer;
  }
  return answers;
}

function optionsOf({ principal, input }: Call<"applyScores"> | Call<"applyScoresToBoards">): WriteOptions {
  return { writer: principal.name, rank: input.query.rank, replay: input.query.replay };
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
  return withRank ? json.raw(`,"rank":${rank ?? null}`) : json;
}

function resultsReply<T>(single: boolean, items: readonly T[], writeFields: (item: T) => JsonWriter): Reply {
  json.clear().raw(single ? "" : '{"results":[');
  for (let i = 0; i < items.length; i++) {
    json.put(i === 0 ? OPEN : NEXT);
    writeFields(items[i]).put(CLOSE);
  }
  return jsonReply(json.raw(single ? "" : "]}").toBytes());
}
