// Profiles and name search on two nodes of one store, against a map.
import fc from "fast-check";
import { expect, test } from "vitest";
import { NameIndex, nameKey } from "../../src/engine/profiles/name-index.ts";
import { openNode } from "../support/engine.ts";

const MANY = "/internal/v1/profiles";
const NAMES = ["Ana", "ANA", "ana b", "Banana King", "Ångström", "ångel", "Player", "李", "李明", "😀 x"];
const bytewise = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const startsWith = (name, text) => name?.toUpperCase().startsWith(text.toUpperCase());

async function findAll(node, name, limit) {
  const found = [];
  for (let cursor = ""; cursor !== null; ) {
    const query = `name=${encodeURIComponent(name)}&limit=${limit}${cursor && `&cursor=${cursor}`}`;
    const page = await node.ok("GET", `/internal/v1/players?${query}`);
    found.push(...page.players);
    cursor = page.next_cursor;
  }
  return found;
}

test("batches, single writes, erasures and restarts leave the profiles that a map has", async () => {
  const player = fc.nat(59).map((i) => `p${i}`);
  const fields = { player_id: player, display_name: fc.constantFrom(null, ...NAMES), private: fc.boolean() };
  const change = fc.record(fields, { requiredKeys: ["player_id"], noNullPrototype: true });
  const step = fc.oneof(
    { weight: 3, arbitrary: fc.record({ changes: fc.array(change, { minLength: 1, maxLength: 50, size: "max" }) }) },
    fc.record({ changes: fc.array(change, { minLength: 1, maxLength: 2 }) }),
    fc.record({ erase: player }),
    fc.record({ restart: fc.constant(true) }),
  );
  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.nat(1), step), { minLength: 8, maxLength: 12 }),
    async (steps) => {
      const first = await openNode();
      const { store, time } = first;
      const nodes = [first, await openNode({ store, time })];
      const model = new Map();
      for (const [n, { changes, erase, restart }] of steps as any) {
        if (restart) nodes[n] = await openNode({ store, time });
        if (erase) await nodes[n].ok("DELETE", `/admin/v1/players/${erase}`);
        if (changes) await nodes[n].ok("POST", MANY, { profiles: changes });
        model.delete(erase);
        for (const one of changes ?? [])
          model.set(one.player_id, { private: false, ...model.get(one.player_id), ...one });
      }
      const stored = (await store.documents.list("profile", { limit: 1000 })).flatMap(({ body }) => JSON.parse(body));
      expect(stored.filter((item) => typeof item === "string").sort()).toEqual([...model.keys()].sort());
      const order = ({ display_name, player_id }) => `${display_name.toUpperCase()}\0${player_id}`;
      for (const node of nodes) {
        for (const text of ["a", "ANA ", "å", "pl", "李", "😀"]) {
          const expected = [...model.values()].filter(({ display_name }) => startsWith(display_name, text));
          expect(await findAll(node, text, 4)).toEqual(expected.sort((a, b) => bytewise(order(a), order(b))));
        }
      }
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 12 });
});

test("two nodes that add the same players at once keep each other's fields, in one document each", async () => {
  const first = await openNode();
  const second = await openNode({ store: first.store });
  const players = Array.from({ length: 40 }, (_, i) => `p${i}`);
  await Promise.all([
    first.ok("POST", MANY, { profiles: players.map((player_id) => ({ player_id, private: true })) }),
    second.ok("POST", MANY, { profiles: players.map((player_id) => ({ player_id, display_name: "A" })) }),
  ]);
  const restarted = await openNode({ store: first.store });
  expect((await findAll(restarted, "a", 100)).map((found) => found.private)).toEqual(players.map(() => true));
  expect(await first.store.documents.list("profile", { limit: 100 })).toHaveLength(3);
});

test("the name index lists in order through bursts and removals, from any key on", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "B", "é", "\0"), minLength: 1, maxLength: 5 });
  const property = fc.property(fc.array(name, { maxLength: 80, size: "max" }), name, fc.nat(), (names, text, at) => {
    const keys = names.map((name, player) => nameKey(name, `${player}`));
    const index = new NameIndex((players) => Array.from(players, (player) => keys[player]), 3);
    for (const [player, key] of keys.entries()) index.add(player, key);
    for (const [player, key] of keys.entries()) if (player % 3 === 0) index.remove(player, key);
    const start = text.slice(0, 2).replace(/\0$/, "");
    const after = keys[at % (keys.length + 1)] ?? "";
    const kept = [...keys.keys()].filter((i) => i % 3 !== 0 && startsWith(names[i], start) && keys[i] > after);
    expect([...index.search(start, after)]).toEqual(kept.sort((a, b) => (keys[a] < keys[b] ? -1 : 1)));
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});

test.each([
  ["Straße", "STRASS"],
  ["İstanbul", "ist"],
  ["ΟΔΟΣ 1", "οδος"],
  ["Ａｎａ", "an"],
  ["Jose\u0301", "JOSÉ"],
])("%s is found by %s", (name, text) => {
  const index = new NameIndex(() => [nameKey(name, "p")]);
  index.add(0, nameKey(name, "p"));
  expect([...index.search(text)]).toEqual([0]);
});

test.each([40, 10_050])("a search of %i ranked players finds no private one for the public", async (count) => {
  const node = await openNode({ limits: undefined });
  await node.board("arena", { public: true, segments: ["region"] });
  const events = Array.from({ length: count }, (_, i) =>
    node.event(`e${i}`, `p${i}`, i, 0, { segments: { region: i % 2 ? "EU" : "NA" } }),
  );
  for (let from = 0; from < count; from += 5000) await node.apply("arena", events.slice(from, from + 5000));
  const unranked = Array.from({ length: 30 }, (_, i) => ({ player_id: `away${i}`, display_name: `Ana 0${i}` }));
  const ranked = [
    { player_id: "p1", display_name: "ana 2" },
    { player_id: "p2", display_name: "Ana 1" },
    { player_id: "p3", display_name: "Ana 3", private: true },
    { player_id: "p4", display_name: "Banana King" },
  ];
  await node.ok("POST", MANY, { profiles: [...unranked, ...ranked] });
  const search = async (query, headers = {}) => {
    const { body } = await node.call("GET", `/v1/seasons/arena/players?name=${query}`, undefined, headers);
    return [body.entries.map(({ player_id, rank }) => `${player_id} ${rank}`), body.more];
  };
  const [second, first, hidden] = [`p2 ${count - 2}`, `p1 ${count - 1}`, `p3 ${count - 3}`];
  expect(await search("ANA%20")).toEqual([[second, first, hidden], false]);
  expect(await search("ana&limit=2")).toEqual([[second, first], true]);
  expect(await search("ana&limit=2", { authorization: "" })).toEqual([[second, first], false]);
  expect(await search("ana%203", { "rankledger-privacy": "public" })).toEqual([[], false]);
  expect(await search("ana&segment=region:NA")).toEqual([[`p2 ${count / 2 - 1}`], false]);
  expect((await node.call("GET", "/internal/v1/players?name=ana", undefined, { authorization: "" })).status).toBe(401);
  expect((await node.call("GET", "/internal/v1/players?name=ana&cursor=x")).body.code).toBe("invalid_cursor");
});
