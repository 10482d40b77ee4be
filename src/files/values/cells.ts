import { isRecord, parseExactJson } from "../formats/exact-json.ts";
import { looksDamaged, unguard } from "../formats/guard.ts";
import { BadValue, type Block, BrokenCell, type Cell, isBlank, quoted } from "../formats/table.ts";

/** Reads a short text. JSON says exactly what a string is; the cells of a table need tidying. */
export function readText(cell: Cell, what: string, format: Block["format"]): string | undefined {
  if (typeof cell === "string") return (format === "json" ? cell : (unguard(cell) ?? cell.trim())) || undefined;
  if (isBlank(cell)) return undefined;
  if (cell instanceof BrokenCell) throw cell.fault(what);
  if (typeof cell !== "number") throw new BadValue(`${what} ${quoted(cell)} is not text`);
  // A spreadsheet keeps 15 digits of a number and turns the rest to zeros.
  if (Math.abs(cell) < (format === "json" ? 2 ** 53 : 1e15)) return String(cell);
  throw new BadValue(`${what} ${cell} is a number too long to have kept its digits; store it as text`);
}

/** As `readText`, for the ids that decide who scored and whether it has been counted. */
export function readId(cell: Cell, what: string, format: Block["format"]): string | undefined {
  const text = typeof cell === "string" && format !== "json" ? cell.trim() : "";
  if (!looksDamaged(text)) return readText(cell, what, format);
  throw new BadValue(
    `${what} ${quoted(text)} looks like a number that a spreadsheet has changed; if it is right, write it as '${text}`,
  );
}

/** A cell that holds JSON, as a value or as text. Text that is not JSON stays text. */
export function readJson(cell: Cell, format: Block["format"]): unknown {
  if (cell instanceof BrokenCell) throw cell.fault("cell");
  if (typeof cell !== "string" || format === "json") return cell ?? undefined;
  const text = unguard(cell) ?? cell.trim();
  try {
    return text === "" ? undefined : parseExactJson(text);
  } catch {
    if (/^[{[]/.test(text)) throw new BadValue(`${quoted(text)} is not valid JSON`);
    return text;
  }
}

export function readObject(cell: Cell, what: string, format: Block["format"]): Record<string, unknown> {
  const value = readJson(cell, format) ?? {};
  if (isRecord(value)) return value;
  throw new BadValue(`${what} ${quoted(cell)} is not a JSON object`);
}
