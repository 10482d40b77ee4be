// The same build on the other runtimes, with several HTTP threads, and the SDK's own package.
// They come from npm, into a folder that git ignores.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { Client } from "../../src/client/index.ts";
import { openPage } from "../support/browser.ts";
import { seriesIn } from "../support/metrics.ts";
import { ADMIN_KEY, event, scratch, startServer, until } from "../support/server.ts";
import { ROOT, run } from "../support/shell.ts";

const FOLDER = join(ROOT, ".ci/runtimes");

beforeAll(async () => {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(
    join(FOLDER, "package.json"),
    JSON.stringify({ dependencies: { bun: "1", deno: "2", node: "24", workerd: "1" } }),
  );
  await run(FOLDER, ["npm", "install", "--no-audit"]);
});

/** On a connection of its own, so that the kernel picks a thread anew. */
function freshGet(url: string): Promise<any> {
  return new Promise((resolve, reject) =>
    get(url, { agent: false }, (answer) => resolve(json(answer))).on("error", reject),
  );
}

test.each(["node", "bun"])("%s serves on three threads, closes a season, and restarts", async (name) => {
  const options = { runtime: join(FOLDER, "node_modules/.bin", name), args: ["--threads", "3"] };
  const server = await startServer(options);
  await server.board("arena", { public: true, grace_seconds: 0 });
  await server.apply(
    "arena",
    Array.from({ length: 5000 }, (_, i) => event(`p${i}`, i * 2)),
  );

  for (let round = 0; round < 30; round++) {
    await server.apply("arena", [event("climber", round * 2 + 1)]);
    expect((await freshGet(`${server.url}/v1/seasons/arena/players/climber/rank`)).rank).toBe(5000 - round);
  }
  expect(seriesIn((await server.call("GET", "/metrics")).text)).toMatchObject({
    'rankledger_requests_total{operation="rank",code="2xx"}': 30,
    'rankledger_events_total{outcome="applied"}': 5030,
  });

  const client = new Client({ url: server.url, key: ADMIN_KEY });
  const live = client.watchTop("arena", { limit: 1 });
  expect((await live.next()).value.entries[0].player_id).toBe("p4999");
  await client.submit("arena", { player_id: "climber", score: 10_000 });
  expect((await live.next()).value.entries[0].player_id).toBe("climber");
  await live.return(undefined);

  await server.ok("POST", "/admin/v1/seasons/arena.1/close", {});
  await until("the freeze", async () => (await server.ok("GET", "/admin/v1/seasons/arena.1")).status === "FROZEN");
  const entries = await server.entries("arena.1");
  expect(entries).toHaveLength(5001);
  expect(await server.stop("SIGTERM")).toEqual([0, null]);

  const again = await startServer({ ...options, data: server.data });
  expect(await again.entries("arena.1")).toEqual(entries);
  expect(await again.cli("verify", "arena.1")).toMatchObject({ status: 0 });
  expect(server.output() + again.output()).not.toMatch(/"level":[456]0/);
});

/** Uses all that the SDK asks of a runtime: ids, batches, errors, a live stream, a download and an abort. */
const PLAY = `async function play({ Client }, url, key, board) {
  const client = new Client({ url, key });
  await client.putBoard(board, { max_score: 100 });
  const seen = [];
  const stop = new AbortController();
  for await (const { entries } of client.watchTop(board, { signal: stop.signal })) {
    if (entries.length === 2) stop.abort();
    else await Promise.all(["ana", "bo"].map((player_id, score) => client.submit(board, { player_id, score })));
  }
  seen.push((await client.rank(board, "ana")).rank);
  seen.push(await client.submit(board, { player_id: "cy", score: 999 }).catch((error) => error.code));
  for await (const entry of client.lines("exportSeason", { params: { season: board } })) seen.push(entry.player_id);
  return seen.join(" ");
}`;

const WORKER = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "main", worker = (compatibilityDate = "2025-01-01", modules = [
    (name = "worker.mjs", esModule = embed "worker.mjs"), (name = "sdk.mjs", esModule = embed "sdk.mjs")])),
  (name = "internet", network = (allow = ["local"]))]);`;

test("the SDK's package runs on Bun, Deno, Cloudflare's workerd and Chromium", async () => {
  const [folder, server] = [scratch(), await startServer()];
  await run(ROOT, [process.execPath, "packages/client/build.js"]);
  copyFileSync(join(ROOT, "packages/client/dist/index.js"), join(folder, "sdk.mjs"));
  const play = (board) => `(${PLAY})(sdk, "${server.url}", "${ADMIN_KEY}", "${board}")`;
  const sdk = 'import * as sdk from "./sdk.mjs";';
  const expected = "2 score_out_of_range bo ana";
  const tool = (name, ...words) =>
    run(folder, [join(FOLDER, "node_modules/.bin", name), ...words], { DENO_NO_UPDATE_CHECK: "1" });

  for (const name of ["bun", "deno"])
    writeFileSync(join(folder, `${name}.mjs`), `${sdk} console.log(await ${play(name)});`);
  expect(await tool("bun", "bun.mjs")).toBe(`${expected}\n`);
  expect(await tool("deno", "run", "--allow-net=127.0.0.1", "deno.mjs")).toBe(`${expected}\n`);

  writeFileSync(
    join(folder, "worker.mjs"),
    `${sdk} export default { async test() { console.log(await ${play("edge")}); } };`,
  );
  writeFileSync(join(folder, "config.capnp"), WORKER);
  expect(await tool("workerd", "test", "config.capnp")).toContain(expected);

  const page = await openPage(server, "/healthz", { failures: /404/ });
  const address = `data:text/javascript;base64,${readFileSync(join(folder, "sdk.mjs"), "base64")}`;
  expect(await page.evaluate(`import("${address}").then((sdk) => ${play("browser")})`)).toBe(expected);
});
