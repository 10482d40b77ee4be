// What the console says when something is wrong.
import { execFileSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/operations.ts";
import { card, eventually, expectAccessible, openPage, openSignedIn, press, table } from "../support/browser.ts";
import { event, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
  await server.board("arena", { public: true, max_score: 100 });
  await server.apply("arena", [event("ana", 1)]);
});

test("a key's mistakes are shown at their fields, and its secret is on a phone's screen to copy", async () => {
  const options = { viewport: { width: 360, height: 600 }, permissions: ["clipboard-read"], failures: /400/ };
  const page = await openSignedIn(server, "keys", undefined, options);
  async function refused(field, words) {
    await press(page, "Create key");
    await eventually(() => page.locator(`[data-field="${field}"] .refusal`).allTextContents()).toEqual([
      expect.stringContaining(words),
    ]);
    await eventually(() => page.evaluate(() => document.activeElement?.getAttribute("name"))).toBe(field);
  }
  await page.getByLabel(/^Name/).fill("n".repeat(300));
  await refused("roles", "at least one role");
  await page.getByLabel("read:").check();
  for (const [boards, field, words] of [
    [",", "boards", "at least one name"],
    ["arena, arnea", "boards", "There is no board arnea"],
    ["arena, level-*", "name", "bytes"],
  ]) {
    await page.getByLabel(/^Boards/).fill(boards);
    await refused(field, words);
  }
  await expectAccessible(page, "keys-refused");
  await page.getByLabel(/^Name/).fill("game");
  await press(page, "Create key");
  await eventually(() => page.evaluate(() => document.activeElement?.textContent)).toBe("Copy the key");
  const box = await page.locator(".success").boundingBox();
  expect([box!.y >= 0, box!.y + box!.height <= 600]).toEqual([true, true]);
  await page.keyboard.press("Enter");
  const key = await page.evaluate(() => navigator.clipboard.readText());
  expect(await server.ok("GET", "/v1/whoami", undefined, key)).toMatchObject({ boards: ["arena", "level-*"] });
  await expectAccessible(page, "keys");

  await press(page, "Revoke");
  await page.getByRole("dialog").waitFor();
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("requests that fail at load lose neither the key nor the view", async () => {
  const page = await openSignedIn(server, "standings/arena", undefined, { failures: /net::ERR_/ });
  await page.clock.install();
  await page.route(/\/v1\//, (route) => route.abort());
  await page.reload();
  await page.getByText("The server does not answer.").waitFor();
  await expectAccessible(page, "offline");
  await page.unroute(/\/v1\//);
  await page.clock.fastForward(3000);
  await card(page, "Ranking").getByText("ana").waitFor();
  await page.getByRole("link", { name: "Settings" }).waitFor();
});

test("an embed of a server that has hung says that it is offline", async () => {
  const hung = await startServer();
  await hung.board("arena", { public: true });
  const page = await openPage(hung, "/embed/arena");
  await page.clock.install();
  await page.reload();
  await page.getByText("Live", { exact: true }).waitFor();
  await page.getByText("No scores yet.").waitFor();
  hung.child.kill("SIGSTOP");
  await page.clock.runFor(16_000);
  expect(await page.locator(".liveness").textContent()).toBe("Offline");
  await expectAccessible(page, "embed-offline");
});

test("operations counts rejections, and says why writes fail", async () => {
  const page = await openSignedIn(server, "operations");
  const verdict = card(page, "Verdict");
  await verdict.getByText("Healthy").waitFor();
  await server.apply("arena", [event("bo", 101), event("cy", 102), event("di", 3)]);
  await verdict.getByText("Many events are rejected").waitFor();
  await card(page, "Events since the start").getByText("2 applied · 2 rejected").waitFor();
  await expectAccessible(page, "operations");

  // As on a full disk.
  execFileSync("prlimit", [`--pid=${server.child.pid}`, "--fsize=1:"]);
  const { status, body } = await server.call("POST", "/internal/v1/seasons/arena/scores:apply", event("eve", 1));
  expect(status).toBe(503);
  await verdict.getByText(/writes are failing/i).waitFor();
  await verdict.getByText(body.detail).waitFor();
});

test("operations shows who holds what in a cluster, and that a copy is missing", async () => {
  const lone = await startServer();
  const page = await openSignedIn(lone, "keys");
  // One node has no copies, so they are added to its answer on the way.
  const status = await lone.ok("GET", "/admin/v1/status");
  const partitions = [
    { partition: 0, holders: ["alpha", "beta"], short: false },
    { partition: 1, holders: ["beta"], short: true },
  ];
  const nodes = [
    { node: "alpha", share: 0.5, index_bytes: 2048, resident_bytes: 4096 },
    { node: "beta", share: 1, index_bytes: null, resident_bytes: null },
  ];
  const copies = { wanted: 2, nodes, seasons: [{ season_id: "big.1", partitions }] };
  const json = OPERATIONS.status.response.parse({ ...status, node: "alpha", copies });
  await page.route(/v1\/status/, (route) => route.fulfill({ json }));
  await page.getByRole("link", { name: "Operations" }).click();
  await eventually(() => table(card(page, "Who holds what"))).toEqual([
    ["alpha this node", "big.1 0", "–", "50%", "2.0 KiB", "4.0 KiB"],
    ["beta", "big.1 1 (short)", "big.1 0", "100%", "No answer", "No answer"],
  ]);
  await card(page, "Verdict").getByText("Copies are missing").waitFor();
  await expectAccessible(page, "holders");
});
