// Drives the console in the Chromium that is on PATH. Every page is watched for faults, which fail its test.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { ADMIN_KEY, type TestServer } from "./server.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const PATIENCE_MS = 20_000;
const SCREENS = [
  [360, 740],
  [768, 1024],
  [1920, 1080],
];

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

function browser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = folders.flatMap((folder) => NAMES.map((name) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error("these tests need chromium on PATH");
  launched ??= chromium.launch({ executablePath, args: FLAGS });
  return launched;
}

interface PageOptions extends BrowserContextOptions {
  /** Chromium logs every failed request as an error. These are the ones that the test brings about. */
  readonly failures?: RegExp;
  /** An origin besides the server's that the test serves itself. */
  readonly site?: string;
}

export async function openPage(server: TestServer, path: string, { failures, site, ...options }: PageOptions = {}) {
  const context = await (await browser()).newContext({ locale: "en-US", baseURL: server.url, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  context.on("weberror", (thrown) => faults.push(`thrown: ${thrown.error().stack}`));
  context.on("console", (message) => {
    const expected = message.text().startsWith("Failed to load resource") && failures?.test(message.text());
    if (message.type() === "error" && !expected) faults.push(`${message.text()} at ${message.location().url}`);
  });
  context.on("request", (request) => {
    if (![server.url, site].includes(new URL(request.url()).origin)) faults.push(`another origin: ${request.url()}`);
    if (request.url().includes(ADMIN_KEY)) faults.push("the key is in a URL");
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(path);
  return page;
}

/** Signs in through the form, then goes to a view. */
export async function openSignedIn(server: TestServer, view: string, key = ADMIN_KEY, options: PageOptions = {}) {
  const page = await openPage(server, "/#/sign-in", options);
  await page.getByLabel("API key").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Boards", exact: true }).waitFor();
  await page.goto(`/#/${view}`);
  return page;
}

export function eventually<T>(read: () => Promise<T>) {
  return expect.poll(read, { timeout: PATIENCE_MS });
}

export function card(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

export function press(within: Page | Locator, name: string) {
  return within.getByRole("button", { name, exact: true }).click();
}

/** Fills in the open dialog, presses its verb and waits for it to close. */
export async function confirm(page: Page, verb: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole("dialog");
  for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(new RegExp(`^${label}`)).fill(text);
  await press(dialog, verb);
  await dialog.waitFor({ state: "detached" });
}

/**
 * Checks the screen as it is now: that axe finds nothing in the light theme or the dark, and that the page does not
 * scroll sideways. With SCREENSHOTS set to a folder, it also saves the screen there at three widths.
 */
export async function expectAccessible(page: Page, name = "screen") {
  // Evaluated, since the content security policy admits no script tag.
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const found = await page.evaluate(async () => {
    const root = document.documentElement;
    const chosen = root.dataset.theme;
    const faults = root.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    for (const theme of ["light", "dark"]) {
      root.dataset.theme = theme;
      for (const animation of document.getAnimations()) animation.cancel();
      // Only colours differ between the themes.
      const options = { resultTypes: ["violations"], ...(theme === "dark" && { runOnly: ["color-contrast"] }) };
      for (const { id, nodes } of (await (window as any).axe.run(options)).violations) {
        faults.push(...nodes.map(({ html, failureSummary }) => `${theme} ${id}: ${html} ${failureSummary}`));
      }
    }
    root.dataset.theme = chosen;
    return faults;
  });
  if (process.env.SCREENSHOTS) await saveScreenshots(page, join(process.env.SCREENSHOTS, name));
  expect(found).toEqual([]);
}

async function saveScreenshots(page: Page, stem: string) {
  const before = page.viewportSize();
  for (const [width, height] of SCREENS) {
    await page.setViewportSize({ width, height });
    await page.screenshot({ path: `${stem}-${width}.png`, fullPage: true, animations: "disabled" });
  }
  if (before) await page.setViewportSize(before);
}

/** Presses Tab until the keyboard is on an element, and fails if it never gets there. */
export async function tabTo(target: Locator) {
  await target.waitFor();
  for (let presses = 0; presses < 100; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await target.page().keyboard.press("Tab");
  }
  throw new Error(`Tab does not reach ${target}`);
}

/** Each row of a ranking as "rank name score". */
export function ranking(within: Locator) {
  return within
    .locator(".ranking li")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.querySelectorAll(".rank, .name, .score")].map((cell) => cell.textContent).join(" ")),
    );
}

/** Each row of a table as its cells' text. */
export function table(within: Locator) {
  return within
    .locator(".table tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}
