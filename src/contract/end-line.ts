/**
 * How a JSON Lines answer proves that it is whole. A client that accepts `MARKED_LINES` is answered with that content
 * type, and `END_LINE` follows the last value. Unlike HTTP's own framing, it survives any chain of proxies.
 */
export const MARKED_LINES = "application/x-ndjson; end=line";
export const END_LINE = '{"end":true}\n';

/** Takes an `Accept` or a `Content-Type` header. */
export function namesEndLine(header: string | null | undefined): boolean {
  return /;\s*end=line\b/.test(header ?? "");
}
