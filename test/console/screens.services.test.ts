// Boards that are not plain, on every screen. Run with SCREENSHOTS set to a folder to look at them.
import { beforeAll, expect, test } from "vitest";
import { card, eventually, expectAccessible, openPage, press, ranking, table, tabTo } from "../support/browser.ts";
import { event, startServer, type TestServer, until } from "../support/server.ts";

const PHONE = { viewport: { width: 360, height: 740 } };
const ARABIC = "عبد الرحمن بن محمد بن خلدون الحضرمي الإشبيلي التونسي";
const NAMES = [
  ARABIC,
  "Maximiliane Wolfeschlegelsteinhausenbergerdorff",
  "東京ドリフトの伝説的な走り屋",
  "Ana",
  "שרה כהן",
];

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
  await profiles(NAMES.map((display_name, i) => ({ player_id: `p${i}`, display_name })));
});

const profiles = (profiles) => server.ok("POST", "/internal/v1/profiles", { profiles });

async function board(name, settings, count, scoreOf, more = (_) => ({})) {
  await server.board(name, { public: true, ...settings });
  await server.apply(
    name,
    Array.from({ length: count }, (_, i) => event(`p${i}`, scoreOf(i), more(i))),
  );
}

async function find(page, text, label = "Find a player") {
  await page.getByRole("searchbox", { name: label }).fill(text);
  await page.keyboard.press("Enter");
}

test("three columns leave names their room, are named, and cut a right-to-left name at its end", async () => {
  const columns = [{ name: "damage" }, { name: "kills" }, { name: "time", order: "asc", decimals: 3 }];
  await board(
    "raid",
    { columns, segments: ["region"] },
    40,
    (i) => [1250000 - i * 9001, 120, 1281.072],
    () => ({ segments: { region: "EU" } }),
  );
  const page = await openPage(server, "/", { failures: /401/ });
  for (const [name, path, width, height] of [
    ["columns", "/#/standings/raid", 360, 740],
    ["columns-embed", "/embed/raid", 300, 540],
    ["columns-wall", "/#/wall/raid", 1920, 1080],
  ] as const) {
    await page.setViewportSize({ width, height });
    await page.goto(path);
    await eventually(async () => (await ranking(page.locator("main")))[0]).toBe(`1 ${ARABIC} 1,250,000 120 1,281.072`);
    expect(await page.locator(".titles small").allTextContents()).toEqual(["damage", "kills", "time"]);
    const row = await page
      .locator(".ranking li")
      .first()
      .evaluate((row) => {
        const name = row.querySelector(".name") as HTMLElement;
        const { direction, fontSize } = getComputedStyle(name);
        return {
          direction,
          ems: name.clientWidth / Number.parseFloat(fontSize),
          spills: row.scrollWidth > row.clientWidth,
        };
      });
    expect(row).toMatchObject({ direction: "rtl", spills: false });
    expect(row.ems).toBeGreaterThan(10.5);
    await expectAccessible(page, name);
  }
});

test("a time reads the same in its row and its panel, with its gap, and no digit is lost", async () => {
  await board("laps", { order: "asc", decimals: 3, display: "time" }, 20, (i) => [81.07, 81.552, 143.37][i] ?? 150 + i);
  const page = await openPage(server, "/#/standings/laps?player=p1");
  await eventually(() => card(page, "Player").locator("dd").allTextContents()).toEqual([
    "2",
    "20",
    "1:21.552",
    "+0.482",
  ]);
  expect((await card(page, "Ranking").locator(".gap").allTextContents()).slice(0, 3)).toEqual([
    "",
    "+0.482",
    "+1:02.300",
  ]);
  await expectAccessible(page, "laps");
  await page.goto("/#/standings/laps?player=p0&place=16");
  await eventually(() => card(page, "Player").locator("dd").allTextContents()).toEqual(["1", "20", "1:21.070"]);
  await eventually(() => card(page, "Ranking").locator(".gap").first().textContent()).toBe("+1:23.930");

  await server.ok("PUT", "/admin/v1/boards/laps?from=next", { public: true, decimals: 9 });
  await server.ok("POST", "/admin/v1/seasons/laps.1/close", {});
  await server.apply("laps", [event("big", "9007199.254740991")]);
  await page.goto("/embed/laps");
  await eventually(() => ranking(page.locator("main"))).toEqual(["1 big 9,007,199.254740991"]);
  for (const path of ["/embed/laps.1", "/#/standings/laps.1"]) {
    await page.goto(path);
    await eventually(async () => (await ranking(page.locator("main")))[0]).toBe(`1 ${ARABIC} 1:21.070`);
  }
});

test("a search by keyboard turns the list to a player among ties, and never finds a private one", async () => {
  await board(
    "ties",
    { segments: ["region"] },
    3000,
    () => 1,
    (i) => ({ segments: { region: i % 2 ? "EU" : "NA" } }),
  );
  await profiles([
    { player_id: "p20", display_name: "Banana King" },
    { player_id: "p2500", display_name: "Anatol" },
    { player_id: "p2600", display_name: "Anais", private: true },
  ]);
  const page = await openPage(server, "/#/standings/ties?segment=region:EU", { failures: /40[04]/, ...PHONE });
  const current = () => card(page, "Ranking").locator("li[aria-current] .name").allTextContents();
  await find(page, "anatol ");
  await eventually(current).toEqual(["Anatol"]);
  await page.getByText("Anatol is not in region:EU").waitFor();
  const position = (await server.entries("ties")).findIndex(({ player_id }) => player_id === "p2500");
  const place = position - (position % 15) + 1;
  expect(new URL(page.url()).hash).toBe(`#/standings/ties?player=p2500&place=${place}`);
  await press(page, "Next");
  await page.getByText(`${(place + 15).toLocaleString("en-US")}–`).waitFor();

  await find(page, "ana");
  await eventually(() => page.locator(".matches bdi").allTextContents()).toEqual(["Ana", "Anatol"]);
  await expectAccessible(page, "search");
  await tabTo(page.getByRole("button", { name: "Ana p3" }));
  await page.keyboard.press("Enter");
  await eventually(current).toEqual(["Ana"]);
  for (const hidden of ["Anais", "p2600", "x".repeat(300)]) {
    await find(page, hidden);
    await page.getByText("No ranked player has this id").waitFor();
  }
  await find(page, "p2999 ");
  await eventually(current).toEqual(["p2999"]);

  await page.goto("/#/standings/ties?segment=regoin:EU");
  await card(page, "Ranking").getByRole("alert").waitFor();
  await expectAccessible(page, "mistyped");
  await page.getByRole("link", { name: "All", exact: true }).click();
  await page.getByText("1–15 of 3,000").waitFor();
});

test("teams and a cohort are live on the wall and in an embed", async () => {
  const league = { divisions: ["bronze", "silver"], size: 30, promote: 7, demote: 5 };
  const clanOf = (i) => ({ segments: { clan: NAMES[i] ?? `Clan ${i}` } });
  await board("war", { segments: ["clan"], teams: { segment: "clan" }, league }, 30, (i) => 900 - i, clanOf);
  const page = await openPage(server, "/#/teams/war");
  const first = async () => (await ranking(page.locator("main")))[0];
  await find(page, "clan 29", "Find a team");
  await eventually(() => card(page, "Teams").locator("li[aria-current] .rank").allTextContents()).toEqual(["30"]);
  await expectAccessible(page, "teams");
  await page.getByRole("link", { name: "Wall" }).click();
  await page.getByText("war.1 · 30 teams").waitFor();
  await server.apply("war", [event("p29", 1000)]);
  await eventually(first).toBe("1 Clan 29 1,000");
  await page.goto("/embed/war?show=teams&limit=2");
  await eventually(() => ranking(page.locator("main"))).toEqual(["1 Clan 29 1,000", `2 ${ARABIC} 900`]);

  const promoted = () => page.locator('li[data-zone="promote"]').count();
  for (const [name, path] of Object.entries({ league: "/#/league/war", "league-wall": "/#/wall/war?show=league" })) {
    await page.goto(path);
    await eventually(promoted).toBe(7);
    await expectAccessible(page, name);
  }
  await page.goto("/embed/war?show=league");
  await eventually(promoted).toBe(7);
  await server.apply("war", [event("p28", 1001)]);
  await eventually(first).toBe("1 p28 1,001");
  await server.ok("POST", "/admin/v1/seasons/war.1/close", { grace_seconds: 0 });
  await page.getByText("Nobody is seated here yet.").waitFor();
});

test("a series shows a visitor each source's points, as they come", async () => {
  await server.board("title", {
    public: true,
    operator: "sum",
    series: { sources: ["gp-*"], points: [25, 18, 15, 12, 10] },
  });
  async function race(name, count, scoreOf) {
    await board(`gp-${name}`, { grace_seconds: 0, auto_approve: true }, count, scoreOf);
    await server.ok("POST", `/admin/v1/seasons/gp-${name}.1/close`, {});
  }
  await race("monaco", 5, (i) => 9 - i);
  await until("the first round", async () => (await server.entries("title")).length === 5);
  const page = await openPage(server, "/#/wall/title?show=series");
  const rounds = (row) => page.locator(".ranking li").nth(row).locator(".round, .score").allTextContents();
  await eventually(() => rounds(0)).toEqual(["25", "25"]);
  await race("spa", 2, (i) => 9 - i);
  await eventually(() => rounds(0)).toEqual(["25", "25", "50"]);
  await eventually(() => rounds(2)).toEqual(["15", "–", "15"]);
  expect(await page.locator(".titles small").allTextContents()).toEqual(["monaco", "spa", "Total"]);
  await expectAccessible(page, "series-wall");
  await page.keyboard.press("Escape");
  await card(page, "Ranking").getByRole("link", { name: ARABIC }).click();
  await eventually(() => table(card(page, "Player"))).toEqual([
    ["gp-monaco.1", "1", "25"],
    ["gp-spa.1", "1", "25"],
  ]);
  await expectAccessible(page, "series");
  await page.goto("/embed/title?show=series");
  await eventually(() => rounds(1)).toEqual(["18", "18", "36"]);
});
