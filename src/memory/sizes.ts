/** Rounds a size up to one of `2 ** stepBits` even steps between two powers of two. Small sizes stay as they are. */
export function roundSize(size: number, stepBits: number): number {
  const step = 1 << Math.max(0, 31 - stepBits - Math.clz32(size | 1));
  return (size + step - 1) & -step;
}
