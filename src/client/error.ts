import { ERROR_STATUS, type ErrorCode } from "../contract/errors.ts";
import type { Problem } from "../contract/problem.ts";

/** `network`: no whole answer came. `bad_response`: something other than rankledger answered, such as a proxy. */
export type ClientErrorCode = ErrorCode | "network" | "bad_response";

export interface ErrorDetails {
  readonly code: ClientErrorCode;
  readonly detail: string;
  readonly status: number;
  readonly problem?: Problem;
  readonly retryAfterMs?: number;
  readonly cause?: unknown;
}

export class RankledgerError extends Error {
  readonly code: ClientErrorCode;
  readonly detail: string;
  /** The HTTP status, or 0 when there was no answer. */
  readonly status: number;
  /** The server's whole problem document. */
  readonly problem: Problem | undefined;
  readonly retryAfterMs: number | undefined;

  constructor({ code, detail, status, problem, retryAfterMs, cause }: ErrorDetails) {
    super(detail, cause === undefined ? undefined : { cause });
    this.name = "RankledgerError";
    this.code = code;
    this.detail = detail;
    this.status = status;
    this.problem = problem;
    this.retryAfterMs = retryAfterMs;
  }
}

export function refusal(code: ErrorCode, detail: string): RankledgerError {
  return new RankledgerError({ code, detail, status: ERROR_STATUS[code] });
}

export function networkError(url: string, cause: unknown, what = "no answer"): RankledgerError {
  // Node's fetch says only "fetch failed", and keeps the reason one level down.
  const root = (cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause) as Error & {
    code?: string;
  };
  const detail = `${what} from ${url}: ${root?.message || root?.code || cause}`;
  return new RankledgerError({ code: "network", detail, status: 0, cause });
}

/** The error for an answer that is not a success, or is not JSON. */
export function responseError(url: string, response: Response, body: unknown): RankledgerError {
  const { status } = response;
  const retryAfterMs = waitAskedMs(response.headers.get("retry-after"));
  const problem = body as Problem | undefined;
  if (typeof problem?.code === "string" && typeof problem.detail === "string") {
    return new RankledgerError({ code: problem.code, detail: problem.detail, status, problem, retryAfterMs });
  }
  const detail = `${url} answered ${status} with something other than rankledger's JSON`;
  return new RankledgerError({ code: "bad_response", detail, status, retryAfterMs });
}

function waitAskedMs(header: string | null): number | undefined {
  if (header === null) return undefined;
  const waitMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}
