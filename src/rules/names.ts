/** How display names are compared in a search. */

const NOT_ASCII = /[\u0080-\uffff]/;
/** What is left of a Turkish İ after it has been through lower case. */
const DOTTED_I = "I\u0307";

/** The same for any letter case or width of a name. Lower case comes first, so that ẞ, ß and ss all become SS. */
export function foldCase(name: string): string {
  if (!NOT_ASCII.test(name)) return name.toUpperCase().trimStart();
  return name.normalize("NFKC").toLowerCase().toUpperCase().replaceAll(DOTTED_I, "I").trimStart();
}

/** A character for each byte of the text's UTF-8. */
export function byteText(text: string): string {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}
