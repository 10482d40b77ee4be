/** Puts results into the benchmarks page, and draws its chart. */
import { readFileSync, writeFileSync } from "node:fs";
import { chart } from "./report/chart.ts";
import { merged, readRows } from "./report/results.ts";
import { bySetting, tables } from "./report/table.ts";
import { ROOT } from "./servers/rankledger.ts";

const PAGE = new URL("docs/benchmarks.md", ROOT);
const CHART = "benchmarks.svg";
const MARKED = /(?<=<!-- results -->\n).*(?=<!-- end of results -->)/s;

const rows = merged(process.argv.slice(2).flatMap(readRows));
if (rows.length === 0) throw new Error("name one or more files that `npm run bench -- --out FILE` wrote");
const page = readFileSync(PAGE, "utf8");
if (!MARKED.test(page)) throw new Error("the page has lost the comments that mark its results");

// The fullest comparison, and of those the largest board.
const comparisons = bySetting(rows.filter((row) => row.against?.isPeer));
const charted = comparisons.sort((a, b) => b.length - a.length).at(0);
if (charted) writeFileSync(new URL(CHART, PAGE), chart(charted));
const picture = charted ? `![Ratios to the peers](${CHART})\n\n` : "";
writeFileSync(
  PAGE,
  page.replace(MARKED, () => `\n${picture}${tables(rows)}\n\n`),
);
