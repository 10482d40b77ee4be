import type { Standings } from "../model/standings.ts";

/** A board that answers HTTP, on either side, and what it must hold. */
export interface Board {
  /** Who serves it. */
  readonly name: string;
  readonly port: number;
  readonly pids: readonly number[];
  /** A board's name or a season's id. */
  readonly season: string;
  readonly standings: Standings;
}
