/**
 * A stand-in replaces an erased id, and sorts where that did. It is the nearest living id before it, padded with NULs
 * past the longest id, and a counter. JSON takes six bytes for a NUL, so it may be stored without its padding.
 */

const STEM_BYTES = 129;
const COUNTER_DIGITS = 10;

export function stemOf(playerId: string): string {
  return playerId + "\0".repeat(STEM_BYTES - Buffer.byteLength(playerId));
}

export function standInOf(stem: string, counter: number): string {
  return stem + `${counter}`.padStart(COUNTER_DIGITS, "0");
}

export function partsOf(standIn: string): [stem: string, counter: number] {
  return [standIn.slice(0, -COUNTER_DIGITS), Number(standIn.slice(-COUNTER_DIGITS))];
}

export function unpadded(standIn: string): string {
  let end = standIn.length - COUNTER_DIGITS;
  while (standIn.charCodeAt(end - 1) === 0) end--;
  return standIn.slice(0, end) + standIn.slice(-COUNTER_DIGITS);
}

/** Gives a stand-in that has its padding as it is. */
export function padded(stored: string): string {
  if (Buffer.byteLength(stored) >= STEM_BYTES + COUNTER_DIGITS) return stored;
  return stemOf(stored.slice(0, -COUNTER_DIGITS)) + stored.slice(-COUNTER_DIGITS);
}
