/** A permutation of the 32-bit numbers that looks random: Chris Wellons's lowbias32. */
export function scramble(value: number): number {
  let x = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

export function unscramble(value: number): number {
  let x = Math.imul(value ^ (value >>> 16), 0x43021123);
  x = Math.imul(x ^ (x >>> 15) ^ (x >>> 30), 0x1d69e2a5);
  return (x ^ (x >>> 16)) >>> 0;
}

/** A number from 0 up to 1 that depends only on the arguments. */
export function uniform(value: number, salt: number): number {
  return scramble(scramble(value) + salt) / 2 ** 32;
}
