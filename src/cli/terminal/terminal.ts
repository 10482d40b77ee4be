export { counted } from "../../files/counted.ts";

export const ERASE_LINE = "\r\x1b[K";

/** Control characters, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Escapes whatever could move the cursor or start an escape sequence. The escapes are JSON's, so JSON stays JSON. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Writes text that has already been made printable. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Writes a message to stderr, over any progress bar. */
export function tell(message: string): void {
  process.stderr.write(`${process.stderr.isTTY ? ERASE_LINE : ""}${printable(message)}\n`);
}

/** A signal that aborts at the first Ctrl-C or SIGTERM. A second one ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
  return controller.signal;
}
