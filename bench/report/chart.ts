import { isMet, type Row, ratioOf } from "./row.ts";
import { compact, ratioText } from "./wording.ts";

const [WIDTH, LABELS, BARS, TOP, ROW] = [820, 320, 440, 64, 26];
const [INK, MET, MISSED, UNTARGETED] = ["#1f2328", "#1a7f37", "#bc4c00", "#8c959f"];

/** A bar for each comparison with a peer. */
export function chart(rows: readonly Row[]): string {
  const reach = Math.max(1, ...rows.flatMap((row) => [ratioOf(row) ?? 0, targetOf(row) ?? 0]));
  const x = (ratio: number): number => Math.round(LABELS + (BARS * ratio) / reach);
  const bottom = TOP + ROW * rows.length;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 32}" font-family="sans-serif" font-size="13" fill="${INK}">
<title>How many times better rankledger does than its peer</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">Times better than the peer, with the number of players</text>
<text x="16" y="46">A black mark is the target. An orange bar misses it.</text>
${rows.map((row, i) => bar(row, TOP + ROW * i, x)).join("\n")}
<path d="M${x(1)} ${TOP - 4}V${bottom}" stroke="${INK}" stroke-dasharray="3"/>
<text x="${x(1)}" y="${bottom + 16}" text-anchor="middle">the peer</text>
</svg>
`;
}

function bar(row: Row, y: number, x: (ratio: number) => number): string {
  const met = isMet(row);
  const colour = met === undefined ? UNTARGETED : met ? MET : MISSED;
  const target = targetOf(row);
  return [
    `<text x="${LABELS - 8}" y="${y + 14}" text-anchor="end">${escaped(row.name)}, ${compact(row.players)}</text>`,
    `<rect x="${LABELS}" y="${y}" width="${x(ratioOf(row) ?? 0) - LABELS}" height="18" fill="${colour}"/>`,
    target === undefined ? "" : `<path d="M${x(target)} ${y - 2}v22" stroke="${INK}" stroke-width="3"/>`,
    `<text x="${WIDTH - 12}" y="${y + 14}" text-anchor="end">${ratioText(ratioOf(row))}</text>`,
  ].join("");
}

function targetOf({ target }: Row): number | undefined {
  return target?.of === "ratio" ? target.bound : undefined;
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
