import type { ImportOptions } from "../../files/importing/import-options.ts";
import type { FileValues } from "./open-file.ts";

/** The arguments and flags of the import command. */
export interface ImportValues extends FileValues, ImportOptions {
  readonly board: string;
  readonly create?: boolean;
  readonly redis?: string;
  readonly key?: string;
}
