import { beforeAll, expect, test } from "vitest";
import {
  card,
  eventually,
  expectAccessible,
  openPage,
  openSignedIn,
  press,
  ranking,
  table,
} from "../support/browser.ts";
import { event, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

const MARKUP = "<img src=x> & a:b/c";
const league = { divisions: ["bronze", "silver"], size: 4, promote: 1, demote: 1 };

test("teams lead to their members, and a segment of many values is paged or typed", async () => {
  await server.board("wars", { public: true, segments: ["clan"], teams: { segment: "clan", best: 2 } });
  const inClan = (player, score, clan) => event(player, score, { segments: { clan } });
  await server.apply("wars", [
    ...Array.from({ length: 30 }, (_, i) => inClan(`p${i}`, i, `c${10 + i}`)),
    ...["ana", "bo", "cy"].map((player, i) => inClan(player, 20 - i, MARKUP)),
  ]);
  const page = await openPage(server, "/#/teams/wars");
  const teams = card(page, "Teams");
  await eventually(async () => (await ranking(teams)).slice(0, 2)).toEqual([`1 ${MARKUP} 39`, "2 c39 29"]);
  await server.apply("wars", [inClan("dee", 11, "c39")]);
  await eventually(async () => (await ranking(teams))[0]).toBe("1 c39 40");
  await teams.getByRole("link", { name: MARKUP }).click();
  await eventually(() => ranking(card(page, "Team"))).toEqual(["1 ana 20", "2 bo 19", "3 cy 18"]);

  await page.goto("/#/standings/wars");
  await press(page, "More segments");
  await press(page.locator(".segment-values"), "Next");
  await page.getByRole("link", { name: "c39 2" }).click();
  await eventually(() => ranking(card(page, "Ranking"))).toEqual(["1 p29 29", "2 dee 11"]);
  await page.getByRole("textbox", { name: "Value" }).fill("C2 ");
  await eventually(() => page.getByRole("navigation", { name: "Values of clan" }).getByRole("link").count()).toBe(10);
  await expectAccessible(page, "segments");
  await page.getByRole("textbox", { name: "Value" }).fill(`${MARKUP} `);
  await press(page, "Show");
  await eventually(() => ranking(card(page, "Ranking"))).toHaveLength(3);
});

test("a league is edited without losing a setting, and shows zones, rewards, claims and the last season", async () => {
  const hidden = {
    segments: ["clan"],
    brackets: [{ name: "best", max_rank: 1, division: "bronze" }],
    prizes: [{ division: "bronze", amounts: [1000, 500] }],
  };
  const teams = { segment: "clan", brackets: [{ name: "top clan", max_rank: 1 }] };
  await server.board("cup", { ...hidden, teams, league, grace_seconds: 0, auto_approve: true });
  const page = await openSignedIn(server, "settings/cup");
  await page.getByLabel("Best members").fill("3");
  await page.getByLabel("Promoted").fill("2");
  await press(page, "Save");
  await page.getByText("Saved.").waitFor();
  expect(await server.ok("GET", "/admin/v1/boards/cup")).toMatchObject({
    ...hidden,
    teams: { ...teams, best: 3 },
    league: { ...league, promote: 2 },
  });

  await server.apply(
    "cup",
    ["ana", "bo", "cy", "dee"].map((player, i) => event(player, 9 - i, { segments: { clan: player } })),
  );
  await page.getByRole("link", { name: "League" }).click();
  await eventually(() => card(page, "Cohort").locator('li[data-zone="promote"] .name').allTextContents()).toEqual([
    "ana",
    "bo",
  ]);

  await server.ok("POST", "/admin/v1/seasons/cup.1/close", {});
  const claim = () => server.call("POST", "/internal/v1/seasons/cup.1/rewards/bo:claim", { claim_id: "order-1" });
  await eventually(async () => (await claim()).status).toBe(200);
  await page.goto("/#/league/cup?player=ana");
  await card(page, "Player").getByText("Rank 1 in a bronze cohort of cup.1 promoted").waitFor();
  await page.goto("/#/seasons/cup.1");
  await eventually(async () => (await table(card(page, "Rewards")))[0]).toEqual([
    "ana",
    "bronze-1",
    "1",
    "promoted",
    "best",
    "top clan",
    "1,000",
  ]);
  await eventually(async () => (await table(card(page, "Claims")))[0]).toEqual(
    expect.arrayContaining(["bo", "order-1", "500"]),
  );
});
