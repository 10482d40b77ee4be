// The slow, obvious way to rank, and what seeded tests need around it.

export const TINY_LIMITS = { baseKeys: 8, logKeys: 5, pageRanges: 4, directorySlots: 16 };

/** A seeded source of whole numbers below a bound. */
export function random(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (bound: number) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return Math.floor((((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32) * bound);
  };
}

export const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

export function byScore(columns, a, b) {
  const differs = columns.findIndex((_, i) => a[i] !== b[i]);
  return differs < 0 ? 0 : Math.sign(a[differs] - b[differs]) * (columns[differs].order === "asc" ? 1 : -1);
}

/** Rows of { id, score, reachedAt }, sorted and each given its rank. */
export function naiveRanking({ columns, ties }, rows) {
  const byTime = (a, b) => (ties === "earliest" ? a.reachedAt - b.reachedAt : 0);
  const sorted = rows.toSorted((a, b) => byScore(columns, a.score, b.score) || byTime(a, b) || byBytes(a.id, b.id));
  const scores = sorted.map((row) => `${row.score}`);
  const ladder = ties === "dense" ? [...new Set(scores)] : scores;
  return sorted.map((row, i) => ({ ...row, rank: 1 + (ties === "earliest" ? i : ladder.indexOf(scores[i])) }));
}
