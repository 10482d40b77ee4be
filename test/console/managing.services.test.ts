import { beforeAll, expect, test } from "vitest";
import {
  card,
  confirm,
  eventually,
  expectAccessible,
  openPage,
  openSignedIn,
  press,
  ranking,
  table,
} from "../support/browser.ts";
import { ADMIN_KEY, event, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

const standings = async (season) => (await server.entries(season)).map((entry) => `${entry.player_id} ${entry.score}`);
const createKey = (name, roles, boards?) => server.ok("POST", "/admin/v1/keys", { name, roles, boards });

test("a key is kept for its tab only, and a wrong one is refused", async () => {
  const page = await openPage(server, "/#/keys", { failures: /401/ });
  await page.getByLabel("API key").fill("wrong");
  await press(page, "Sign in");
  await page.getByRole("alert").waitFor();
  await page.getByLabel("API key").fill(ADMIN_KEY);
  await press(page, "Sign in");
  await card(page, "New key").waitFor();
  await page.reload();
  await card(page, "New key").waitFor();
  expect(JSON.stringify([page.url(), await page.context().storageState()])).not.toContain(ADMIN_KEY);

  const otherTab = await page.context().newPage();
  await otherTab.goto("/#/keys");
  await otherTab.getByText("This page needs a key").waitFor();
  await press(page, "Sign out");
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("a key opens what its roles allow, until it is revoked", async () => {
  await server.board("roles");
  await server.apply("roles", [event("ana", 5), event("bo", 5), event("cy", 70)]);
  const { id, key } = await createKey("reader", ["read"], ["roles"]);
  const page = await openSignedIn(server, "standings/roles", key, { failures: /401/ });
  await page.getByRole("img", { name: /commonest scores are 5 to 7, with 2 players/ }).waitFor();
  expect(await page.locator("nav.tabs a").allTextContents()).toEqual(["Boards", "Standings", "Seasons", "Wall"]);
  await server.ok("DELETE", `/admin/v1/keys/${id}`);
  await page.getByText("The key is no longer valid").waitFor();
  await eventually(() => ranking(page.locator("body"))).toEqual([]);
});

test("a moderator voids, bans, reverts and sets, each with a reason", async () => {
  await server.board("cheats");
  await server.apply("cheats", [event("ana", 10), event("bo", 20)]);
  await server.apply("cheats", [event("ana", 999)]);
  const { key } = await createKey("referee", ["moderate"]);
  const page = await openSignedIn(server, "moderation/cheats", key);
  await page.getByLabel("Player id").fill("ana");
  await press(page, "Show history");
  await page.getByRole("img", { name: "From 10 to 999" }).waitFor();

  const voidButton = page.getByRole("row", { name: /999/ }).getByRole("button", { name: "Void" });
  await voidButton.press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type(" ");
  await page.keyboard.press("Enter");
  await page.getByText("The reason cannot be blank").waitFor();
  await page.keyboard.press("Escape");
  await eventually(() => voidButton.evaluate((button) => button === document.activeElement)).toBe(true);
  expect(await standings("cheats")).toEqual(["ana 999", "bo 20"]);

  await voidButton.click();
  await confirm(page, "Void", { Reason: "impossible" });
  expect(await standings("cheats")).toEqual(["bo 20", "ana 10"]);
  await press(page, "Ban");
  await confirm(page, "Ban", { Reason: "aimbot" });
  expect(await standings("cheats")).toEqual(["bo 20"]);
  await press(page.getByRole("row", { name: /aimbot/ }), "Revert");
  await confirm(page, "Revert", { Reason: "appeal" });
  await press(page, "Set score");
  await confirm(page, "Set score", { Score: "25", Reason: "refund" });
  expect(await standings("cheats")).toEqual(["ana 25", "bo 20"]);
  const { adjustments } = await server.ok("GET", "/internal/v1/seasons/cheats/adjustments");
  expect(adjustments.map(({ kind, reason, author }) => `${kind} ${reason} ${author}`)).toEqual([
    "set refund referee",
    "revert appeal referee",
    "ban aimbot referee",
    "void impossible referee",
  ]);
});

test("an unban reaches as far as its scope", async () => {
  for (const board of ["here", "there"]) {
    await server.board(board);
    await server.apply(board, [event("wren", 9)]);
  }
  const ban = { adjustment_id: "wide", kind: "ban", player_id: "wren", scope: "all", reason: "mistake" };
  await server.ok("POST", "/internal/v1/seasons/here/adjustments", ban);
  await eventually(() => standings("there")).toEqual([]);
  const page = await openSignedIn(server, "moderation/here?player=wren");
  await press(page, "Unban");
  await page.getByRole("dialog").getByRole("combobox").selectOption("all");
  await confirm(page, "Unban", { Reason: "appeal" });
  await eventually(() => standings("there")).toEqual(["wren 9"]);
});

test("a moderator is told what waits in a closed season, what a ban reaches, and what each step did", async () => {
  await server.board("truth", { grace_seconds: 0, auto_approve: true });
  const [first, late] = [event("p299", 5), event("tardy", 9)];
  await server.apply("truth", [first]);
  await server.ok("POST", "/admin/v1/seasons/truth.1/close", {});
  await eventually(async () => (await server.ok("GET", "/admin/v1/seasons/truth.1")).status).toBe("FINAL");
  await server.apply("truth.1", [late]);
  const match = { match_id: "m", completed_at: new Date().toISOString() };
  await server.apply(
    "truth",
    Array.from({ length: 80 }, (_, i) => event(`p${220 + i}`, i, match)),
  );
  const { key } = await createKey("umpire", ["moderate"]);
  const page = await openSignedIn(server, "moderation/truth", key, { failures: /404/ });

  await card(page, "Review queue").getByRole("heading", { name: "In truth.1" }).waitFor();
  await page.getByLabel("Match id").fill("m");
  await press(page, "Dry run");
  await eventually(() => table(card(page, "Bulk actions"))).toHaveLength(80);
  await page.getByLabel("Match id").clear();
  await expectAccessible(page, "moderation");
  await press(card(page, "Review queue"), "Admit");
  const voided = { adjustment_id: "v", kind: "void", player_id: "tardy", event_id: late.event_id, reason: "forged" };
  await server.ok("POST", "/internal/v1/seasons/truth.1/adjustments", voided);
  await page.getByLabel("Reason").fill("fine");
  await page.keyboard.press("Enter");
  await page.getByText(/Nothing was recorded: .* has voided this result meanwhile \(forged\)/).waitFor();
  await page.keyboard.press("Escape");
  await page.getByText("No late or held result is waiting from truth.1 to truth.2").waitFor();

  await page.goto("/#/moderation/truth?player=p299+");
  await press(page, "Ban");
  await page.getByText("Nobody with the id “p299 ” has a score").waitFor();
  await confirm(page, "Ban", { Reason: "typo" });
  await page.getByText("has no score, so no ranking has changed").waitFor();
  await page.goto("/#/moderation/truth?player=p299");
  await page.getByRole("cell", { name: "applied" }).waitFor();
  await press(page, "Ban");
  await page.getByText("It reaches truth.2, future seasons of truth.").waitFor();
  await page.getByText("It does not reach truth.1 (approved).").waitFor();
  await expectAccessible(page, "ban");
  await confirm(page, "Ban", { Reason: "aimbot" });
  await page.getByText("p299 is banned from truth.2.").waitFor();
  await page.getByRole("link", { name: "On all boards" }).click();
  await card(page, "Bans beyond one season").getByText("aimbot").waitFor();
  expect(await page.getByRole("button", { name: /^(Erase|Export|Dry run)$/ }).count()).toBe(0);
  for (const words of ["p299 is not banned from truth.2 any more.", "p299 was not banned from truth.2."]) {
    await press(page, "Unban");
    await confirm(page, "Unban", { Reason: "appeal" });
    await page.getByText(words).waitFor();
  }
});

test("a season that has yet to start is shown as upcoming", async () => {
  await server.board("soon");
  await server.ok("POST", "/admin/v1/seasons/soon.1/close", { cutoff: new Date(Date.now() + 3_600_000).toISOString() });
  const page = await openSignedIn(server, "seasons/soon.2");
  await eventually(() => page.locator(".stages [aria-current]").allTextContents()).toEqual(["UPCOMING Yet to start"]);
  await card(page, "Timeline").getByText("UPCOMING").waitFor();
});

test("a held result is admitted, and a match is voided only after its dry run", async () => {
  await server.board("queue", { review_above: 100 });
  await server.apply("queue", [event("ana", 500), event("bo", 50, { match_id: "m1" }), event("bo", 5)]);
  const page = await openSignedIn(server, "moderation/queue");
  await press(card(page, "Review queue"), "Admit");
  await confirm(page, "Admit", { Reason: "watched the replay" });
  await page.getByText("No late or held result is waiting").waitFor();

  await page.getByLabel("Match id").fill("m1");
  await press(page, "Dry run");
  await eventually(() => table(card(page, "Bulk actions"))).toEqual([["bo", "2", "50 → 5"]]);
  expect(await standings("queue")).toEqual(["ana 500", "bo 50"]);
  await page.getByLabel("Ruleset").fill("other");
  await page.getByRole("button", { name: /^Apply/ }).waitFor({ state: "detached" });
  await page.getByLabel("Ruleset").clear();
  // The filter is edited while its dry run is under way.
  await page.route(
    "**/bulk",
    (route) =>
      page
        .getByLabel("Ruleset")
        .fill("late")
        .then(() => route.continue()),
    { times: 1 },
  );
  await Promise.all([page.waitForResponse("**/bulk"), press(page, "Dry run")]);
  await card(page, "Bulk actions").locator('form[aria-busy="false"]').waitFor();
  expect(await page.getByRole("button", { name: /^Apply/ }).count()).toBe(0);
  await page.getByLabel("Ruleset").clear();
  await press(page, "Dry run");
  await press(page, "Apply to 1 record");
  await server.apply("queue", [event("unseen", 1, { match_id: "m1" })]);
  await confirm(page, "Apply", { Reason: "server fault" });
  await page.getByText("Done: 1 record of 1 player").waitFor();
  expect(await standings("queue")).toEqual(["ana 500", "bo 5", "unseen 1"]);
});

test("a season is closed, approved, revised, compared and verified", async () => {
  await server.board("cup", { brackets: [{ name: "Winner", max_rank: 1 }] });
  await server.apply("cup", [event("cheat", 99), event("ana", 10)]);
  const page = await openSignedIn(server, "seasons/cup");
  await press(page, "Close season");
  await confirm(page, "Close season", { Grace: "0", Type: "cup.1" });
  await press(page, "Approve");
  await confirm(page, "Approve", { Type: "cup.1" });
  const { status, snapshots } = await server.ok("GET", "/admin/v1/seasons/cup.1");
  expect(status).toBe("FINAL");
  await card(page, "Snapshots").getByText(snapshots[0].sha256).waitFor();
  await eventually(() => page.locator(".timeline .tag").allTextContents()).toEqual(["OPEN", "FINAL"]);

  const ban = { adjustment_id: "b", kind: "ban", player_id: "cheat", reason: "found later" };
  await server.ok("POST", "/internal/v1/seasons/cup.1/adjustments", ban);
  await page.getByText("A correction has overtaken revision 1").waitFor();
  expect(await page.getByText("Ready to pay").count()).toBe(0);
  await press(page, "New revision");
  await confirm(page, "Make revision");
  await eventually(async () => (await table(card(page, "Reward differences"))).sort()).toEqual([
    ["ana", "2 → 1", "none → Winner"],
    ["cheat", "1 → none", "Winner → none"],
  ]);
  await press(page, "Verify ledger");
  await page.getByText("The ledger matches").waitFor();
});

test("a season with no brackets or prizes promises no reward", async () => {
  await server.board("plain", { grace_seconds: 0, auto_approve: true });
  await server.apply("plain", [event("ana", 1)]);
  await server.ok("POST", "/admin/v1/seasons/plain.1/close", {});
  const page = await openSignedIn(server, "seasons/plain.1");
  await page.getByText("Revision 1 is approved. It has no brackets or prizes, so it pays nobody.").waitFor();
  await server.ok("PATCH", "/admin/v1/boards/plain", { prizes: [9] });
  await press(page, "New revision");
  await page.getByLabel("Pay by the brackets and prizes").check();
  await confirm(page, "Make revision");
  await card(page, "Revision 2").getByText("Prizes: 9").waitFor();
});

test("a board is created, edited without losing a setting, and deleted", async () => {
  const page = await openSignedIn(server, "new-board", ADMIN_KEY, { failures: /400/ });
  const read = () => server.call("GET", "/admin/v1/boards/laps");
  await page.getByLabel("Name of the board").fill("laps");
  await page.getByLabel("Lap times").check();
  await page.getByRole("combobox", { name: "A new season starts" }).selectOption("week");
  await press(page, "Add a bracket");
  await page.keyboard.type("podium");
  await press(page, "Create board");
  await page
    .getByRole("group", { name: "Brackets" })
    .getByRole("alert")
    .getByText("either a rank or a percent")
    .waitFor();
  await expectAccessible(page, "new-board");
  await page.getByLabel("Down to rank").fill("3");
  await press(page, "Create board");
  await page.getByText("No scores yet").waitFor();
  const created = (await read()).body;
  expect(created).toMatchObject({ order: "asc", decimals: 3, public: false, schedule: { every: "week" } });
  expect(created.brackets).toEqual([{ name: "podium", max_rank: 3 }]);

  await page.goto("/#/new-board");
  await page.getByLabel("Name of the board").fill("laps");
  await press(page, "Create board");
  await page.getByText("There is already a board named laps").waitFor();

  await page.goto("/#/settings/laps");
  await card(page, "Settings").getByLabel("Public").check();
  await press(page, "Save");
  await eventually(async () => (await read()).body).toEqual({ ...created, public: true, etag: expect.any(String) });

  await press(page, "Delete board");
  await page.getByLabel("Type laps").fill("lap");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  expect((await read()).status).toBe(200);
  await confirm(page, "Delete board", { Type: "laps" });
  expect((await read()).status).toBe(404);
});

test("a key is created, shown once, and revoked", async () => {
  await server.board("boss");
  const page = await openSignedIn(server, "keys");
  await page.getByLabel(/^Name/).fill("levels");
  await page.getByLabel("write:").check();
  await page.getByLabel(/^Boards/).fill("level-*, boss");
  await press(page, "Create key");
  const key = await page.locator(".success pre").innerText();
  const whoami = () => server.call("GET", "/v1/whoami", undefined, key);
  expect((await whoami()).body).toEqual({ name: "levels", roles: ["write"], boards: ["level-*", "boss"] });
  await page.reload();
  await press(page.getByRole("row", { name: /levels/ }), "Revoke");
  expect(await page.content()).not.toContain(key);
  await confirm(page, "Revoke", { Type: "levels" });
  expect((await whoami()).status).toBe(401);
});

test("operations shows each loaded season's players and outcomes", async () => {
  await server.board("busy");
  await server.apply("busy", [event("ana", 2), event("bo", 2)]);
  await server.apply("busy", [event("ana", 1)]);
  const page = await openSignedIn(server, "operations");
  const row = async () => (await table(page.locator("main"))).find(([season]) => season === "busy.1");
  await eventually(async () => (await row())?.slice(1, 4)).toEqual(["OPEN", "2 applied · 1 unchanged", "2"]);
  for (const size of (await row())!.slice(-2)) expect(size).toMatch(/^[1-9][\d.,]* \w*B$/);
});
