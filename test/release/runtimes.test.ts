// The same build on the other runtimes, with several HTTP threads. They come from npm, into a folder that git ignores.
import { mkdirSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { Client } from "../../src/client/index.ts";
import { seriesIn } from "../support/metrics.ts";
import { ADMIN_KEY, event, startServer, until } from "../support/server.ts";
import { ROOT, run } from "../support/shell.ts";

const FOLDER = join(ROOT, ".ci/runtimes");

beforeAll(async () => {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, "package.json"), JSON.stringify({ dependencies: { bun: "1", node: "24" } }));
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
