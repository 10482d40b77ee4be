// A comment after `console.log(…);` in a page, or a line that starts with `# ` in a script, is what must be printed.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_KEY, event, scratch, startServer } from "./support/server.ts";
import { ROOT, run } from "./support/shell.ts";

const captures = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]);

/** A user's project, with the package and Node's types installed. */
function project() {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/rankledger"), "junction");
  symlinkSync(join(ROOT, "node_modules/@types"), join(folder, "node_modules/@types"), "junction");
  return folder;
}

test.each(["README.md", "docs/sdk.md", "docs/recipes.md"])(
  "the examples in %s compile, run, and print what they say",
  async (page) => {
    const text = readFileSync(join(ROOT, page), "utf8");
    const programs = captures(text, /```ts\n(.*?)```/gs);
    const scripts = captures(text, /```sh\n(.*?)```/gs).filter((script) => script.startsWith("curl"));
    expect(programs.length + scripts.length).toBeGreaterThan(0);
    const folder = project();
    const env = { RANKLEDGER_URL: (await startServer()).url, RANKLEDGER_KEY: ADMIN_KEY };

    for (const script of scripts) {
      const printed = await run(folder, ["sh", "-ec", script], env);
      for (const promised of captures(script, /^# (.*)$/gm)) expect(printed).toContain(promised);
      expect(printed).not.toContain("rejected");
    }

    if (programs.length === 0) return;
    for (const [i, program] of programs.entries()) writeFileSync(join(folder, `${i}.mts`), program);
    const compilerOptions = { strict: true, module: "NodeNext", types: ["node"], skipLibCheck: true };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    await run(folder, [process.execPath, join(ROOT, "node_modules/typescript/bin/tsc")]);
    for (const [i, program] of programs.entries()) {
      const printed = await run(folder, [process.execPath, `${i}.mjs`], { ...env, FORCE_COLOR: "0" });
      expect(printed.split("\n")).toEqual(expect.arrayContaining(captures(program, /console\.log\(.*; \/\/ (.*)$/gm)));
    }
  },
);

/** Pages whose shell examples run in order, on a board `arena` with two players. */
const SHELL_PAGES = [
  "backups",
  "boards",
  "competitions",
  "corrections",
  "exporting",
  "leagues",
  "players",
  "proxies",
  "rewards",
  "series",
  "snapshots",
  "teams",
  "webhooks",
];

test.each(SHELL_PAGES)("the commands in docs/%s.md run, and print what they say", async (page) => {
  const server = await startServer({ env: { RANKLEDGER_ALLOW_PRIVATE_WEBHOOKS: "true" } });
  await server.ok("PUT", "/admin/v1/boards/arena", { brackets: [{ name: "gold", max_rank: 1 }] });
  const events = [event("ana", 900, { match_id: "m-7" }), event("bo", 750)];
  await server.ok("POST", "/internal/v1/seasons/arena/scores:apply", { events });
  if (page === "rewards") {
    const season = "/admin/v1/seasons/arena.1";
    await server.ok("POST", `${season}/close`, { grace_seconds: 0 });
    await expect.poll(async () => (await server.ok("GET", season)).status, { timeout: 20_000 }).toBe("FROZEN");
    await server.ok("POST", `${season}/approve`, { revision: 1 });
  }

  const scripts = captures(readFileSync(join(ROOT, `docs/${page}.md`), "utf8"), /```sh\n(.*?)```/gs);
  expect(scripts.length).toBeGreaterThan(0);
  const folder = scratch();
  const env = { RANKLEDGER_URL: server.url, RANKLEDGER_KEY: ADMIN_KEY, RECEIVER_URL: `${server.url}/hook` };
  const command = `rankledger() { "${process.execPath}" "${join(ROOT, "dist/cli/main.js")}" "$@"; }\n`;
  for (const script of scripts) {
    const printed = await run(folder, ["sh", "-ec", command + script], env);
    for (const promised of captures(script, /^# (.*)$/gm)) expect(printed).toContain(promised);
  }
});

test("every link between pages leads to a file, and to a heading in it", () => {
  const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const pages = ["README.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)].map((page) => join(ROOT, page));
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = pages.flatMap((page) =>
    captures(readFileSync(page, "utf8"), /\]\((?!https?:)([^)]+)\)/g)
      .filter((link) => {
        const [path, heading] = link.split("#");
        const file = path ? join(dirname(page), path) : page;
        if (!existsSync(file)) return true;
        return (
          heading &&
          !captures(readFileSync(file, "utf8"), /^#+ (.*)$/gm)
            .map(anchor)
            .includes(heading)
        );
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
