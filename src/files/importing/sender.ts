import type { Result as Outcome } from "../../client/index.ts";
import type { ResultRow } from "../results.ts";
import type { Tell } from "./reporter.ts";

/** Sends results to a season, and answers in their order. */
export interface Sender {
  readonly send: (results: readonly ResultRow[]) => Promise<readonly Outcome[]>;
  readonly inFlight: (results: readonly ResultRow[]) => number;
  /** Runs once all has been sent. */
  readonly finish?: (tell: Tell) => Promise<void>;
}

/** One batch is read here while another is parsed by the server and a third is committed. */
export const BATCHES_IN_FLIGHT = 3;
