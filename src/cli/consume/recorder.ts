/** Sends the events of many messages in few requests, and finds out which message each refusal belongs to. */
import { type Client, RankledgerError, type Result } from "../../client/index.ts";
import type { BoardResults } from "../../contract/api/writing.ts";
import { ERROR_STATUS } from "../../contract/errors.ts";
import { SetupError } from "./broker.ts";
import { eventsOf, type Fault, has, type Payload } from "./payload.ts";

const REQUEST_EVENTS = 10_000;
const REQUEST_BYTES = 2 * 1024 * 1024;
/** Limits on a whole request give these codes too, so an event may get one because of the events sent with it. */
const SHARED_CODES: readonly Fault["code"][] = ["too_large", "wrong_season"];
const NO_BOARDS = { code: "no_boards", detail: "the event names no boards, and there is no --season" } as const;
const [BODY_START, BODY_END] = ['{"events":[', "]}"];

const query = { brief: true };

type Answer = Result | BoardResults;

/** An answer for each event, or, if none was rejected, the number of receipts of each status. */
interface Answers {
  readonly results: readonly Answer[];
  readonly counts?: Readonly<Record<string, number>>;
}

/** Runs an attempt until it succeeds or throws a `SetupError`. */
export type Retrying = <T>(attempt: () => Promise<T>) => Promise<T>;

export class Recorder {
  readonly #client: Client;
  readonly #season: string | undefined;
  readonly #count: (status: string, receipts: number) => void;

  /** `season` takes the events that name no boards. `count` is told of the server's receipts. */
  constructor(client: Client, season: string | undefined, count: (status: string, receipts: number) => void) {
    this.#client = client;
    this.#season = season;
    this.#count = count;
  }

  /** Sends no events, which tries the key and the season before any message depends on them. */
  async check(): Promise<void> {
    const answer = await this.#request([]);
    if (answer instanceof RankledgerError) throw new SetupError(answer.detail);
  }

  /** Sends the payloads in order, and sets their `faults`. Gives the number of receipts. */
  async record(payloads: readonly Payload[], retrying: Retrying): Promise<number> {
    if (payloads.length === 0) return 0;
    const bytes = payloads.reduce((total, { json }) => total + json.length, 0);
    const isAlone = payloads.length === 1;
    if (!isAlone && (countOf(payloads) > REQUEST_EVENTS || bytes > REQUEST_BYTES))
      return this.#halves(payloads, retrying);

    const answers = await retrying(() => this.#request(payloads));
    if (answers instanceof RankledgerError) {
      if (!isAlone) return this.#halves(payloads, retrying);
      payloads[0].faults = [{ code: answers.status === 413 ? "too_large" : answers.code, detail: answers.detail }];
      return 0;
    }
    if (answers.counts) return this.#acceptAll(payloads, answers.counts);
    const receipts = this.#assign(payloads, answers.results);
    const unsure = payloads.filter(({ faults }) => faults?.some(({ code }) => SHARED_CODES.includes(code)));
    if (unsure.length < payloads.length) return receipts + (await this.record(unsure, retrying));
    const mayFit = !isAlone && unsure.some(({ faults }) => faults?.some(({ code }) => code === "too_large"));
    return mayFit ? receipts + (await this.#halves(payloads, retrying)) : receipts;
  }

  async #halves(payloads: readonly Payload[], retrying: Retrying): Promise<number> {
    const half = payloads.length >> 1;
    const first = await this.record(payloads.slice(0, half), retrying);
    return first + (await this.record(payloads.slice(half), retrying));
  }

  /** Gives the error if the body as a whole was refused. */
  async #request(payloads: readonly Payload[]): Promise<Answers | RankledgerError> {
    let results: Answers["results"] | undefined;
    let counts: Answers["counts"];
    try {
      ({ results, counts } = (await this.#post(payloads)) as Partial<Answers>);
    } catch (error) {
      if (!(error instanceof RankledgerError)) throw new SetupError((error as Error).message);
      const isFromServer = error.code !== "bad_response";
      if (error.status === 413 || (isFromServer && error.status === 400)) return error;
      if (isFromServer && error.status > 400 && error.status < 429)
        throw new SetupError(error.detail, { cause: error });
      throw error;
    }
    const isWhole = counts ? totalOf(counts) >= countOf(payloads) : results?.length === countOf(payloads);
    if (!results || !isWhole) throw new Error("the answer is not rankledger's");
    if (results.some(isTemporary)) throw new Error("the server could not take some of the events");
    return { results, counts };
  }

  #post(payloads: readonly Payload[]): Promise<unknown> {
    const season = this.#season;
    if (season !== undefined && payloads.every(({ addressed }) => addressed === 0))
      return this.#client.call("applyScores", { params: { season }, query, body: joined(payloads) as never });
    if (season === undefined || payloads.every(({ addressed, count }) => addressed === count))
      return this.#client.call("applyScoresToBoards", { query, body: joined(payloads) as never });
    // One request takes both kinds of event, so that they keep their order.
    const addressed = (event: unknown): unknown => (has(event, "player_id") ? { boards: [season], ...event } : event);
    const events = payloads.flatMap(eventsOf).map(addressed);
    return this.#client.call("applyScoresToBoards", { query, body: { events } as never });
  }

  #acceptAll(payloads: readonly Payload[], counts: NonNullable<Answers["counts"]>): number {
    for (const payload of payloads) payload.faults = undefined;
    for (const [status, receipts] of Object.entries(counts)) this.#count(status, receipts);
    return totalOf(counts);
  }

  #assign(payloads: readonly Payload[], answers: readonly Answer[]): number {
    let [next, receipts] = [0, 0];
    let events: unknown[] | undefined;
    const take = (payload: Payload, index: number, result: Result & { board?: string }): void => {
      if (result.status !== "rejected") {
        this.#count(result.status, 1);
        receipts++;
        return;
      }
      events ??= eventsOf(payload);
      const event = events[index];
      const { code, detail } = !this.#season && has(event, "player_id") && !has(event, "boards") ? NO_BOARDS : result;
      payload.faults ??= [];
      payload.faults.push({ code, detail, event: payload.isBatch ? index : undefined, board: result.board });
    };
    for (const payload of payloads) {
      [payload.faults, events] = [undefined, undefined];
      for (let i = 0; i < payload.count; i++) {
        const answer = answers[next++];
        if ("boards" in answer) for (const result of answer.boards) take(payload, i, result);
        else take(payload, i, answer);
      }
    }
    return receipts;
  }
}

function countOf(payloads: readonly Payload[]): number {
  return payloads.reduce((total, { count }) => total + count, 0);
}

function totalOf(counts: NonNullable<Answers["counts"]>): number {
  return Object.values(counts).reduce((total, count) => total + count, 0);
}

/** The buffer starts as commas, which are left between the payloads. */
function joined(payloads: readonly Payload[]): Uint8Array {
  const lists = payloads.filter(({ count }) => count > 0).map(({ json }) => json);
  const length = lists.reduce((total, json) => total + json.length, Math.max(0, lists.length - 1));
  const body = Buffer.alloc(BODY_START.length + length + BODY_END.length, ",");
  let at = body.write(BODY_START);
  for (const json of lists) {
    body.set(json, at);
    at += json.length + 1;
  }
  body.write(BODY_END, body.length - BODY_END.length);
  return body;
}

function isTemporary(answer: Answer): boolean {
  if ("boards" in answer) return answer.boards.some(isTemporary);
  return answer.status === "rejected" && ERROR_STATUS[answer.code] >= ERROR_STATUS.queue_full;
}
