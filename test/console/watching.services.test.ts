import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { card, eventually, expectAccessible, openPage, openSignedIn, press, ranking } from "../support/browser.ts";
import { event, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

async function publicBoard(name, scores: Record<string, unknown>, settings = {}) {
  await server.board(name, { public: true, operator: "latest", ...settings });
  await server.apply(
    name,
    Object.entries(scores).map(([player, score]) => event(player, score)),
  );
}

const profile = (player, body) => server.ok("PUT", `/internal/v1/players/${encodeURIComponent(player)}/profile`, body);

/** Another site on loopback: a page of its own, and the built SDK. */
async function serveSite(html: string) {
  const site = createServer(({ url = "" }, response) => {
    const isModule = /^\/(client|contract)\/[\w-]+\.js$/.test(url);
    response.setHeader("content-type", isModule ? "text/javascript" : "text/html");
    response.end(isModule ? readFileSync(new URL(`../../dist${url}`, import.meta.url)) : html);
  }).listen(0, "127.0.0.1");
  await once(site, "listening");
  onTestFinished(() => void site.close());
  return `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
}

test("with no key the first screen is the demo, and it moves", async () => {
  const demo = await startServer({ args: ["--demo"] });
  await eventually(async () => (await demo.call("GET", "/v1/seasons/demo-league/leaderboard/top")).status).toBe(200);
  const page = await openPage(demo, "/");
  await page.locator("li[data-move]").first().waitFor();
  expect(await ranking(card(page, "Ranking"))).toHaveLength(15);
  await page.getByRole("link", { name: "League" }).click();
  await card(page, "Cohort").locator("li[data-zone]").first().waitFor();
  await page.close();
  await demo.stop();
});

test("with no demo the first screen opens a public board by name, and shows nothing of a private one", async () => {
  await publicBoard("open", { ana: 1.5, bo: 2 }, { decimals: 2 });
  await publicBoard("secret", { cy: 1 }, { public: false });
  const page = await openPage(server, "/", { failures: /401/ });
  await page.getByText("npx rankledger submit arena ana 900").waitFor();
  await expectAccessible(page, "welcome");
  await page.getByRole("textbox", { name: "Board" }).fill("open");
  await press(page, "Open");
  await eventually(() => ranking(card(page, "Ranking"))).toEqual(["1 bo 2.00", "2 ana 1.50"]);
  await page.goto("/#/standings/secret");
  await page.getByText("This board is private").waitFor();
  await expectAccessible(page, "refused");
  expect(await ranking(page.locator("body"))).toEqual([]);
});

test.each([
  ["no-preference", true],
  ["reduce", false],
] as const)("an overtake is marked, and with reduced motion set to %s sliding is %s", async (reducedMotion, slides) => {
  const board = `race-${reducedMotion}`;
  await publicBoard(board, { ana: 30, bo: 20, cy: 10 });
  const page = await openPage(server, `/#/standings/${board}`, { reducedMotion });
  await eventually(() => ranking(card(page, "Ranking"))).toHaveLength(3);
  await page.evaluate(() => {
    const { animate } = Element.prototype;
    Element.prototype.animate = function (...given) {
      document.body.dataset.slid = "yes";
      return animate.apply(this, given);
    };
  });
  await server.apply(board, [event("cy", 40)]);
  await eventually(() => page.locator(".move").allTextContents()).toEqual(["up 2", "down 1", "down 1"]);
  expect(await ranking(card(page, "Ranking"))).toEqual(["1 cy 40", "2 ana 30", "3 bo 20"]);
  expect(await page.locator("body[data-slid]").count()).toBe(slides ? 1 : 0);
});

test("a long board is paged, cut by segment and searched, without being fetched whole", async () => {
  await server.board("long", { public: true, segments: ["region"] });
  const player = (i) => event(`p${i}`, 5000 - i, { segments: { region: i % 2 ? "EU" : "NA" } });
  await server.apply(
    "long",
    Array.from({ length: 5000 }, (_, i) => player(i + 1)),
  );
  await profile("p40", { display_name: "Quiet Heron" });
  const page = await openPage(server, "/#/standings/long");
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  const first = async () => (await ranking(card(page, "Ranking")))[0];
  const enter = async (label, text) => {
    await page.locator("input").and(page.getByLabel(label)).fill(text);
    await page.keyboard.press("Enter");
  };

  await press(page, "Next");
  await eventually(first).toBe("16 p16 4,984");
  await enter("Go to place", "4321");
  await eventually(first).toBe("4,321 p4321 679");
  await enter("Find a player", "p4999");
  await eventually(() => ranking(card(page, "Player"))).toEqual([
    "4,997 p4997 3",
    "4,998 p4998 2",
    "4,999 p4999 1",
    "5,000 p5000 0",
  ]);
  await enter("Find a player", "heron");
  await page.getByText("No name starts so").waitFor();
  await page.getByRole("button", { name: "Quiet Heron" }).click();
  await eventually(() => ranking(card(page, "Player"))).toContain("40 Quiet Heron 4,960");
  await page.getByRole("link", { name: "NA", exact: true }).click();
  await eventually(first).toBe("1 p2 4,998");
  await eventually(() => ranking(card(page, "Player"))).toContain("20 Quiet Heron 4,960");
  expect(requests.filter((url) => /cursor=|export/.test(url))).toEqual([]);
});

test("the keyboard reaches a player, and keeps its place as the rows move", async () => {
  await publicBoard("keys", { ana: 30, bo: 20, cy: 10 });
  const page = await openPage(server, "/#/standings/keys");
  // As in the browsers that cannot move an element without blurring it.
  await page.addInitScript("delete Element.prototype.moveBefore");
  await page.reload();
  const focused = () => page.evaluate(() => document.activeElement?.textContent);
  await eventually(() => ranking(card(page, "Ranking"))).toHaveLength(3);
  for (let presses = 0; presses < 20 && (await focused()) !== "ana"; presses++) await page.keyboard.press("Tab");
  for (const [score, row] of [
    [5, "3 ana 5"],
    [30, "1 ana 30"],
  ]) {
    await server.apply("keys", [event("ana", score)]);
    await eventually(() => ranking(card(page, "Ranking"))).toContain(row);
    expect(await focused()).toBe("ana");
  }
  await page.keyboard.press("Enter");
  await eventually(() => card(page, "Player").locator("h2:focus").allTextContents()).toEqual(["ana"]);

  await page.getByRole("link", { name: "Wall" }).press("Enter");
  await eventually(() => ranking(page.locator(".wall"))).toEqual(["1 ana 30", "2 bo 20", "3 cy 10"]);
  await page.keyboard.press("Escape");
  await card(page, "Ranking").waitFor();
});

test("hostile names and ids stay text and fit a phone, and no avatar is fetched", async () => {
  const name = `<img src=x onerror="document.title='x'"><script>throw 1</script>${"W".repeat(150)}`;
  const id = `"><b>#/?&%${"w".repeat(100)}`;
  await publicBoard("hostile", { [id]: 2, shy: 1 });
  await profile(id, { display_name: name, avatar_url: "https://127.0.0.1:1/avatar.png" });
  await profile("shy", { display_name: "Shy", private: true });
  const viewport = { width: 360, height: 740 };
  const page = await openSignedIn(server, "standings/hostile", undefined, { viewport });
  const expectHarmless = async () => {
    expect(await page.locator("main :is(img, script, b)").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
  };

  await card(page, "Ranking").getByRole("link", { name }).click();
  await eventually(() => ranking(card(page, "Player"))).toContain(`1 ${name} 2`);
  await expectHarmless();
  await page.getByRole("link", { name: "Moderate" }).click();
  await card(page, `History of ${id}`).getByText("applied").waitFor();
  await expectHarmless();
  await page.goto("/#/wall/hostile");
  await page.locator(".leader").getByText(name).waitFor();
  await expectHarmless();
  // The embedded page is the public's view, even in a tab that holds a key.
  await page.goto("/embed/hostile");
  await eventually(() => ranking(page.locator("main"))).toEqual([`1 ${name} 2`, "2 Hidden player 1"]);
  await expectHarmless();
});

test("an outage is shown over the last standings, and the board resumes after it", async () => {
  const first = await startServer();
  await first.board("arena", { public: true });
  await first.apply("arena", [event("ana", 1)]);
  const page = await openPage(first, "/#/wall/arena", { failures: /net::ERR_/ });
  await page.getByText("Live", { exact: true }).waitFor();
  await first.stop();
  await page.getByText("Offline").waitFor();
  expect(await ranking(page.locator(".wall"))).toEqual(["1 ana 1"]);

  const second = await startServer({ data: first.data, args: ["--port", new URL(first.url).port] });
  await second.apply("arena", [event("bo", 2)]);
  await page.getByText("Live", { exact: true }).waitFor();
  await eventually(() => ranking(page.locator(".wall"))).toEqual(["1 bo 2", "2 ana 1"]);
});

test("a board that turns private leaves the wall", async () => {
  await publicBoard("turning", { ana: 1 });
  const page = await openPage(server, "/#/wall/turning", { failures: /401/ });
  await page.locator(".leader").getByText("ana").waitFor();
  await server.board("turning", { operator: "latest" });
  await page.getByText("This board is private").waitFor();
  expect(await page.locator(".wall").innerText()).not.toContain("ana");
});

test("a node that is behind says so", async () => {
  await publicBoard("behind", { ana: 1 });
  const page = await openPage(server, "/#/sign-in");
  // One node on SQLite is never behind its ledger, so its answer is altered on the way, and its stream is left hanging.
  await page.route(/top\/live/, () => {});
  const json = {
    ...(await server.ok("GET", "/v1/seasons/behind/leaderboard/top")),
    stale: true,
    freshness_seconds: 12.2,
  };
  await page.route(/top\?/, (route) => route.fulfill({ json }));
  await page.goto("/#/standings/behind");
  await eventually(() => page.locator(".liveness").allTextContents()).toEqual(["Stale: 12 s behind"]);
});

test("a paused ranking holds still until it is resumed", async () => {
  await publicBoard("pause", { ana: 1 });
  const page = await openPage(server, "/#/standings/pause");
  await press(page, "Pause");
  await server.apply("pause", [event("bo", 2)]);
  await page.locator(".leader").getByText("bo").waitFor();
  expect(await ranking(card(page, "Ranking"))).toEqual(["1 ana 1"]);
  await press(page, "Resume");
  await eventually(() => ranking(card(page, "Ranking"))).toEqual(["1 bo 2", "2 ana 1"]);
});

test("a paused ranking drops a name that goes private", async () => {
  await publicBoard("pause-private", { coy: 2, bold: 1 });
  await profile("coy", { display_name: "Coy" });
  const page = await openPage(server, "/#/standings/pause-private");
  await eventually(() => ranking(card(page, "Ranking"))).toEqual(["1 Coy 2", "2 bold 1"]);
  await press(page, "Pause");
  await server.apply("pause-private", [event("bold", 3)]);
  await profile("coy", { display_name: "Coy", private: true });
  await eventually(() => ranking(card(page, "Ranking"))).toEqual(["1 Hidden player 2", "2 bold 1"]);
  expect(await page.content()).not.toMatch(/coy/i);
});

test.each([true, false])("a wall in a signed-in tab hides private players, with public %s", async (isPublic) => {
  const [board, shy, later] = ["room", "shy", "later"].map((name) => `${name}-${isPublic}`);
  await publicBoard(board, { [shy]: 2, [later]: 1 }, { public: isPublic });
  await profile(shy, { display_name: "Shy", private: true });
  const page = await openSignedIn(server, `standings/${board}`);
  const shown = () => eventually(() => ranking(page.locator("body")));
  await shown().toEqual(["1 Shy 2", `2 ${later} 1`]);
  await page.getByRole("link", { name: "Wall" }).click();
  await shown().toEqual(["1 Hidden player 2", `2 ${later} 1`]);
  await profile(later, { private: true });
  await shown().toEqual(["1 Hidden player 2", "2 Hidden player 1"]);
  expect(await page.content()).not.toMatch(/shy|later/i);
  if (!isPublic) return;
  await page.goto(`/embed/${board}`);
  await shown().toEqual(["1 Hidden player 2", "2 Hidden player 1"]);
});

test("a board of times shows them as a clock does", async () => {
  const settings = { order: "asc", decimals: 3, display: "time" };
  await publicBoard("clock", { ana: 9.5, bo: 81.072, cy: 7299 }, settings);
  const page = await openPage(server, "/#/standings/clock");
  for (const path of ["/#/standings/clock", "/#/wall/clock", "/embed/clock"]) {
    await page.goto(path);
    await eventually(() => ranking(page.locator("body"))).toEqual([
      "1 ana 0:09.500",
      "2 bo 1:21.072",
      "3 cy 2:01:39.000",
    ]);
  }
});

test("the theme follows the system until the viewer chooses", async () => {
  const page = await openPage(server, "/#/sign-in", { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(() => parseInt(getComputedStyle(document.documentElement).backgroundColor.slice(4), 10) < 128);
  await eventually(isDark).toBe(true);
  await press(page, "Light theme");
  await page.reload();
  await eventually(isDark).toBe(false);
});

test("another site can frame a board", async () => {
  await publicBoard("framed", { ana: 3, bo: 2, cy: 1 });
  const site = await serveSite(`<iframe src="${server.url}/embed/framed?limit=2&theme=dark"></iframe>`);
  const main = (await openPage(server, site, { site })).frameLocator("iframe").locator("main");
  await eventually(() => ranking(main)).toEqual(["1 ana 3", "2 bo 2"]);
  await server.apply("framed", [event("cy", 4)]);
  await eventually(() => ranking(main)).toEqual(["1 cy 4", "2 ana 3"]);
});

test("the SDK runs unbundled on another site, with a player token", async () => {
  await publicBoard("game", { ana: 1, bo: 2 }, { public: false });
  const { token } = await server.ok("POST", "/internal/v1/players/ana/tokens", {});
  const site = await serveSite(`<script type="module">
    import { Client } from "/client/index.js";
    const client = new Client({ url: "${server.url}", key: "${token}" });
    const ranks = await Promise.all(["ana", "bo", "cy"].map((id) => client.rank("game", id)));
    const refusal = await new Client({ url: "${server.url}" }).top("game").catch((error) => error.code);
    for await (const { entries } of client.watchTop("game")) {
      document.title = JSON.stringify([ranks.map((entry) => entry?.rank), refusal, entries[0].player_id]);
    }
  </script>`);
  const page = await openPage(server, site, { site, failures: /401/ });
  await eventually(() => page.title()).toBe('[[2,1,null],"unauthorized","bo"]');
  await server.apply("game", [event("ana", 3)]);
  await eventually(() => page.title()).toBe('[[2,1,null],"unauthorized","ana"]');
});
