import { decoded, lineGroups } from "../../client/streams.ts";
import { type TableLayout, writeTable } from "./write-table.ts";

export const FILE_FORMATS = ["csv", "tsv", "xlsx", "jsonl"] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

/** Writes a JSON Lines answer as a table, or byte for byte, which is what a snapshot's hash covers. */
export async function* writeFile<Line>(
  jsonLines: AsyncIterable<Uint8Array>,
  format: FileFormat,
  layout: () => TableLayout<Line> | Promise<TableLayout<Line>>,
): AsyncGenerator<string | Uint8Array> {
  if (format === "jsonl") return yield* jsonLines;
  const lines = lineGroups(decoded(jsonLines));
  if (format === "xlsx") yield await (await import("./write-xlsx.ts")).writeXlsx(lines, await layout());
  else yield* writeTable(lines, await layout(), format === "tsv" ? "\t" : ",");
}
