import { expect, test } from "vitest";
import { IndexDriver, random, someRules } from "../../../test/support/index-driver.ts";
import { tableOf } from "../../../test/support/tables.ts";
import { fetching } from "../../engine/publish/fetching.ts";
import { histogram } from "../query/histogram.ts";
import { neighbors, page, ranks } from "../query/queries.ts";
import { INDEX_LIMITS } from "../set/range.ts";
import { Block, encodeBlock } from "./block.ts";
import { TableEditor } from "./table-editor.ts";

const plain = (value) => JSON.stringify(value, (key, item) => (key === "handle" ? undefined : item));

function filled(seed, players = 300) {
  const driver = new IndexDriver(someRules(seed), random(seed), { players });
  for (let commit = 0; commit < 3; commit++) driver.commitRandom(players, 0.2);
  const version = driver.versions.at(-1);
  return { driver, version, table: (options?) => tableOf([driver.index.shape], [version.address], options) };
}

test("a block gives back numbers of every width, and any text", () => {
  const spans = [0, 255, 256, 65_535, 65_536, 2 ** 32 - 1, 2 ** 32, Number.MAX_SAFE_INTEGER, 0.5];
  const rows = [0, 1, 1].map((far, i) => ({
    numbers: spans.map((span) => far * span - 7),
    texts: ["", ["a", "", "bc"][i], ["\u{1F600}", "é\0", "z"][i]],
  }));
  expect(new Block(encodeBlock(rows)).decode()).toEqual(rows);
});

test.each([0, 1, 2, 8, 9, 10, 12, 13, 14])(
  "seed %i: cursors and scores from other versions fall as in memory",
  (seed) => {
    const { driver, version, table } = filled(seed);
    const { rankings } = table();
    const old = driver.view(driver.versions[0]).slice(0, 1000);
    for (const segment of driver.rules.segments.length > 0
      ? [undefined, { name: "region", value: "r0" }]
      : [undefined]) {
      const answers = (view) => [
        old.map((place) => [
          view.around(place),
          view.countBetter(place.score),
          view.countAtLeast([place.score[0] + 1]),
        ]),
        view.rules.ties === "dense" &&
          old.map(({ score }, i) => [view.countBetterScores(score), view.scoreOfDenseRank(i + 1)]),
        view.around({ ...old[0], player: 1e6 }),
        histogram(view, 7),
      ];
      expect(plain(answers(rankings.view(segment)))).toBe(plain(answers(driver.view(version, segment))));
    }
  },
);

test.each([8, 9, 10])(
  "seed %i: a query ends with a cache that keeps nothing, and fetches no block twice",
  async (seed) => {
    const { driver, version, table } = filled(seed);
    const ids = version.everyone.map((row) => row.id);
    const query = (view) => [ranks(view, ids), neighbors(view, ids[5], 9), page(view, { offset: 3 }, 50)];
    for (const segment of [undefined, { name: "region", value: "r0" }]) {
      const { rankings, rounds, cache } = table({ cacheBytes: 0 });
      expect(plain(await fetching(() => query(rankings.view(segment))))).toBe(
        plain(query(driver.view(version, segment))),
      );
      expect(new Set(rounds.flat()).size).toBe(rounds.flat().length);
      expect(cache.bytes).toBe(0);
    }
  },
);

test("a batch of ranks takes a round for each level, and none once its blocks are cached", async () => {
  const driver = new IndexDriver(someRules(0), random(1), { limits: INDEX_LIMITS, modelled: false });
  const ids = Array.from({ length: 10_000 }, (_, n) => `p${(n * 7919) % 10_000}`);
  driver.commit(ids.map((id, n) => ({ id, score: [n] })));
  const { rankings, rounds } = tableOf([driver.index.shape], [driver.versions[0].address], {
    blockBits: 8,
    cacheBytes: 1e7,
  });
  const query = () => ranks(rankings.view(), ids).map((entry) => entry?.rank);
  expect(await fetching(query)).toEqual(ids.map((_, n) => 10_000 - n));
  expect(fetching(query)).toHaveLength(10_000);
  expect(rounds.map((keys) => keys.length)).toEqual([1, 40, 40]);
});

test("an erased id leaves every block, the first keys too, unless its stand-in would sort elsewhere", () => {
  const driver = new IndexDriver(someRules(0), random(1));
  const id = (n) => `id-${`${n}`.padStart(2, "0")}`;
  driver.commit(Array.from({ length: 70 }, (_, n) => ({ id: id(n), score: [n % 3], metadata: `"of-${id(n)}"` })));
  const { rankings, stored } = tableOf([driver.index.shape], [driver.versions[0].address]);
  const erase = (standIn) => {
    const editor = new TableEditor(rankings.players);
    editor.erase(rankings.players.positionsOf([id(64)])[0], standIn);
    return editor.blocks();
  };
  const holding = () => [...stored.values()].filter((bytes) => Buffer.from(bytes).includes(id(64))).length;
  expect([holding(), erase("zz")]).toEqual([5, undefined]);
  for (const [key, bytes] of erase(`${id(63)}\0`)!) stored.set(key, bytes);
  expect(holding()).toBe(0);
  const found = ranks(rankings.view(), [id(63), id(64), `${id(63)}\0`, id(65)]);
  expect(found.map((entry) => entry?.playerId)).toEqual([id(63), undefined, undefined, id(65)]);
});
