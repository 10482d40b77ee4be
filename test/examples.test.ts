// Every sample in the README and the docs is run. Shell and TypeScript are run here, page by page, on a server that has a
// board `arena` with two players. Any other sample needs a test that asks for it with `samples`, here or elsewhere.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startReceiver } from "./support/receiver.ts";
import { blocksIn, blocksOf, captures, envFor, expectPrinted, PAGES, runScripts, samples } from "./support/samples.ts";
import { ADMIN_KEY, event, scratch, startServer, type TestServer, until } from "./support/server.ts";
import { ROOT, run } from "./support/shell.ts";

/** These commands take the published measurements, which need hours and a quiet machine. */
const NOT_RUN = [["docs/benchmarks.md", "text", "npm run bench"]];

const CLAIMS = readdirSync(join(ROOT, "test"), { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".test.ts"))
  .flatMap((path) => captures(readFileSync(join(ROOT, "test", path), "utf8"), /\bsamples\(("[^()]*")\)/g))
  .map((given) => JSON.parse(`[${given}]`));

function unclaimed(page: string, blocks = blocksOf(page)) {
  const claims = [...CLAIMS, ...NOT_RUN].filter(([claimed]) => claimed === page);
  return blocks.filter(
    (block) => !claims.some(([, language, start = ""]) => block.language === language && block.code.startsWith(start)),
  );
}

const isRunHere = ({ language }) => language === "sh" || language === "ts";

test("no sample is left that nothing runs", () => {
  const left = (page, blocks?) =>
    unclaimed(page, blocks)
      .filter((block) => !isRunHere(block))
      .map(({ code }) => `${page}: ${code}`);
  expect(PAGES.flatMap((page) => left(page))).toEqual([]);
  const planted = blocksIn("1. Run:\n\n   ```go\n   main()\n   ```\n\n```\nls\n```\n\n```\n─► drawing\n```\n");
  expect(left("README.md", planted)).toEqual(["README.md: main()\n", "README.md: ls\n"]);
});

async function startArena({ isEmpty = false } = {}) {
  const server = await startServer({ env: { RANKLEDGER_ALLOW_PRIVATE_WEBHOOKS: "true" } });
  onTestFinished(async () => void (await server.stop()));
  if (isEmpty) return server;
  await server.board("arena", { brackets: [{ name: "gold", max_rank: 1 }] });
  await server.apply("arena", [event("ana", 900, { match_id: "m-7" }), event("bo", 750)]);
  return server;
}

async function finishArena(server: TestServer) {
  const season = "/admin/v1/seasons/arena.1";
  await server.ok("POST", `${season}/close`, { grace_seconds: 0 });
  await until("the freeze", async () => (await server.ok("GET", season)).status === "FROZEN");
  await server.ok("POST", `${season}/approve`, { revision: 1 });
}

/** Pages that make `arena` themselves. */
const FROM_NOTHING = ["README.md", "docs/api.md"];

/** What a page takes for granted besides. Each gives the replacements for its samples, if any. */
const SET_UP: Record<string, (server: TestServer, folder: string) => Promise<unknown>> = {
  "docs/erasure.md": async (_, folder) => writeFileSync(join(folder, "leavers.txt"), "bo\n"),
  "docs/importing.md": async (_, folder) =>
    writeFileSync(join(folder, "finishers.csv"), "place,name,time\n1,ana,2:31:07\n2,bo,2:40:00\n"),
  "docs/merging.md": async (server) => void (await server.apply("arena", [event("guest-17", 950)])),
  "docs/operating.md": async (_, folder) => ({ "/var/lib/rankledger": join(folder, "data") }),
  "docs/rewards.md": finishArena,
  "docs/seasons.md": async () => ({
    "--grace-seconds 60":
      "--grace-seconds 0; for _ in {1..50}; do [[ $(rankledger seasons show arena.1) = *FROZEN* ]] && break; done",
  }),
  "docs/snapshots.md": async (server) => {
    await finishArena(server);
    const ban = { adjustment_id: "a", kind: "ban", player_id: "bo", reason: "a reason for revision 2" };
    await server.ok("POST", "/internal/v1/seasons/arena.1/adjustments", ban);
  },
};

/** A user's project, with the package, Node's types and a library for webhooks installed. */
function project() {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/rankledger"), "junction");
  for (const name of ["@types", "standardwebhooks"]) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name), "junction");
  }
  return folder;
}

/** What a sample with no imports takes for granted. */
const CLIENT = `import { Client } from "rankledger/client";
const client = new Client({ url: process.env.RANKLEDGER_URL!, key: process.env.RANKLEDGER_KEY });
`;

test.each(PAGES.filter((page) => unclaimed(page).some(isRunHere)))(
  "the samples in %s run, and print what they say",
  async (page) => {
    const inLanguage = (wanted) => unclaimed(page).flatMap(({ language, code }) => (language === wanted ? code : []));
    const server = await startArena({ isEmpty: FROM_NOTHING.includes(page) });
    const folder = project();
    const replace = (await SET_UP[page]?.(server, folder)) as Record<string, string> | undefined;
    await runScripts(server.url, inLanguage("sh"), { folder, replace });

    const programs = inLanguage("ts").map((code) => (/^import /m.test(code) ? code : CLIENT + code));
    if (programs.length === 0) return;
    for (const [i, program] of programs.entries()) writeFileSync(join(folder, `${i}.mts`), program);
    const compilerOptions = { strict: true, module: "NodeNext", types: ["node"], skipLibCheck: true };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    await run(folder, [process.execPath, join(ROOT, "node_modules/typescript/bin/tsc")]);
    for (const [i, program] of programs.entries()) {
      expectPrinted(program, await run(folder, [process.execPath, `${i}.mjs`], envFor(server.url)));
    }
  },
);

test("the commands for webhooks run, a notice has the fields shown, and the check accepts it", async () => {
  const [server, receiver, folder] = [await startArena(), await startReceiver(), project()];
  const { id, secret } = await server.ok("POST", "/admin/v1/webhooks", { url: receiver.url, events: ["season.final"] });
  await finishArena(server);
  const { body, headers } = await until("the notice", () => receiver.posts[0]);
  const replace = { " ID ": ` ${id} `, "msg_1f0c…": headers["webhook-id"] };
  await runScripts(server.url, samples("docs/webhooks.md", "sh"), { env: { RECEIVER_URL: receiver.url }, replace });

  const fields = (json: string) => captures(json, /"(\w+)":/g).sort();
  for (const shown of samples("docs/webhooks.md", "json")) expect(fields(shown)).toEqual(fields(body));
  for (const check of samples("docs/webhooks.md", "js")) {
    const given = `const [secret, rawBody, headers] = ${JSON.stringify([secret, body, headers])};\n`;
    writeFileSync(join(folder, "check.mjs"), `${given}${check}console.log(notice.type);`);
    expect(await run(folder, [process.execPath, "check.mjs"])).toBe("season.final\n");
  }
});

test("the requests, settings and answers that the docs show are the server's", async () => {
  const server = await startArena();
  for (const path of captures(samples("docs/api.md", "text").join(""), /^(?:GET )?(.+)$/gm)) {
    const { body, headers } = await fetch(server.url + path, { headers: { authorization: `Bearer ${ADMIN_KEY}` } });
    expect(headers.get("content-type"), path).toContain("text/event-stream");
    await body!.cancel();
  }

  const league = { divisions: ["bronze", "gold"], size: 10, promote: 1, demote: 1 };
  for (const [i, json] of samples("docs/rewards.md", "json").entries()) {
    expect(await server.board(`paying-${i}`, { league, ...JSON.parse(json) })).toMatchObject(JSON.parse(json));
  }

  await server.board("cup", { operator: "sum" });
  await server.apply("cup", [event("cy", 9), event("ana", 7), event("guest-17", 5)]);
  const merged = await server.ok("POST", "/admin/v1/players/guest-17:merge", {
    into: "ana",
    merge_id: "m",
    reason: "linked",
  });
  for (const json of samples("docs/merging.md", "json")) expect(merged).toMatchObject(JSON.parse(json));

  for (const json of samples("docs/corrections.md", "json")) {
    expect(await server.ok("POST", "/internal/v1/seasons/arena/adjustments", JSON.parse(json))).toMatchObject({
      status: "applied",
    });
  }

  await server.ok("DELETE", "/admin/v1/boards/arena?confirm=arena");
  const file = join(scratch(), "boards.yaml");
  for (const yaml of samples("docs/boards.md", "yaml")) {
    writeFileSync(file, yaml);
    expect(await server.cli("boards", "apply", file)).toMatchObject({ status: 0 });
  }
});

test("every link between pages leads to a file, and to a heading in it", () => {
  const pages = PAGES.map((page) => join(ROOT, page));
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
