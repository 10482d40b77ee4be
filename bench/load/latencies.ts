export interface Percentiles {
  readonly p50: number;
  readonly p99: number;
  readonly p999: number;
}

/** Percentiles by nearest rank. */
export function percentiles(milliseconds: readonly number[]): Percentiles {
  if (milliseconds.length === 0) throw new Error("nothing was timed");
  const sorted = Float64Array.from(milliseconds).sort();
  const at = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1];
  return { p50: at(0.5), p99: at(0.99), p999: at(0.999) };
}
