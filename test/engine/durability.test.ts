import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { random } from "../support/naive.ts";
import { event, startServer } from "../support/server.ts";

const PLAYERS = 50;

/** Four clients post batches of ones to a `sum` board until the server goes away. */
async function postUntilDown(server, round, batches) {
  const client = async (name) => {
    for (let n = 0; n < 2000; n++) {
      const events = Array.from({ length: PLAYERS }, (_, p) =>
        event(`p${p}`, 1, { event_id: `${round}-${name}-${n}` }),
      );
      const batch = { events, results: undefined };
      batches.push(batch);
      batch.results = await server.apply("arena", events).catch(() => undefined);
      if (!batch.results) return;
    }
  };
  await Promise.all(["a", "b", "c", "d"].map(client));
}

test("kill -9 under load loses no answered event and counts none twice", async () => {
  const next = random(9);
  let server = await startServer();
  await server.board("arena", { operator: "sum" });
  let sent = 0;
  for (let round = 0; round < 4; round++) {
    const batches: any[] = [];
    const load = postUntilDown(server, round, batches);
    while (batches.length < 30) await sleep(5);
    await sleep(next(100));
    await server.stop("SIGKILL");
    await load;

    server = await startServer({ data: server.data });
    const answered = batches.filter((batch) => batch.results);
    const scores = new Set((await server.entries("arena")).map((entry) => entry.score));
    expect(scores.size).toBe(1);
    expect([...scores][0]).toBeGreaterThanOrEqual(sent + answered.length);

    const again = await server.apply(
      "arena",
      batches.slice(-150).flatMap((batch) => batch.events),
    );
    for (const [i, { results }] of batches.slice(-150).entries()) {
      const repeated = again.slice(i * PLAYERS, (i + 1) * PLAYERS);
      if (results) expect(repeated).toEqual(results.map((result) => ({ ...result, status: "duplicate" })));
    }
    sent += batches.length;
    expect((await server.entries("arena")).map((entry) => entry.score)).toEqual(Array(PLAYERS).fill(sent));
  }
});

test("SIGTERM answers what it has taken in, and exits 0", async () => {
  const server = await startServer();
  await server.board("arena", { operator: "sum" });
  const batches: any[] = [];
  const load = postUntilDown(server, 0, batches);
  while (batches.length < 30) await sleep(5);
  expect(await server.stop("SIGTERM")).toEqual([0, null]);
  await load;
  const restarted = await startServer({ data: server.data });
  expect((await restarted.entries("arena"))[0].score).toBe(batches.filter((batch) => batch.results).length);
});

test("a second server on the same folder is refused, and the first goes on", async () => {
  const server = await startServer();
  await expect(startServer({ data: server.data })).rejects.toThrow(/another .*server|in use/i);
  await server.board("arena");
  expect((await server.apply("arena", [event("ana", 1)]))[0].status).toBe("applied");
});
