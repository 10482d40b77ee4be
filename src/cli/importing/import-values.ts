import type { ReadOptions } from "../../files/results.ts";
import type { FileValues } from "./open-file.ts";

/** The arguments and flags of the import command. */
export interface ImportValues extends FileValues, Omit<ReadOptions, "decimalMark" | "time" | "name" | "numberPrefix"> {
  readonly board: string;
  readonly name?: string;
  readonly unnamed?: boolean;
  readonly time?: string;
  readonly undated?: boolean;
  readonly decimal?: "point" | "comma";
  readonly label?: string;
  readonly again?: boolean;
  readonly create?: boolean;
  readonly dryRun?: boolean;
  readonly ignorePlaces?: boolean;
  readonly baseline?: number | "now";
  readonly redis?: string;
  readonly key?: string;
}
