/**
 * An apostrophe in front of a CSV cell says "this is text, exactly". It keeps spreadsheets from running the cell as
 * a formula, and keeps the importer from trimming it or taking it for a damaged number.
 */

/** What a spreadsheet or a data frame leaves of a numeric id: `1.23457E+17`, `123.0`, `1,234`, `#N/A`. */
const DAMAGED_NUMBER =
  /^(?:\d(?:\.\d+)?[eE]\+\d+|\d+\.0|[1-9]\d{0,2}(?:[,.\s]\d{3})+|[０-９]+|#(?:N\/A|NAME\?|(?:DIV\/0|REF|VALUE|NUM)!))$/;
const FORMULA_OR_SPACE = /^[=+\-@＝＋－＠\s]|\s$/;

export function looksDamaged(text: string): boolean {
  return DAMAGED_NUMBER.test(text);
}

function needsGuard(text: string): boolean {
  const bare = text.replace(/^'+/, "");
  return FORMULA_OR_SPACE.test(bare) || looksDamaged(bare);
}

export function guard(text: string): string {
  return needsGuard(text) ? `'${text}` : text;
}

/** The text behind a guard, or `undefined` if the cell has none. */
export function unguard(cell: string): string | undefined {
  return cell[0] === "'" && needsGuard(cell) ? cell.slice(1) : undefined;
}
