/** Control characters, and the marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Text that cannot move the cursor or send an escape sequence. The escapes are JSON's, so JSON stays JSON. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
