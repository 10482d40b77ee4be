import type { Rankings } from "../../index/query/rankings.ts";
import type { Seating } from "../../rules/leagues/seats.ts";
import type { Column, Rules } from "../../rules/settings.ts";
import type { Pacer } from "../pacer.ts";

/**
 * A version that stays readable on the engine's thread until it is released, in memory or in a table. Take a view anew
 * after each await, and run what reads it through `fetching`.
 */
export interface Held extends Rankings {
  readonly season: {
    readonly rules: Rules;
    readonly columns: readonly Column[];
    readonly seating: Seating;
    readonly pacer: Pacer;
  };
  release(): void;
}
