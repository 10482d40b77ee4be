import type { z } from "zod";
import { adjustmentOperations } from "./api/adjustments.ts";
import { auditOperations } from "./api/audit.ts";
import { boardOperations } from "./api/boards.ts";
import { bulkOperations } from "./api/bulk.ts";
import { groupOperations } from "./api/groups.ts";
import { historyOperations } from "./api/history.ts";
import { jobOperations } from "./api/jobs.ts";
import { keyOperations } from "./api/keys.ts";
import { leagueOperations } from "./api/leagues.ts";
import { mergeOperations } from "./api/merges.ts";
import { playerDataOperations } from "./api/player-data.ts";
import { playerOperations } from "./api/players.ts";
import { readingOperations } from "./api/reading.ts";
import { rewardOperations } from "./api/rewards.ts";
import { seasonOperations } from "./api/seasons.ts";
import { seriesOperations } from "./api/series.ts";
import { standingOperations } from "./api/standing.ts";
import { statusOperations } from "./api/status.ts";
import { tokenOperations } from "./api/tokens.ts";
import { webhookOperations } from "./api/webhooks.ts";
import { writingOperations } from "./api/writing.ts";
import type { Operation } from "./operation.ts";
import type { Rejected } from "./problem.ts";
import type { OperationName } from "./routes.ts";

export type { OperationName };

/** The whole API. Validation, access, types and OpenAPI all come from this table. */
export const OPERATIONS = {
  ...adjustmentOperations,
  ...auditOperations,
  ...boardOperations,
  ...bulkOperations,
  ...groupOperations,
  ...leagueOperations,
  ...historyOperations,
  ...jobOperations,
  ...keyOperations,
  ...mergeOperations,
  ...playerDataOperations,
  ...playerOperations,
  ...readingOperations,
  ...rewardOperations,
  ...seasonOperations,
  ...seriesOperations,
  ...standingOperations,
  ...statusOperations,
  ...tokenOperations,
  ...webhookOperations,
  ...writingOperations,
} satisfies Record<OperationName, Operation>;

type AllOperations = typeof OPERATIONS;
type Part = "params" | "query" | "body";
type Parsed<O, P extends Part> = O extends Record<P, infer S> ? z.output<S> : undefined;

/** A body of one item or many. An item that was malformed keeps its place, as the answer that it will get. */
export interface Batch<T> {
  /** The body was one bare item, so the answer is one result, or a problem. */
  readonly single: boolean;
  readonly items: (T | Rejected)[];
}

/** A request once parsed: defaults filled in, ids as text, times in milliseconds, metadata as JSON text. */
export interface Input<N extends OperationName> {
  readonly params: Parsed<AllOperations[N], "params">;
  readonly query: Parsed<AllOperations[N], "query">;
  readonly body: AllOperations[N] extends { batch: { item: infer S } }
    ? Batch<z.output<S>>
    : Parsed<AllOperations[N], "body">;
  /** The `If-Match` header, on a change to a board. */
  readonly ifMatch?: string;
}

type SentPart<O, P extends Part> =
  O extends Record<P, infer S>
    ? Record<never, never> extends z.input<S>
      ? { readonly [K in P]?: z.input<S> }
      : { readonly [K in P]: z.input<S> }
    : { readonly [K in P]?: undefined };

/** A request as a client writes it. It distributes, or a union of names would cross every part with every other. */
export type Sent<N extends OperationName> = N extends OperationName
  ? SentPart<AllOperations[N], "params"> &
      SentPart<AllOperations[N], "query"> &
      SentPart<AllOperations[N], "body"> & { readonly ifMatch?: string }
  : never;

/** The answer; of a stream, one line or one event. */
export type Output<N extends OperationName> = z.output<AllOperations[N]["response"]>;

/** The operations that answer in one way. */
export type Answering<A extends Operation["answer"]> = {
  [N in OperationName]: AllOperations[N]["answer"] extends A ? N : never;
}[OperationName];

type DeepReadonly<T> = T extends object ? { readonly [K in keyof T]: DeepReadonly<T[K]> } : T;

/** An `Output` as a handler returns it, which may share read-only values with the engine. */
export type Answer<N extends OperationName> = DeepReadonly<Output<N>>;
