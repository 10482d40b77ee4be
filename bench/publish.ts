/** Adds new results to the kept ones, then rewrites the benchmarks page's table and chart from them. */
import { readFileSync, writeFileSync } from "node:fs";
import { chart } from "./report/chart.ts";
import { resultsText, select } from "./report/page.ts";
import { KEPT_RESULTS, merged, readRows, writeRows } from "./report/results.ts";
import { ROOT } from "./servers/rankledger.ts";

const PAGE = new URL("docs/benchmarks.md", ROOT);
const CHART = "benchmarks.svg";
const MARKED = /(?<=<!-- results -->\n).*(?=<!-- end of results -->)/s;

const page = readFileSync(PAGE, "utf8");
if (!MARKED.test(page)) throw new Error("the page has lost the comments that mark its results");
const rows = merged([KEPT_RESULTS, ...process.argv.slice(2)].flatMap(readRows));
const selection = select(rows);
const { current, earlier, missing } = selection;
const results = resultsText(selection, CHART);

writeRows(KEPT_RESULTS, rows);
writeFileSync(new URL(CHART, PAGE), chart(current.filter((row) => row.against?.isPeer)));
writeFileSync(
  PAGE,
  page.replace(MARKED, () => `\n${results}\n\n`),
);
console.log(
  `${current.length} rows from ${current[0].build}, ${earlier.length} from other builds, ${missing.length} not measured`,
);
