/** How long a browser with an empty cache takes to show a board's standings. It needs `chromium` on PATH. */
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { KEY } from "../load/http.ts";
import { percentiles } from "../load/latencies.ts";
import { atMost } from "../report/row.ts";
import type { Rankledger } from "../servers/rankledger.ts";
import type { Context, Findings } from "./scenario.ts";

const VISITS = 5;
/** Runs in the page, whose clock starts with the navigation. `shown` is the time of the first frame with a row. */
const STOPWATCH = `window.shown = new Promise(function look(resolve) {
  requestAnimationFrame(() => (document.querySelector(".ranking li") ? resolve(performance.now()) : look(resolve)));
})`;

export async function* firstVisit({ stage }: Context): Findings {
  const { server, board } = await stage();
  yield* visits(server, board.season);
}

/** A visitor with a key makes every request that one without does, and asks for the key's boards and a histogram too. */
export async function* visits({ port }: Rankledger, board: string): Findings {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking"] });
  const shownMs: number[] = [];
  const slowestMs: number[] = [];
  try {
    for (let visit = 0; visit < VISITS; visit++) {
      const page = await browser.newPage();
      await page.addInitScript(`sessionStorage.setItem("rankledger-key", "${KEY}")`);
      await page.addInitScript(STOPWATCH);
      await page.goto(`http://127.0.0.1:${port}/#/standings/${board}`, { waitUntil: "commit" });
      await page.locator(".ranking").waitFor();
      await page.locator(".chart").waitFor();
      const waits: number[] = await page.evaluate(`performance.getEntriesByType("resource")
        .filter(({ name }) => name.includes("/v1/"))
        .map((entry) => entry.responseStart - entry.requestStart)`);
      shownMs.push(await page.evaluate("shown"));
      slowestMs.push(Math.max(...waits));
      await page.close();
    }
  } finally {
    await browser.close();
  }
  const note = `the median of ${VISITS}`;
  yield {
    name: "a first visit, until standings show",
    note,
    unit: "ms",
    value: percentiles(shownMs).p50,
    target: atMost(1000),
  };
  yield { name: "its slowest API request", note, unit: "ms", value: percentiles(slowestMs).p50 };
}
