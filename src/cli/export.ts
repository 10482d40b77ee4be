import { decoded, lineGroups } from "../client/streams.ts";
import { type TableLayout, writeTable } from "../files/formats/write-table.ts";
import type { Run } from "./command.ts";
import { choice, text } from "./fields.ts";
import { writeOutput } from "./terminal/output.ts";

export interface ExportValues {
  readonly season: string;
  readonly segment?: string;
  readonly output?: string;
  readonly format?: "csv" | "tsv" | "jsonl";
}

export const OUTPUT = {
  output: { ...text("file", "write here instead of standard output"), flag: "-o, --output" },
  format: choice(["csv", "tsv", "jsonl"], "by default, what the file's name says, or csv"),
};

/** Writes a JSON Lines answer as a table, or byte for byte, which is what a snapshot's hash covers. */
export async function exportLines<Line>(
  run: Run<ExportValues>,
  jsonLines: AsyncIterable<Uint8Array>,
  layout: () => Promise<TableLayout<Line>>,
): Promise<void> {
  const { output, format = run.isJson ? "jsonl" : formatOf(output ?? "") } = run.values;
  if (format === "jsonl") return writeOutput(jsonLines, output);
  return writeOutput(writeTable(lineGroups(decoded(jsonLines)), await layout(), format === "tsv" ? "\t" : ","), output);
}

function formatOf(path: string): ExportValues["format"] {
  if (/\.(?:json|xlsx?)$/i.test(path)) throw new Error("exports are written as .csv, .tsv or .jsonl");
  if (/\.(?:jsonl|ndjson)$/i.test(path)) return "jsonl";
  return /\.tsv$/i.test(path) ? "tsv" : "csv";
}
