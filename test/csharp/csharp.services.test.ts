// The C# client on Mono, against a real server behind a proxy that the tests make unreliable.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request as httpRequest, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { CSHARP_PACKAGE, compileClient, compileProgram } from "../support/csharp.ts";
import { ADMIN_KEY, scratch, startServer, type TestServer, until } from "../support/server.ts";
import { ROOT, USER_ENV } from "../support/shell.ts";

const folder = scratch();
let server: TestServer;

beforeAll(async () => {
  await compileClient(folder);
  await compileProgram(folder, join(import.meta.dirname, "Scenarios.cs"));
  server = await startServer();
});

interface Exchange {
  path: string;
  body: string;
  lastEventId: unknown;
  at: number;
  response: ServerResponse;
  /** Sends the request on. `instead` takes the place of passing the answer back. */
  forward(instead?: (answer: string) => unknown): void;
}

/** Starts a scenario of Scenarios.cs, whose requests all go to `handle`. */
async function start(scenario: string, handle = (exchange: Exchange): unknown => exchange.forward()) {
  const exchanges: Exchange[] = [];
  const proxy = createServer(async (request, response) => {
    const { method, headers, url: path = "" } = request;
    const body = await text(request).catch(() => "");
    const forward = (instead) => {
      const upstream = httpRequest(server.url, { method, path, headers }, (answer) => {
        if (instead) return text(answer).then(instead, () => response.destroy());
        pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {});
      });
      upstream.on("error", () => response.destroy()).end(body);
    };
    exchanges.push({ path, body, lastEventId: headers["last-event-id"], at: performance.now(), response, forward });
    handle(exchanges.at(-1)!);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const env = { ...USER_ENV, RANKLEDGER_URL: url, RANKLEDGER_KEY: ADMIN_KEY };
  const running = promisify(execFile)("mono", ["program.exe", scenario], { cwd: folder, env });
  onTestFinished(() => {
    running.child.kill("SIGKILL");
    proxy.close().closeAllConnections();
  });
  const seen = running.then(({ stdout }) => JSON.parse(stdout.trim().split("\n").at(-1)!));
  return { exchanges, child: running.child, seen };
}

test("scores, times and ids are exact in a culture that writes them otherwise", async () => {
  expect(await (await start("scores")).seen).toEqual({
    scores: ["9007199254740.991", "-1234.5", "81.072", "81.072", "0.3", "1073741824", "7"],
    tuple: true,
    nan: "argument",
    dots: "argument",
    entry: ['a/b ü?#%2F"\\😀', { note: "line\n\u2028é", splits: [-1.5, 1e-7] }, true, 37.5],
  });
});

test("a game records whole matches, reads ranks, teams and leagues, and pays once", async () => {
  expect(await (await start("game")).seen).toEqual({
    badMatch: "score_out_of_range",
    afterBadMatch: 0,
    match: ["applied:2", "applied:3", "applied:1"],
    again: "duplicate",
    rejected: "score_out_of_range",
    pages: "cy:1 ana:2 | bo:3",
    neighbors: "ana:2 bo:3",
    ranks: "bo:2 -",
    friends: "cy:1 bo:2",
    unranked: [null, null, null],
    teams: "owls:90 foxes:70 | foxes:70",
    members: 2,
    league: "bronze promote stay",
    owed: ["war.1:500"],
    playerWrites: "forbidden",
    claims: ["claimed:500", "duplicate:500"],
    otherClaim: "already_claimed",
    stillOwed: 0,
  });
});

test("through lost answers and a kill -9, nothing is lost or doubled, and a watch catches up", async () => {
  await server.board("points", { operator: "sum" });
  let writes = 0;
  let restarted: Promise<unknown> | undefined;
  const { exchanges, seen } = await start("restart", ({ body, response, forward }) => {
    if (body === "" || ++writes % 15 !== 0) return forward();
    // The server has recorded this write, and the client never hears of it.
    forward(() => {
      if (writes >= 30)
        restarted ??= server.stop().then(async () => (server = await startServer({ data: server.data })));
      response.destroy();
    });
  });
  expect(await seen).toEqual({ statuses: ["applied", "duplicate"], watched: (3000 * 3001) / 2 + 60 });
  expect(await restarted).toBeDefined();

  const totals = { ana: 30, bo: 30 };
  for (let n = 1; n <= 3000; n++) totals[`p${n % 10}`] = (totals[`p${n % 10}`] ?? 0) + n;
  const entries = await server.entries("points");
  expect(Object.fromEntries(entries.map(({ player_id, score }) => [player_id, score]))).toEqual(totals);
  const sent = exchanges.flatMap(({ body }) => (body ? JSON.parse(body).events : []));
  expect(sent.length).toBeGreaterThan(3060);
  expect(new Set(sent.map((event) => JSON.stringify(event))).size).toBe(3060);
  expect(writes).toBeLessThan(600);
});

test("it waits as it is told, repeats only what is safe, reads its own writes, and can be cancelled", async () => {
  for (const board of ["busy", "cut", "narrow", "behind"]) await server.board(board);
  const tries = {};
  const { exchanges, seen } = await start("retries", ({ path, body, response, forward }) => {
    const board = /seasons\/(\w+)/.exec(path)![1];
    tries[board] = (tries[board] ?? 0) + 1;
    if (board === "silent") return;
    if (board === "dropped") return response.destroy();
    if (board === "away") return response.writeHead(503, { "retry-after": "3600" }).end("<h1>Away</h1>");
    if (board === "busy" && tries[board] === 1) return response.writeHead(429, { "retry-after": "1" }).end();
    if (board === "narrow" && body.length > 8000) return response.writeHead(413).end("<h1>Too large</h1>");
    if (board === "cut" && tries[board] === 1) {
      return forward((answer) =>
        response
          .writeHead(200, { "content-length": answer.length })
          .write(answer.slice(0, 9), () => response.destroy()),
      );
    }
    if (board === "behind" && body === "" && !path.includes("min_version=1")) {
      const problem = { code: "not_ranked", detail: "", season_id: "behind.1", leaderboard_version: 0 };
      return response.writeHead(404).end(JSON.stringify(problem));
    }
    forward();
  });
  expect(await seen).toEqual({
    busy: "applied",
    cut: "duplicate",
    away: "bad_response",
    close: "network",
    narrow: ["bad_response"],
    behind: 1,
    cancelled: "cancelled",
    neverSent: "cancelled",
    timeout: "network",
    disposed: "cancelled",
  });
  expect(exchanges[1].at - exchanges[0].at).toBeGreaterThan(1000);
  expect(tries).toMatchObject({ busy: 2, away: 1, dropped: 1 });
  expect(tries).not.toHaveProperty("unsent");
  expect(await server.entries("narrow")).toHaveLength(199);
});

test("five watches share a client, call back on the main thread, outlast a silent stream, and hang up", async () => {
  const { exchanges, child, seen } = await start("live", ({ path, lastEventId, response, forward }) => {
    if (!path.includes("stalled")) return forward();
    const version = Number(lastEventId ?? 0) + 1;
    response.writeHead(200, { "content-type": "text/event-stream" });
    // One whole event and half of the next. Then the stream is silent, or ends.
    response.write(`id: ${version}\ndata: {"leaderboard_version":${version}}\n\nid: 99\ndata: {"leader`);
    if (version === 2) response.end();
  });
  await Promise.race([once(child.stdout!, "data"), seen]);
  await until("every stream to close", () => exchanges.every(({ response }) => response.closed), 5);
  child.stdin!.end("\n");
  expect(await seen).toEqual({
    lists: ["ana:1", "ana:1", "owls:5", "owls:5", "ana:1"],
    threads: 1,
    refused: "board_not_found",
    versions: [1, 2, 3],
  });
});

test("the package is whole for Unity, has the product's version, and uses no reflection", () => {
  const paths = readdirSync(CSHARP_PACKAGE, { recursive: true, encoding: "utf8" }).filter(
    (path) => !/^(bin|obj)/.test(path),
  );
  const read = (path) => readFileSync(join(CSHARP_PACKAGE, path), "utf8");
  const metas = paths.filter((path) => path.endsWith(".meta")).sort();
  expect(metas).toEqual(paths.flatMap((path) => (path.endsWith(".meta") ? [] : `${path}.meta`)).sort());
  expect(new Set(metas.map((path) => /^guid: ([0-9a-f]{32})$/m.exec(read(path))![1])).size).toBe(metas.length);
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(JSON.parse(read("package.json")).version).toBe(version);
  expect(read("Rankledger.csproj")).toContain(`<Version>${version}</Version>`);
  // The assembly lists every type and method that it calls by name.
  const names = readFileSync(join(folder, "Rankledger.dll"), "latin1").split("\0");
  expect(names).toContain("System.Net.Http");
  const reflection =
    /^(Activator|GetType|(Member|Method|Field|Property)Info|Microsoft\.CSharp|System\.(Linq\.Expressions|Runtime\.Serialization).*)$/;
  expect(names.filter((name) => reflection.test(name))).toEqual([]);
});
