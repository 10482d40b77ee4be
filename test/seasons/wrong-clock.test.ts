import { describe, expect, test } from "vitest";
import { openNode, START } from "../support/engine.ts";
import { admin, audit, DAY, MINUTE, pass, places, play } from "../support/seasons.ts";

const settings = {
  schedule: { every: "day" },
  auto_approve: true,
  retention_days: 7,
  operator: "sum",
  carry_over: true,
};
const seasons = async (node) =>
  (await node.ok("GET", "/v1/boards/cup/seasons")).seasons.map((one) => `${one.season_id.slice(9)} ${one.status}`);

/** A server with yesterday approved and today running, whose wall clock can move while it does not. */
async function machine(restarts) {
  const time = { now: START - DAY };
  let leap = 0;
  const open = (store?) => openNode({ store, time, uptime: () => time.now - leap });
  const self = {
    node: await open(),
    async run(minutes = 12) {
      for (let round = 0; round < 12; round++) await pass(self.node, (minutes / 12) * MINUTE);
    },
    async jump(milliseconds) {
      time.now += milliseconds;
      leap += milliseconds;
      if (restarts) self.node = await open(self.node.store);
      await self.run();
    },
  };
  await self.node.board("cup", settings);
  await play(self.node, "cup", { a: 1 });
  await pass(self.node, DAY);
  await play(self.node, "cup", { b: 2 });
  return self;
}

describe.each([false, true])("restarting at each jump: %s", (restarts) => {
  test("once the clock is right again, the season takes scores and nothing is gone", async () => {
    const server = await machine(restarts);
    await server.node.ok("PATCH", "/admin/v1/boards/cup?from=next", { max_score: 1 });
    await server.jump(400 * DAY);
    expect((await server.node.call("GET", admin("cup.2027-03-09"))).status).toBe(404);
    await server.jump(-400 * DAY);
    const { node } = server;
    expect((await play(node, "cup", { c: 3 }))[0]).toMatchObject({ status: "applied", season_id: "cup.2027-03-10" });
    expect(await seasons(node)).toEqual(["03-10 OPEN", "03-09 FINAL"]);
    expect((await node.call("GET", admin("cup.2027-03-10", "/snapshots/1/rewards"))).status).toBe(409);

    await pass(node, DAY);
    expect(places(await node.top("cup"))).toEqual(["1 c 3", "2 b 2", "3 a 1"]);
    const { snapshots } = await node.ok("GET", admin("cup.2027-03-10"));
    expect(snapshots).toMatchObject([{ withdrawn: true }, { approved: true, total_players: 3 }]);
    expect((await audit(node, "cup.2027-03-10")).ok).toBe(true);
  });

  test("results that were taken for late count after all", async () => {
    const server = await machine(restarts);
    await server.jump(DAY);
    expect((await server.node.apply("cup", [server.node.event("e", "c", 3, -DAY)]))[0].status).toBe("late");
    await server.jump(-DAY);
    expect(places(await server.node.top("cup"))).toEqual(["1 c 3", "2 b 2", "3 a 1"]);
  });

  test("a clock that is behind reopens nothing", async () => {
    const server = await machine(restarts);
    await server.jump(-DAY);
    await server.jump(DAY);
    expect((await server.node.ok("GET", admin("cup.2027-03-09"))).snapshots).toMatchObject([{ approved: true }]);
  });

  test("after a real month away it catches up, and deletes once it has run long enough to be sure", async () => {
    const server = await machine(restarts);
    const { stream } = (await server.node.engine.season("cup.2027-03-10")).season.entry;
    await server.jump(30 * DAY);
    await server.run(7 * 60);
    expect(places(await server.node.top("cup"))).toEqual(["1 b 2", "2 a 1"]);
    expect((await seasons(server.node)).at(-1)).toBe("04-02 FINAL");
    expect(await server.node.store.ledger.heads([stream])).not.toEqual([undefined]);
    await server.run(15 * 24 * 60);
    expect(await server.node.store.ledger.heads([stream])).toEqual([undefined]);
  });
});
