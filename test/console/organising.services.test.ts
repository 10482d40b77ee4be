// A person with no terminal gets from a spreadsheet to paid prizes, on two nodes behind nginx.

import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { read, utils, write } from "@e965/xlsx";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { card, confirm, eventually, expectAccessible, openSignedIn, press, table, tabTo } from "../support/browser.ts";
import { insist, useTwoNodes } from "../support/cluster.ts";
import { startNginx } from "../support/nginx.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, BIN, event, scratch, type TestServer } from "../support/server.ts";

const { nodes } = useTwoNodes("--allow-private-webhooks");
let site: TestServer;
beforeAll(async () => {
  // The admin API goes to one node and the rest to the other, so every step crosses between them.
  const proxy = await startNginx(nodes[0].url, `location /admin/ { proxy_pass ${nodes[1].url}; }`);
  site = { ...nodes[0], url: proxy.url };
});

const LONG = "Maximiliana-Wolfeschlegelsteinhausenbergerdorff_the_Third";
const standings = async (season) =>
  (await nodes[1].entries(season)).map((entry) => `${entry.player_id} ${entry.score}`);

async function download(page: Page, button: string) {
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return readFileSync(await saved.path());
}

async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.locator(".drop-zone").dispatchEvent("drop", { dataTransfer });
}

test("a workbook becomes a board, which is closed, is approved, pays, and is corrected", async () => {
  const rows = [
    ["Player id", "Name", "Score", "Bonus"],
    ["=1+1", "محمد عبد الرحمن الهاشمي", 1, 900],
    [LONG, "Дарья 山田", 2, 800],
    ["ana", LONG, 3, 700],
  ];
  const buffer = write(utils.book_new(utils.aoa_to_sheet(rows)), { type: "buffer", bookType: "xlsx" });
  const page = await openSignedIn(site, "import", ADMIN_KEY, { failures: /404/ });
  const loaded = () =>
    page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .map(({ name }) => name)
        .join(),
    );
  // Listening starts well before the key is pressed, since it takes a moment to reach the browser.
  const chooser = page.waitForEvent("filechooser");
  await tabTo(page.getByLabel("Drop a spreadsheet"));
  expect(await loaded()).not.toMatch(/read-file|xlsx/);
  await page.keyboard.press("Space");
  await (await chooser).setFiles({ name: "cup.xlsx", mimeType: "application/octet-stream", buffer });
  const first = async () => (await table(card(page, "First places")))[0];
  await eventually(first).toEqual(["1", "ana", LONG, "3"]);
  expect(await loaded()).toMatch(/read-file/);
  await page.getByRole("combobox", { name: "Score", exact: true }).selectOption({ label: "Bonus" });
  await page.getByRole("combobox", { name: "Order", exact: false }).first().selectOption("desc");
  await eventually(first).toEqual(["1", "=1+1", rows[1][1], "900"]);
  await expectAccessible(page, "import");
  await tabTo(page.getByRole("button", { name: "Import 3 results" }));
  await page.keyboard.press("Enter");
  await page.getByText("3 rows: 3 changed a standing.").waitFor();
  await eventually(() => standings("cup")).toEqual(["=1+1 900", `${LONG} 800`, "ana 700"]);

  await page.getByRole("link", { name: "See the standings" }).click();
  expect(`${await download(page, "Download standings as CSV")}`).toContain("\n1,'=1+1,900,");
  const sheet = read(await download(page, "Download standings as Excel")).Sheets.Sheet1;
  expect([sheet.B2.t, sheet.B2.v, sheet.B2.f, sheet.C2.v]).toEqual(["s", "=1+1", undefined, 900]);

  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByLabel("Prizes by place").fill("1000, 500");
  await page.getByLabel("Grace").fill("0");
  await page.getByLabel("Hold for review above").fill("5000");
  await press(page, "Save");
  await page.getByText("Saved.").waitFor();
  await nodes[0].apply("cup", [event("doubtful", 9999)]);

  await page.getByRole("link", { name: "Seasons" }).click();
  await press(page, "Close season");
  await confirm(page, "Close season", { Type: "cup.1" });
  await press(page, "Approve");
  await page.getByRole("dialog").getByText("Prizes: 1,000 · 500 (1,500 in all)").waitFor();
  await page.getByRole("dialog").getByRole("link", { name: "1 late or held result" }).waitFor();
  await expectAccessible(page, "approve");
  await confirm(page, "Approve", { Type: "cup.1" });
  await page.getByText("Ready to pay from revision 1.").waitFor();
  await insist(nodes[0], "POST", `/internal/v1/seasons/cup.1/rewards/${LONG}:claim`, { claim_id: "order-1" });
  expect(`${await download(page, "Download rewards as CSV")}`).toBe(
    `rank,player_id,score,bracket,amount\n1,'=1+1,900,,1000\n2,${LONG},800,,500\n`,
  );

  await page.goto(`/#/players?player=${encodeURIComponent("=1+1")}`);
  await press(page, "Claim for them");
  await confirm(page, "Claim", { "Your reference": "transfer-7" });
  await press(page, "Ban");
  await confirm(page, "Ban", { Reason: "aimbot" });
  await card(page, "Ranks").getByText("banned").first().waitFor();
  await page.goto("/#/seasons/cup.1");
  await page.getByText("A correction has overtaken revision 1").waitFor();
  await press(page, "New revision");
  await confirm(page, "Make revision");
  await press(page, "Approve");
  await confirm(page, "Approve", { Type: "cup.1" });
  const differing = async () =>
    (await table(card(page, "Claims that now differ"))).map((row) => [row[2], row.at(-1)]).sort();
  await eventually(differing).toEqual([
    ["order-1", "500 → 1,000"],
    ["transfer-7", "1,000 → 0"],
  ]);
  expect(`${await download(page, "Download differing claims as CSV")}`).toMatch(
    /^'=1\+1,transfer-7,[^,]+,1,1,,1000,2,,,0$/m,
  );
  await expectAccessible(page, "season");
  await page.getByRole("link", { name: "Revision 1" }).click();
  await eventually(async () => (await table(card(page, "Rewards"))).map(([player]) => player)).toEqual(["=1+1", LONG]);
});

test("a scheduled season rolls over by itself, and its webhook pays", async () => {
  const receiver = await startReceiver();
  const hook = { url: receiver.url, events: ["season.final"], boards: ["fair"] };
  const { secret } = await nodes[0].ok("POST", "/admin/v1/webhooks", hook);
  const page = await openSignedIn(site, "new-board", ADMIN_KEY, { timezoneId: "Asia/Tokyo" });
  await page.getByLabel("Name of the board").fill("fair");
  await page.getByLabel("Prizes by place").fill("70");
  await page.getByLabel("Grace").fill("2");
  await page.getByLabel("Approve each season").check();
  await page.getByRole("combobox", { name: "A new season starts" }).selectOption("windows");
  for (const label of ["heat", "final"]) {
    await press(page, "Add a season");
    await page.keyboard.type(label);
  }
  const time = (label, row) => page.getByRole("group", { name: `season ${row}` }).getByLabel(label);
  await time("Starts", 1).fill("2020-01-01T00:00");
  await time("Ends", 2).fill("2099-01-01T00:00");
  const result = event("ana", 5);
  const inTokyo = new Date(Date.now() + 9 * 3_600_000 + 5000).toISOString().replace(/(:00)?\.\d+Z/, "");
  await time("Ends", 1).fill(inTokyo);
  await time("Starts", 2).fill(inTokyo);
  await Promise.all([
    page.waitForResponse((response) => response.request().method() === "PUT"),
    press(page, "Create board"),
  ]);
  await nodes[1].apply("fair", [result]);

  await page.goto("/#/seasons/fair.heat");
  await eventually(async () => receiver.verified(secret).map(({ data }) => data.season_id)).toEqual(["fair.heat"]);
  await insist(nodes[1], "POST", "/internal/v1/seasons/fair.heat/rewards/ana:claim", { claim_id: "order-70" });
  await page.reload();
  await page.getByText("Ready to pay from revision 1.").waitFor();
  await eventually(() => table(card(page, "Claims"))).toEqual([expect.arrayContaining(["ana", "order-70", "70"])]);
  await eventually(() => page.locator(".timeline .tag").allTextContents()).toEqual(["OPEN", "FINAL"]);
});

test("a file counts once, whether the console or the command line imported it first", async () => {
  await nodes[0].board("sums", { operator: "sum" });
  const text = "player,points,,note\nana,5,,\nana,5,,\nbo,x,,\nbo,7,,\n";
  const page = await openSignedIn(site, "import/sums", ADMIN_KEY, { failures: /DISCONNECTED/ });
  await drop(page, "odd.csv", "left,right\na,b\n");
  await page
    .getByRole("alert")
    .getByText(/name it with “(Player|Score)”/)
    .waitFor();
  await drop(page, "cut.csv", "player,points\ncy,1\n");
  await page.getByRole("button", { name: "Import 1 result" }).waitFor();
  await page.context().setOffline(true);
  await press(page, "Import 1 result");
  await page.getByRole("alert").getByText("The server does not answer").waitFor();
  await page.context().setOffline(false);
  for (const outcome of ["3 changed a standing", "3 imported before"]) {
    await drop(page, "week 1.csv", text);
    await page.getByText("1 row cannot be read").waitFor();
    await press(page, "Import 3 results");
    await page.getByText(outcome).waitFor();
  }
  const path = join(scratch(), "week 1.csv");
  writeFileSync(path, text);
  const env = { ...process.env, RANKLEDGER_URL: site.url, RANKLEDGER_KEY: ADMIN_KEY };
  // The bad row makes the command fail, after it has imported the rest.
  const ended = await promisify(execFile)(process.execPath, [BIN, "import", "sums", path], { env }).catch(
    (failed) => failed,
  );
  expect(ended.stdout).toContain("3 duplicate");
  await eventually(() => standings("sums")).toEqual(["ana 10", "bo 7"]);
});

test("a player is found by name, merged after a dry run, exported and erased", async () => {
  await nodes[0].board("laps", { order: "asc", decimals: 3, display: "time" });
  await nodes[0].apply("laps", [event("guest-1", 81.07), event("mika", 90)]);
  await nodes[0].ok("PUT", "/internal/v1/players/guest-1/profile", { display_name: `Ζωή ${LONG}` });
  const page = await openSignedIn(site, "players", ADMIN_KEY, { failures: /404/ });
  await tabTo(page.getByRole("searchbox"));
  await page.keyboard.type("ζωή\n");
  await page.getByRole("link", { name: "guest-1" }).waitFor();
  await expectAccessible(page, "players");
  await page.getByRole("link", { name: "guest-1" }).press("Enter");
  await eventually(() => table(card(page, "Ranks"))).toEqual([["laps.1", "OPEN", "1 of 2", "1:21.070", "–"]]);
  await page.getByLabel("Into the id").fill("mika");
  await page.keyboard.press("Enter");
  await eventually(() => table(card(page, "Merge"))).toEqual([
    ["laps.1", "Rank 1 with 1:21.070", "Rank 2 with 1:30.000", "Rank 1 with 1:21.070"],
  ]);
  await expectAccessible(page, "player");
  expect(await standings("laps")).toHaveLength(2);
  await press(page, "Merge");
  await confirm(page, "Merge", { Reason: "signed in", Type: "guest-1" });
  await eventually(() => standings("laps")).toEqual(["mika 81.07"]);
  await page.locator(".player-id").getByText("mika").waitFor();
  expect(`${await download(page, "Export")}`).toContain('"kind":"event"');
  await press(page, "Erase");
  await confirm(page, "Erase", { Type: "mika" });
  await page.getByText("No season knows the id “mika”").waitFor();
  await eventually(() => standings("laps")).toEqual([]);
});
