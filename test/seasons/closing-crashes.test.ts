import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { admin, audit, pass, play } from "../support/seasons.ts";

/** A store whose node dies at its nth write, just before or just after the write is made. */
function mortal(store, fatal, isMade) {
  const fate = { writes: 0, dead: false };
  const guard = (part, writer) =>
    new Proxy(part, {
      get:
        (_, name) =>
        async (...values) => {
          const dies = name === writer && !fate.dead && ++fate.writes === fatal;
          if (!fate.dead && (!dies || isMade)) {
            fate.dead = dies;
            const result = await part[name](...values);
            if (!dies) return result;
          }
          fate.dead = true;
          throw new Error("killed");
        },
    });
  const parts = { ledger: guard(store.ledger, "append"), documents: guard(store.documents, "write") };
  return { fate, store: Object.assign(Object.create(store), parts) };
}

async function close(node) {
  await node.call("POST", admin("arena.1", "/close"), { grace_seconds: 0 });
  await pass(node, 1000);
}

async function closeWithDeath(partitions, fatal, isMade) {
  const first = await openNode();
  await first.board("arena", { partitions, auto_approve: true, carry_over: true, operator: "sum" });
  await play(first, "arena", Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`p${i}`, i % 8])));
  const { fate, store } = mortal(first.store, fatal, isMade);
  await close(await openNode({ store, time: first.time })).catch(() => {});

  const heir = await openNode({ store: first.store, time: first.time });
  await close(heir);
  const { status, snapshots } = await heir.ok("GET", admin("arena.1"));
  const outcome = {
    status,
    hashes: snapshots.map((snapshot) => snapshot.sha256),
    carried: await heir.top("arena.2"),
    verified: (await audit(heir, "arena.1")).ok,
    logged: heir.logged,
  };
  return { died: fate.dead, writes: fate.writes, outcome };
}

test.each([1, 2])("a death at any write of closing %i partitions ends in the same snapshot", async (partitions) => {
  const { writes, outcome } = await closeWithDeath(partitions, Infinity, false);
  expect(outcome).toMatchObject({ status: "FINAL", hashes: { length: 1 }, carried: { length: 30 }, verified: true });
  expect(writes).toBeGreaterThan(5);
  for (let fatal = 1; fatal <= writes; fatal++) {
    for (const isMade of [false, true]) {
      expect(await closeWithDeath(partitions, fatal, isMade)).toMatchObject({ died: true, outcome });
    }
  }
});

test.each([1, 2])("two nodes that close %i partitions at once make one snapshot", async (partitions) => {
  const one = await openNode();
  await one.board("arena", { partitions, auto_approve: true, carry_over: true, operator: "sum" });
  await play(one, "arena", { a: 1, b: 2 });
  const store = Object.assign(Object.create(one.store), { shared: true });
  const nodes = [await openNode({ store, time: one.time }), await openNode({ store, time: one.time })];
  await Promise.all(nodes.map(close));
  await Promise.all(nodes.map((node) => pass(node, 1000)));
  for (const node of nodes) {
    expect(await node.ok("GET", admin("arena.1"))).toMatchObject({
      status: "FINAL",
      snapshots: [{ total_players: 2 }],
    });
    expect((await node.ok("GET", admin("arena.2"))).total_players).toBe(2);
    expect(node.logged).toEqual([]);
  }
});

test("a freeze that was committed although its append threw shows without another write", async () => {
  const node = await openNode();
  await node.board("arena");
  await play(node, "arena", { ana: 5 });
  await node.ok("POST", admin("arena.1", "/close"), { grace_seconds: 1 });
  const { ledger } = node.store;
  const append = ledger.append.bind(ledger);
  ledger.append = async (appends) => {
    ledger.append = append;
    await append(appends);
    throw new Error("no answer");
  };
  await pass(node, 2000);
  await pass(node, 2000);
  expect(node.logged).toEqual([expect.stringContaining("no answer")]);
  expect((await node.ok("GET", admin("arena.1"))).status).toBe("FROZEN");
});
