import type { ErrorCode } from "../contract/errors.ts";

/** A request that cannot be met, for a cause the caller can act on. `facts` join the problem document. */
export class Refusal extends Error {
  readonly code: ErrorCode;
  readonly facts: Readonly<Record<string, unknown>> | undefined;

  constructor(code: ErrorCode, detail: string, facts?: Readonly<Record<string, unknown>>) {
    super(detail);
    this.name = "Refusal";
    this.code = code;
    this.facts = facts;
  }
}

/** One item of a batch that was not recorded. It is a value, since the rest of the batch goes on. */
export interface Rejection {
  readonly status: "rejected";
  readonly code: ErrorCode;
  readonly detail: string;
}

export function reject(code: ErrorCode, detail: string): Rejection {
  return { status: "rejected", code, detail };
}

export function isRejection(value: object): value is Rejection {
  return (value as Partial<Rejection>).status === "rejected";
}

/** An error that can be sent to another thread or node. */
export interface Failure {
  readonly code: ErrorCode;
  readonly detail: string;
  readonly facts?: Readonly<Record<string, unknown>>;
}

export function refusalOf({ code, detail, facts }: Failure): Refusal {
  return new Refusal(code, detail, facts);
}
