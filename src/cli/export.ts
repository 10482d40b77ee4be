import { FILE_FORMATS, type FileFormat, writeFile } from "../files/formats/write-file.ts";
import type { TableLayout } from "../files/formats/write-table.ts";
import type { Run } from "./command.ts";
import { choice, text } from "./fields.ts";
import { writeOutput } from "./terminal/output.ts";

export interface ExportValues {
  readonly season: string;
  readonly segment?: string;
  readonly output?: string;
  readonly format?: FileFormat;
}

export const OUTPUT = {
  output: { ...text("file", "write here instead of standard output"), flag: "-o, --output" },
  format: choice([...FILE_FORMATS], "by default, what the file's name says, or csv"),
};

/** Writes a JSON Lines answer in the format that the user asked for. */
export async function exportLines<Line>(
  run: Run<ExportValues>,
  jsonLines: AsyncIterable<Uint8Array>,
  layout: () => Promise<TableLayout<Line>>,
): Promise<void> {
  const { output, format = run.isJson ? "jsonl" : formatOf(output ?? "") } = run.values;
  return writeOutput(writeFile(jsonLines, format, layout), output);
}

function formatOf(path: string): FileFormat {
  if (/\.(?:json|xls)$/i.test(path)) throw new Error("exports are written as .csv, .tsv, .xlsx or .jsonl");
  if (/\.xlsx$/i.test(path)) return "xlsx";
  if (/\.(?:jsonl|ndjson)$/i.test(path)) return "jsonl";
  return /\.tsv$/i.test(path) ? "tsv" : "csv";
}
