// The server behind a real nginx with default settings.
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Client, LIMITS } from "../../src/client/index.ts";
import { OPERATIONS } from "../../src/contract/operations.ts";
import { startNginx } from "../support/nginx.ts";
import { admin, ban, sha256 } from "../support/seasons.ts";
import { ADMIN_KEY, event, scratch, startServer, type TestServer, until } from "../support/server.ts";

const PLAYERS = 3000;
const headers = { authorization: `Bearer ${ADMIN_KEY}` };
const params = { season: "arena.1", revision: 1 };
const DOWNLOADS = {
  exportSeason: { path: "/v1/seasons/arena.1/standings", command: "export arena.1 -o", request: { params } },
  snapshotStandings: {
    path: admin("arena.1", "/snapshots/1/standings"),
    command: "export arena.1 --revision 1 --format jsonl -o",
    request: { params },
  },
  snapshotTeams: {
    path: admin("arena.1", "/snapshots/1/teams"),
    command: "teams export arena.1 1 -o",
    request: { params },
  },
  rewards: {
    path: admin("arena.1", "/snapshots/1/rewards"),
    command: "rewards list arena.1 1 -o",
    request: { params },
  },
  rewardDifferences: {
    path: admin("arena.1", "/snapshots/2/differences?from=1"),
    command: "rewards diff arena.1 1 2 -o",
    request: { params: { ...params, revision: 2 }, query: { from: 1 } },
  },
  exportPlayer: {
    path: "/admin/v1/players/p1/export",
    command: "players export p1 -o",
    request: { params: { player: "p1" } },
  },
  backup: { path: "/admin/v1/backup", command: "backup", request: {} },
};

let server: TestServer;
/** One nginx before the server; one before a server that dies; and a second nginx before that one. */
let whole: string;
let cut: string;
let cutTwice: string;

/** To nginx this is a server that dies in each download: the connection closes, with no reset, after a whole line. */
const dying = createServer((front) => {
  const back = connect(Number(new URL(server.url).port), "127.0.0.1");
  front.on("error", () => {}).pipe(back);
  buffer(back).then((answer) => {
    const isDownload = answer.includes("content-type: application/x-ndjson");
    const bodyAt = answer.indexOf("\r\n\r\n");
    const firstLineEnd = bodyAt + answer.toString("latin1", bodyAt).search(/["}]\n/) + 2;
    front.end(isDownload ? answer.subarray(0, firstLineEnd) : answer);
  });
});
afterAll(() => void dying.close());

beforeAll(async () => {
  server = await startServer();
  const brackets = [1, 2, 3, PLAYERS].map((max_rank) => ({ name: `top-${max_rank}`, max_rank }));
  await server.board("arena", { brackets, grace_seconds: 0, segments: ["clan"], teams: { segment: "clan" } });
  await server.apply(
    "arena",
    Array.from({ length: PLAYERS }, (_, i) => event(`p${i}`, -i, { segments: { clan: `c${i % 7}` } })),
  );
  await server.ok("POST", admin("arena.1", "/close"), {});
  await until("the freeze", () => server.ok("POST", admin("arena.1", "/approve"), { revision: 1 }));
  await server.ok("POST", "/internal/v1/seasons/arena.1/adjustments", ban("p0"));
  await server.ok("POST", admin("arena.1", "/snapshots"));
  await server.ok("POST", admin("arena.1", "/approve"), { revision: 2 });
  await once(dying.listen(0, "127.0.0.1"), "listening");
  whole = (await startNginx(server.url)).url;
  cut = (await startNginx(`http://127.0.0.1:${(dying.address() as AddressInfo).port}`)).url;
  cutTwice = (await startNginx(cut)).url;
});

const download = async (url, more = {}) => (await fetch(url, { headers: { ...headers, ...more } })).text();
const sdkText = (url, name) => text(new Client({ url, key: ADMIN_KEY }).text(name, DOWNLOADS[name].request));

test("every JSON Lines answer is tried here", () => {
  const names = Object.entries(OPERATIONS).flatMap(([name, { answer }]) => (answer === "lines" ? [name] : []));
  expect(names.sort()).toEqual(Object.keys(DOWNLOADS).sort());
});

describe.each(Object.entries(DOWNLOADS))("%s", (name, { path, command }) => {
  test("arrives unchanged, with an end line only for a client that asks", async () => {
    const direct = await download(server.url + path);
    expect(direct.split("\n").length).toBeGreaterThan(2);
    expect(sha256(await download(whole + path))).toBe(sha256(direct));
    expect(sha256(await sdkText(whole, name))).toBe(sha256(direct));
    const marked = await download(whole + path, { accept: "application/x-ndjson; end=line" });
    expect(sha256(marked)).toBe(sha256(`${direct}{"end":true}\n`));
  });

  test("fails for a plain HTTP client when it is cut", async () => {
    await expect(download(cut + path)).rejects.toThrow();
  });

  test("fails for the SDK and the command line, also where a second proxy hides the cut", async () => {
    await expect(download(cutTwice + path)).resolves.toMatch(/\n$/);
    for (const url of [cut, cutTwice]) await expect(sdkText(url, name)).rejects.toMatchObject({ code: "network" });
    const folder = scratch();
    writeFileSync(join(folder, "out"), "good");
    const { status, stderr } = await server.cli(...command.split(" "), join(folder, "out"), "--url", cutTwice);
    expect([status, stderr]).toEqual([1, expect.stringContaining("cut off")]);
    expect([readdirSync(folder), readFileSync(join(folder, "out"), "utf8")]).toEqual([["out"], "good"]);
  });
});

test("a snapshot's export hashes to its sha256", async () => {
  const { stdout } = await server.cli("export", "arena.1", "--revision", "1", "--format", "jsonl", "--url", whole);
  const { snapshots } = await server.ok("GET", admin("arena.1"));
  expect(sha256(stdout)).toBe(snapshots.find(({ revision }) => revision === 1).sha256);
});

test.each([20, 150, LIMITS.playersPerMatch])("a match token for %i players passes, and covers only them", async (n) => {
  const client = new Client({ url: whole, key: ADMIN_KEY });
  const long = (i, bytes) => `${n}-${i}`.padEnd(bytes, "x");
  const player_ids = Array.from({ length: n }, (_, i) => long(i, n === 20 ? 86 : LIMITS.idBytes));
  const boards = Array.from({ length: LIMITS.boardsPerToken }, (_, i) => long(i, LIMITS.nameBytes));
  await server.board(boards[0]);
  // JSON takes six bytes for each of these.
  const match_id = "\u0001".repeat(LIMITS.idBytes);
  const { key } = await server.ok("POST", "/admin/v1/keys", { name: match_id, roles: ["write"] });
  const { token } = await server.ok("POST", "/internal/v1/match-tokens", { match_id, player_ids, boards }, key);
  expect(token.length).toBeLessThan(8000);
  const events = [...player_ids, long(n, LIMITS.idBytes)].map((player) => event(player, 1));
  const request = { params: { season: boards[0] }, body: { events } };
  const { results }: any = await new Client({ url: whole, key: token }).call("applyScores", request);
  expect(results.map((result) => result.code ?? result.status)).toEqual([...Array(n).fill("applied"), "forbidden"]);
  expect((await client.top(boards[0])).total_players).toBe(n);
});

test("a live list is not held back in nginx's buffer", async () => {
  await server.board("live");
  const lists = new Client({ url: whole, key: ADMIN_KEY }).watchTop("live", { signal: AbortSignal.timeout(10_000) });
  const seen: number[] = [];
  for await (const { total_players } of lists) {
    if (seen.push(total_players) === 3) break;
    await server.apply("live", [event(`p${seen.length}`, 1)]);
  }
  expect(seen).toEqual([0, 1, 2]);
});

test.each([
  [[], false],
  [["--trust-proxy", "10.0.0.0/8"], false],
  [["--trust-proxy", "10.0.0.0/8, loopback"], true],
  [["--trust-proxy", "1"], true],
])("with %j, each visitor having a rate limit of their own is %s", async (flags, separate) => {
  const limited = await startServer({ args: ["--rate-limit", "2", ...flags] });
  await limited.board("open", { public: true });
  const { port } = await startNginx(limited.url, "proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;");
  const visit = async (localAddress, claimed) => {
    const socket = connect({ port, host: "127.0.0.1", localAddress });
    socket.write(`GET /v1/seasons/open/leaderboard/top HTTP/1.0\r\nX-Forwarded-For: ${claimed}\r\n\r\n`);
    return Number((await text(socket)).split(" ")[1]);
  };
  const statuses = (visitor) => Promise.all(Array.from({ length: 30 }, (_, i) => visitor(i + 2)));
  expect((await statuses((i) => visit(`127.0.0.${i}`, `192.0.2.${i}`))).includes(429)).toBe(!separate);
  await limited.stop();
});
