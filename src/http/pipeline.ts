/**
 * The steps that every operation goes through: identify, authorise, read, validate, handle. They are one
 * function and not middleware, so that a read from memory is answered without a promise.
 */
import { ERROR_STATUS } from "../contract/errors.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Access, Operation } from "../contract/operation.ts";
import { OPERATIONS, type OperationName } from "../contract/operations.ts";
import { InvalidInput, parseInput } from "../contract/parse.ts";
import { ROUTES } from "../contract/routes.ts";
import { Refusal } from "../rules/refusal.ts";
import { boardOf } from "../rules/seasons/season-id.ts";
import type { Authenticator } from "./auth/authenticator.ts";
import { ANONYMOUS, asToldTo, authorize, type Principal } from "./auth/principal.ts";
import type { Handler } from "./handler.ts";
import { withPublicView } from "./reads/public-view.ts";
import { problemReply } from "./replies.ts";
import type { Endpoint } from "./router.ts";
import { BodyReader } from "./transport/body.ts";
import type { Answer, HttpRequest, Reply } from "./transport/exchange.ts";
import { QueryReader } from "./transport/query-reader.ts";
import { checkEncoding, decodeInPlace } from "./transport/url.ts";

export interface Reporting {
  /** Called once for each answer. A stream counts when it starts. */
  observe(operation: string, status: number, seconds: number): void;
  /** Called with the cause of each answer that the node, and not the request, is to blame for. */
  noteFailure?(detail: string): void;
  /** Called for an error that is the service's own fault. It is given nothing of the request. */
  log(error: unknown, operation: string): void;
}

const INTERNAL = { code: "internal", message: "the service failed; its log has the cause" } as const;

type Step = (request: HttpRequest, principal: Principal, params: Record<string, string>) => Answer;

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
    const { method } = ROUTES[name];
    const bodies = batch ? this.#batches : this.#otherBodies;
    const queries = new QueryReader(name);
    return this.#endpoint(name, (request, principal, params) => {
      checkEncoding(request.target);
      decodeInPlace(params);
      const board = params.season === undefined ? params.board : boardOf(params.season);
      const granted = authorize(principal, access, board, params.player);
      const privacy = request.header("rankledger-privacy");
      const grant = privacy === undefined ? granted : withPublicView(granted, name, privacy);
      const query = queries.read(request.target);
      const handle = (body: unknown): Answer =>
        handler({ name, input: parseInput(name, { params, body }, query), principal, grant, request });
      return method === "GET" ? handle(undefined) : bodies.read(request, handle);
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
    return (request, params) => {
      const startedAt = performance.now();
      let principal = ANONYMOUS;
      try {
        const identified = this.#authenticator.identify(request);
        if (identified instanceof Promise)
          return this.#later(name, startedAt, identified, (who) => step(request, who, params));
        principal = identified;
        const answer = step(request, principal, params);
        if (answer instanceof Promise) {
          return answer.then(
            (reply) => this.#observed(name, startedAt, reply),
            (error) => this.#observed(name, startedAt, this.problem(asToldTo(identified, error), name)),
          );
        }
        return this.#observed(name, startedAt, answer);
      } catch (error) {
        return this.#observed(name, startedAt, this.problem(asToldTo(principal, error), name));
      }
    };
  }

  async #later(
    name: string,
    startedAt: number,
    identified: Promise<Principal>,
    answer: (principal: Principal) => Answer,
  ): Promise<Reply> {
    let principal = ANONYMOUS;
    try {
      principal = await identified;
      return this.#observed(name, startedAt, await answer(principal));
    } catch (error) {
      return this.#observed(name, startedAt, this.problem(asToldTo(principal, error), name));
    }
  }

  #observed(name: string, startedAt: number, reply: Reply): Reply {
    this.#reporting.observe(name, reply.status, (performance.now() - startedAt) / 1000);
    return reply;
  }

  problem(error: unknown, operation: string): Reply {
    const known = error instanceof Refusal || error instanceof InvalidInput;
    if (!known) this.#reporting.log(error, operation);
    const cause = known ? error : INTERNAL;
    if (ERROR_STATUS[cause.code] >= 500 || cause.code === "queue_full") this.#reporting.noteFailure?.(cause.message);
    return problemReply(cause);
  }
}
