/** Finds a run of 16 digits. The repeats are spelt out, since V8 then skips ahead, where `{15}` tries every digit. */
const MANY_DIGITS = new RegExp(`\\d${"[\\d.]".repeat(15)}`);
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** A float keeps any 15 digits. Past that it may print the same and still stand for two values. */
export const FLOAT_DIGITS = 15;

function isExact(token: string): boolean {
  if (token.length <= FLOAT_DIGITS || token[0] === '"') return true;
  return String(Number(token)) === token && Math.abs(Number(token)) <= Number.MAX_SAFE_INTEGER;
}

/** `JSON.parse`, except that a number which a float would change, such as a 64-bit id, comes back as its text. */
export function parseExactJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!MANY_DIGITS.test(text)) return value;
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (isExact(token) ? token : `"${token}"`)));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
