/** A cut through several rankings that are read as one: for each of them, how many of its members come before some spot. */
export type Cut = readonly number[];

export function sum(counts: readonly number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

/**
 * Narrows two bounds on the cut at a position, until they are at most twice `slack` members apart. `cutBefore` gives the
 * cut just before one member. Each round takes that member where the position would fall if the rankings were alike,
 * and every fourth in the middle, in case they are not.
 */
export function narrowCut(
  [low, high]: readonly [Cut, Cut],
  position: number,
  slack: number,
  cutBefore: (part: number, index: number) => Cut,
): [low: Cut, high: Cut] {
  for (let round = 0; ; round++) {
    const [below, above] = [position - sum(low), sum(high) - position];
    if (below === 0) return [low, low];
    if (above === 0) return [high, high];
    if (below + above <= slack * 2) return [low, high];
    const widths = high.map((end, i) => end - low[i]);
    const widest = widths.indexOf(Math.max(...widths));
    const aim = below > above ? below - Math.min(slack, below) / 2 : below + Math.min(slack, above) / 2;
    const share = round % 4 === 3 ? 0.5 : aim / (below + above);
    const index = low[widest] + Math.min(widths[widest] - 1, Math.floor(widths[widest] * share));
    const cut = cutBefore(widest, index);
    if (sum(cut) >= position) high = high.map((end, i) => Math.min(end, cut[i]));
    else low = low.map((start, i) => (i === widest ? index + 1 : Math.max(start, cut[i])));
  }
}
