/** A number of seconds in nine bits, like a tiny float: exact below 32, and then rounded up by at most a sixteenth. */
export const GAP_CODES = 512;
const ENDLESS = GAP_CODES - 1;

export function encodeGap(seconds: number): number {
  if (seconds < 32) return Math.max(seconds, 0);
  if (seconds >= 2 ** 32) return ENDLESS;
  const shift = 27 - Math.clz32(seconds);
  return shift * 16 + ((seconds - 1) >>> shift) + 1;
}

export function decodeGap(code: number): number {
  if (code < 32) return code;
  return code === ENDLESS ? Number.POSITIVE_INFINITY : (16 + (code & 15)) * (1 << ((code >> 4) - 1));
}
