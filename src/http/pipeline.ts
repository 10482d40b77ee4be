/**
 * The steps that every operation goes through: identify, authorise, read, validate, handle. They are one Hono
 * handler and not middleware, so that a read from memory is answered without a promise.
 */
import type { Context } from "hono";
import { LIMITS } from "../contract/limits.ts";
import type { Access, Operation } from "../contract/operation.ts";
import { OPERATIONS, type OperationName } from "../contract/operations.ts";
import { InvalidInput, parseInput } from "../contract/parse.ts";
import { ROUTES } from "../contract/routes.ts";
import { Refusal } from "../rules/refusal.ts";
import { boardOf } from "../rules/season-id.ts";
import type { Authenticator } from "./authenticator.ts";
import { BodyReader } from "./body.ts";
import type { Handler } from "./handler.ts";
import { ANONYMOUS, asToldTo, authorize, type Principal } from "./principal.ts";
import { problemResponse } from "./responses.ts";
import { checkEncoding, queryOf } from "./url.ts";

export interface Reporting {
  /** Called once for each answer. A stream counts when it starts. */
  observe(operation: string, status: number, seconds: number): void;
  /** Called for an error that is the service's own fault. It is given nothing of the request. */
  log(error: unknown, operation: string): void;
}

type Answer = Response | Promise<Response>;
type Endpoint = (context: Context) => Answer;
type Step = (context: Context, principal: Principal) => Answer;

export class Pipeline {
  readonly #authenticator: Authenticator;
  readonly #reporting: Reporting;
  /** Apart, so that the public cannot use up the room that scores need. */
  readonly #batches = new BodyReader(LIMITS.batchBodyBytes);
  readonly #otherBodies = new BodyReader(LIMITS.bodyBytes);

  constructor(authenticator: Authenticator, reporting: Reporting) {
    this.#authenticator = authenticator;
    this.#reporting = reporting;
  }

  operation(name: OperationName, handler: Handler): Endpoint {
    const { access, batch }: Operation = OPERATIONS[name];
    const { method, path } = ROUTES[name];
    const parameters = Array.from(path.matchAll(/\{(\w+)\}/g), (match) => match[1]);
    const bodies = batch ? this.#batches : this.#otherBodies;
    return this.#endpoint(name, (context, principal) => {
      const { url } = context.req.raw;
      checkEncoding(url);
      const params: Record<string, string | undefined> = {};
      for (const parameter of parameters) params[parameter] = context.req.param(parameter);
      const board = params.season === undefined ? params.board : boardOf(params.season);
      const grant = authorize(principal, access, board, params.player);
      const query = queryOf(url);
      const handle = (body: unknown): Answer =>
        handler({ name, input: parseInput(name, { params, query, body }), principal, grant, context });
      return method === "GET" ? handle(undefined) : bodies.read(context, handle);
    });
  }

  /** An endpoint outside the contract's table. */
  guarded(name: string, access: Access, answer: () => Answer): Endpoint {
    return this.#endpoint(name, (_, principal) => {
      authorize(principal, access);
      return answer();
    });
  }

  #endpoint(name: string, step: Step): Endpoint {
    return (context) => {
      const startedAt = performance.now();
      let principal = ANONYMOUS;
      try {
        const identified = this.#authenticator.identify(context);
        if (identified instanceof Promise) return this.#later(name, startedAt, identified, (who) => step(context, who));
        principal = identified;
        const answer = step(context, principal);
        if (answer instanceof Promise) return this.#later(name, startedAt, principal, () => answer);
        return this.#observed(name, startedAt, answer);
      } catch (error) {
        return this.#observed(name, startedAt, this.problem(asToldTo(principal, error), name));
      }
    };
  }

  async #later(
    name: string,
    startedAt: number,
    identified: Principal | Promise<Principal>,
    answer: (principal: Principal) => Answer,
  ): Promise<Response> {
    let principal = ANONYMOUS;
    try {
      principal = await identified;
      return this.#observed(name, startedAt, await answer(principal));
    } catch (error) {
      return this.#observed(name, startedAt, this.problem(asToldTo(principal, error), name));
    }
  }

  #observed(name: string, startedAt: number, response: Response): Response {
    this.#reporting.observe(name, response.status, (performance.now() - startedAt) / 1000);
    return response;
  }

  problem(error: unknown, operation: string): Response {
    if (error instanceof Refusal || error instanceof InvalidInput) return problemResponse(error);
    this.#reporting.log(error, operation);
    return problemResponse({ code: "internal", message: "the service failed; its log has the cause" });
  }
}
