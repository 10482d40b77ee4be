/** 32-bit fingerprints, by the rounds of MurmurHash3. They are to catch faults, not forgers. */
import type { Score } from "../../../rules/scores/score.ts";

const float = new Float64Array(1);
const halves = new Int32Array(float.buffer);

export function withInt(print: number, int: number): number {
  const scrambled = Math.imul(int, 0xcc9e2d51);
  const mixed = print ^ Math.imul((scrambled << 15) | (scrambled >>> 17), 0x1b873593);
  return (Math.imul((mixed << 13) | (mixed >>> 19), 5) + 0xe6546b64) | 0;
}

export function withNumber(print: number, number: number): number {
  // Adding 0 turns -0 into 0.
  float[0] = number + 0;
  return withInt(withInt(print, halves[0]), halves[1]);
}

export function withScore(start: number, score: Score): number {
  let print = start;
  for (let i = 0; i < score.length; i++) print = withNumber(print, score[i]);
  return print;
}

export function withText(start: number, text: string): number {
  const { length } = text;
  let print = withInt(start, length);
  for (let i = 1; i < length; i += 2) print = withInt(print, text.charCodeAt(i - 1) | (text.charCodeAt(i) << 16));
  return length & 1 ? withInt(print, text.charCodeAt(length - 1)) : print;
}
