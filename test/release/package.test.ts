// The last commit, as a user gets it: cloned, packed, and installed outside the checkout.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { compileClient, compileProgram } from "../support/csharp.ts";
import { envFor, expectPrinted, samples } from "../support/samples.ts";
import { scratch, startServer, until } from "../support/server.ts";
import { ROOT, run, USER_ENV } from "../support/shell.ts";

const clone = scratch();
let packed: Promise<{ filename: string; files: { path: string }[] }> | undefined;
const pack = () => (packed ??= run(clone, ["npm", "pack", "--json"]).then((json) => JSON.parse(json)[0]));

beforeAll(() => run(clone, ["git", "clone", "-q", ROOT, "."]));

/** Runs a command that ends at a server, in a process group of its own, and gives the server's address. */
async function serve(cwd: string, [program, ...words]: string[]) {
  const child = spawn(program, words, { cwd, env: { ...USER_ENV, RANKLEDGER_PORT: "0" }, detached: true });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid!, "SIGKILL");
    await closed;
  });
  const address = () => /rankledger is at (http:[^\s;]+)[\s;]/.exec(output)?.[1];
  await until("the server", () => address() || child.exitCode !== null, 240);
  expect(address(), output).toBeDefined();
  return { url: address()!, output: () => output };
}

async function expectConsole(url: string) {
  const page = await (await fetch(url)).text();
  const script = await fetch(url + /src="(\/assets\/[^"]+\.js)"/.exec(page)![1]);
  expect(script.headers.get("content-type")).toContain("javascript");
}

test("in a fresh clone, npm start ends at the demo and says how to see a rank", async () => {
  const commands = samples("README.md", "sh", "npm start")
    .join("")
    .match(/^npm \w+/gm);
  // The next test runs the second.
  expect(commands).toEqual(["npm start", "npm test"]);
  const { url, output } = await serve(clone, ["npm", "start"]);
  const [, hint] = await until("the hint", () => /(curl \S+)\n/.exec(output()));
  expect(JSON.parse(await run(clone, hint.split(" "))).rank).toBeGreaterThan(0);
  await expectConsole(url);
  expect(await run(clone, ["git", "status", "--porcelain"])).toBe("");
});

test("npm test builds again only after a change", async () => {
  const builtAt = async () => {
    await run(clone, ["npm", "test", "--", "src/rules/scores/score.test.ts"]);
    return statSync(join(clone, "dist/index.js")).mtimeMs;
  };
  const first = await builtAt();
  expect(await builtAt()).toBe(first);
  const source = join(clone, "src/index.ts");
  writeFileSync(source, readFileSync(source));
  expect(await builtAt()).toBeGreaterThan(first);
  expect(statSync(join(clone, "dist/cli/main.js")).mode & 0o100).toBe(0o100);
});

test("the tarball is sound and holds only the product, and the lock file names no registry", async () => {
  const { filename, files } = await pack();
  await run(clone, [join(ROOT, "node_modules/.bin/publint"), "run", filename, "--strict"]);
  const paths = files.map(({ path }) => path);
  expect(paths.filter((path) => !/^(dist\/|ops\/|package\.json|README|LICENSE)/.test(path))).toEqual([]);
  expect(paths.filter((path) => /\.map$|\.test\./.test(path))).toEqual([]);
  expect(readFileSync(join(clone, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});

const PROGRAM = `
  import { open } from "rankledger";
  import { Client } from "rankledger/client";
  const ledger = await open({ data: "embedded" });
  await ledger.putBoard("own");
  const { rank } = await ledger.submit("own", { player_id: "ana", score: 1 }, { rank: true });
  await ledger.close();
  const client = new Client({ url: process.argv[2], key: process.argv[3] });
  console.log(rank, (await client.rank("arena", "cy")).rank);`;

test.each<[string, () => Promise<string[]>]>([
  ["the tarball", async () => [join(clone, (await pack()).filename)]],
  ["the tarball with --ignore-scripts", async () => [join(clone, (await pack()).filename), "--ignore-scripts"]],
  ["a git URL", async () => [`git+${pathToFileURL(clone)}`]],
])("installed from %s, it serves, imports, ranks and embeds", async (_, source) => {
  const project = scratch();
  writeFileSync(join(project, "package.json"), "{}");
  writeFileSync(join(project, "scores.csv"), "player,score\nana,90\nbo,70\ncy,80\n");
  writeFileSync(join(project, "program.mjs"), PROGRAM);
  await run(project, ["npm", "install", "--no-audit", "--prefer-offline", ...(await source())]);

  const bin = join(project, "node_modules/.bin/rankledger");
  const { url } = await serve(project, [bin, "serve"]);
  await run(project, [bin, "boards", "create", "arena"]);
  await run(project, [bin, "import", "arena", "scores.csv"]);
  expect(JSON.parse(await run(project, [bin, "rank", "arena", "bo", "--json"]))).toMatchObject({ rank: 3, score: 70 });
  await expectConsole(url);
  const key = readFileSync(join(project, "rankledger-data/admin.key"), "utf8").trim();
  expect(await run(project, [process.execPath, "program.mjs", url, key])).toBe("1 2\n");
});

const TYPED_MISTAKES = `
  import { Client, type Entry } from "rankledger-client";
  export async function check(client: Client): Promise<Entry[]> {
    // @ts-expect-error: an event needs a score
    await client.submit("arena", { player_id: "ana" });
    // @ts-expect-error: there is no such order
    await client.call("putBoard", { params: { board: "arena" }, body: { order: "up" } });
    // @ts-expect-error: a rank is a number
    const rank: string | undefined = (await client.rank("arena", "ana"))?.rank;
    return (await client.top("arena")).entries;
  }`;

test.each(samples("docs/sdk.md", "sh", "npm install"))(
  "the SDK alone needs no other package or types: %s",
  async (install) => {
    const project = scratch();
    writeFileSync(join(project, "package.json"), "{}");
    const COMMIT = (await run(clone, ["git", "rev-parse", "HEAD"])).trim();
    const sources = { CLONE: clone, COMMIT, REPOSITORY_URL: pathToFileURL(clone).href };
    await run(project, ["sh", "-ec", install], {
      ...sources,
      npm_config_prefer_offline: "true",
      npm_config_audit: "false",
    });
    expect(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."))).toEqual([
      "rankledger-client",
    ]);
    const installed = join(project, "node_modules/rankledger-client");
    const versionIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).version;
    expect(versionIn(installed)).toBe(versionIn(clone));
    await run(project, [join(ROOT, "node_modules/.bin/publint"), "run", installed, "--strict", "--pack", "false"]);

    const [first] = readFileSync(join(clone, "docs/sdk.md"), "utf8").match(/(?<=```ts\n).*?(?=```)/s)!;
    const program = `declare const process: { env: Record<string, string> };\n${first.replace("rankledger/client", "rankledger-client")}`;
    writeFileSync(join(project, "program.mts"), program);
    writeFileSync(join(project, "mistakes.mts"), TYPED_MISTAKES);
    const compilerOptions = {
      strict: true,
      module: "NodeNext",
      lib: ["ES2022", "DOM"],
      types: [],
      skipLibCheck: false,
    };
    writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    await run(project, [process.execPath, join(ROOT, "node_modules/typescript/bin/tsc")]);
    expectPrinted(program, await run(project, [process.execPath, "program.mjs"], envFor((await startServer()).url)));
  },
);

test.each<[string, string]>([
  ["its tarball", `tar -xzf "$(npm pack --silent "${join(clone, "packages/csharp")}")"`],
  ["a git URL", `git clone -q --depth 1 "${pathToFileURL(clone)}" repository && mv repository/packages/csharp package`],
])("the C# package, from %s, compiles and plays a race", async (_, fetchPackage) => {
  const project = scratch();
  await run(project, ["sh", "-ec", fetchPackage]);
  expect(readdirSync(join(project, "package/Runtime"))).toContain("Rankledger.asmdef.meta");
  await compileClient(project, join(project, "package"));
  const [program] = samples("docs/csharp.md", "csharp");
  writeFileSync(join(project, "Program.cs"), program);
  expectPrinted(
    program,
    await run(project, await compileProgram(project, "Program.cs"), envFor((await startServer()).url)),
  );
});
