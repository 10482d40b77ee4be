import { beforeAll, expect, test } from "vitest";
import { card, confirm, eventually, expectAccessible, openSignedIn, press, table } from "../support/browser.ts";
import { ADMIN_KEY, event, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

async function editing(board, settings, failures?: RegExp) {
  await server.board(board, settings);
  await server.apply(board, [event("ana", 1)]);
  const page = await openSignedIn(server, `settings/${board}`, ADMIN_KEY, { failures });
  const form = card(page, "Settings");
  await form.waitFor();
  const path = `/admin/v1/boards/${board}`;
  /** Gives the patch that was sent, once the form is ready again. */
  async function save() {
    const answered = page.waitForResponse((response) => response.request().method() === "PATCH");
    await press(form, "Save");
    const response = await answered;
    expect(response.status(), await response.text()).toBe(200);
    await form.locator('form[aria-busy="false"]').waitFor();
    return response.request().postDataJSON();
  }
  return { page, form, path, save, read: () => server.ok("GET", path) };
}

test("Save sends only what was changed, so another admin's change stays", async () => {
  const settings = { public: true, segments: ["region"], display: "number", max_score: 5, schedule: { every: "week" } };
  const { form, path, save, read } = await editing("two", settings);
  await server.ok("PATCH", path, { public: false });
  await form.getByLabel("Grace").fill("7");
  expect(await save()).toEqual({ grace_seconds: 7 });
  expect(await read()).toMatchObject({ ...settings, public: false, grace_seconds: 7 });
  expect(await form.getByLabel("Public").isChecked()).toBe(false);

  await form.getByLabel("Reject above").clear();
  await form.getByLabel("Hold for review below").fill("-2");
  await form.getByRole("combobox", { name: "Scores are shown as" }).selectOption("time");
  expect(await save()).toEqual({ max_score: null, review_below: -2, display: "time" });
});

test("a setting that both admins changed is replaced only after a warning", async () => {
  const { form, path, save, read } = await editing("clash", {});
  await server.ok("PATCH", path, { grace_seconds: 1 });
  await form.getByLabel("Grace").fill("2");
  await press(form, "Save");
  await form.getByText("Someone else has changed “Grace in seconds”").waitFor();
  expect((await read()).grace_seconds).toBe(1);
  await save();
  expect((await read()).grace_seconds).toBe(2);
});

test("Save does not bring back a deleted board", async () => {
  const { page, form, path } = await editing("gone", {}, /404/);
  // The page's own polling would take the form away.
  await page.route("**/v1/boards?*", () => {});
  await server.ok("DELETE", `${path}?confirm=gone`);
  await form.getByLabel("Grace").fill("2");
  await press(form, "Save");
  await form.getByRole("alert").waitFor();
  expect((await server.call("GET", path)).status).toBe(404);
});

test("changes for the next season wait, outlast a change for now, and can be cancelled", async () => {
  const { page, form, save, read } = await editing("later", { schedule: { every: "week" } });
  await form.getByRole("combobox", { name: "A new season starts" }).selectOption("cron");
  await form.getByRole("textbox", { name: "Cron expression" }).fill("0 0 1 * *");
  await form.getByLabel("Public").check();
  await form.getByLabel("From the next season").check();
  await save();
  const waiting = card(page, "Waiting for the next season");
  await eventually(() => table(waiting)).toEqual([
    ["Public: anyone may read the rankings", "No", "Yes"],
    ["A new season starts", "Every week", "By a cron expression"],
    ["Cron expression", "Not set", "0 0 1 * *"],
  ]);
  await expectAccessible(page, "settings");
  expect((await server.call("GET", "/v1/seasons/later/leaderboard/top", undefined, null)).status).toBe(401);

  await form.getByLabel("From the next season").uncheck();
  await form.getByLabel("Grace").fill("7");
  expect(await save()).toEqual({ grace_seconds: 7 });
  const board = await read();
  expect(board).toMatchObject({ public: false, schedule: { every: "week" }, next: { public: true, grace_seconds: 7 } });
  expect([board.next.schedule.cron, board.next.schedule.every]).toEqual(["0 0 1 * *", undefined]);

  await press(waiting, "Cancel changes");
  await confirm(page, "Cancel changes");
  await eventually(async () => (await read()).next).toBeUndefined();
});
