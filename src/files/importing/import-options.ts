import type { ReadOptions } from "../results.ts";

/** What the user may say about a file, in place of the import's guesses. */
export interface ImportOptions extends Omit<ReadOptions, "decimalMark" | "time" | "name" | "numberPrefix"> {
  readonly name?: string;
  readonly unnamed?: boolean;
  readonly time?: string;
  readonly undated?: boolean;
  readonly decimal?: "point" | "comma";
  readonly label?: string;
  readonly again?: boolean;
  readonly dryRun?: boolean;
  readonly ignorePlaces?: boolean;
  readonly baseline?: number | "now";
}

export function readOptionsOf(options: ImportOptions): ReadOptions {
  return {
    ...options,
    name: options.unnamed ? false : options.name,
    time: options.undated ? false : options.time,
    decimalMark: options.decimal && (options.decimal === "point" ? "." : ","),
  };
}
