export type RefusalCode =
  | "invalid_request"
  | "invalid_event"
  | "invalid_adjustment"
  | "invalid_cursor"
  | "unauthorized"
  | "forbidden"
  | "not_found"
  | "board_not_found"
  | "season_not_found"
  | "not_ranked"
  | "no_reward"
  | "conflict"
  | "already_claimed"
  | "event_conflict"
  | "adjustment_conflict"
  | "wrong_season"
  | "rules_locked"
  | "rule_disabled"
  | "confirmation_required"
  | "version_expired"
  | "player_erased"
  | "precondition_failed"
  | "too_large"
  | "score_out_of_range"
  | "ruleset_not_allowed"
  | "too_many_segments"
  | "rate_limited"
  | "queue_full"
  | "version_not_reached"
  | "unavailable"
  | "internal";

/** A request that cannot be met, for a cause the caller can act on. `facts` join the problem document. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly facts: Readonly<Record<string, unknown>> | undefined;

  constructor(code: RefusalCode, detail: string, facts?: Readonly<Record<string, unknown>>) {
    super(detail);
    this.name = "Refusal";
    this.code = code;
    this.facts = facts;
  }
}

/** One item of a batch that was not recorded. It is a value, since the rest of the batch goes on. */
export interface Rejection {
  readonly status: "rejected";
  readonly code: RefusalCode;
  readonly detail: string;
}

export function reject(code: RefusalCode, detail: string): Rejection {
  return { status: "rejected", code, detail };
}

export function isRejection(value: object): value is Rejection {
  return (value as Partial<Rejection>).status === "rejected";
}

/** An error that can be sent to another thread or node. */
export interface Failure {
  readonly code: RefusalCode;
  readonly detail: string;
  readonly facts?: Readonly<Record<string, unknown>>;
}

export function refusalOf({ code, detail, facts }: Failure): Refusal {
  return new Refusal(code, detail, facts);
}
