import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { Store } from "../../src/store/store.ts";
import { bytes, idOf, plain, row } from "./rows.ts";

/** What every dialect must do. `open` gives an empty store. */
export function storeSuite(open: () => Promise<Store>) {
  let store: Store;
  beforeEach(async () => {
    store = await open();
  });
  afterEach(() => store.close());

  const start = (stream: number, rows: any[], rest = {}) =>
    store.ledger.append([{ stream, parent: undefined, rows, ...rest }]);
  const keys = (documents: any[]) => documents.map((document) => document.key);

  describe("ledger", () => {
    test("every read agrees with an array of rows", async () => {
      let stream = 2 ** 33;
      const gaps = fc.array(fc.tuple(fc.constantFrom(1, 2, 200, 2 ** 33), fc.nat(2)), { minLength: 1, maxLength: 12 });
      const property = fc.asyncProperty(gaps, async (steps) => {
        stream++;
        let [first, version] = [0, 1];
        const rows = steps.map(([records, versions]) => {
          const made = row(first, { version, committedAt: 2 ** 41 + version });
          [first, version] = [first + records, version + versions];
          return made;
        });
        expect(await start(stream, rows)).toEqual([true]);
        expect(plain(await store.ledger.heads([stream, 1]))).toEqual([idOf(rows.at(-1)), undefined]);
        const records = rows.flatMap((each) => [each.first + 1, each.first]).reverse();
        const held = await store.ledger.rowsHolding(stream, records);
        expect(plain(held)).toEqual(rows);
        expect(plain(held.map((one) => one.parentHash))).toEqual(rows.map((_, i) => rows[i - 1]?.hash));
        for (const record of records) {
          const holder = rows.findLast((each) => each.first <= record);
          expect(plain(await store.ledger.rowsHolding(stream, [record]))).toEqual([holder]);
          const next = rows.filter((each) => each.first >= record).slice(0, 3);
          expect(plain(await store.ledger.rows(stream, record, 3))).toEqual(next);
        }
        for (let bound = 0; bound <= version; bound++) {
          const after = rows.find((each) => each.version > bound);
          expect(plain(await store.ledger.firstRowAfter(stream, { version: bound }))).toEqual(after);
          expect(plain(await store.ledger.firstRowAfter(stream, { committedAt: 2 ** 41 + bound }))).toEqual(after);
        }
      });
      await fc.assert(property, { seed: 1, numRuns: 8 });
    });

    test("an append with the wrong parent leaves nothing, and the rest of its group lands", async () => {
      await start(1, [row(0), row(5)]);
      const extras = { indexEntries: [{ tag: 1, record: 9 }], documents: [{ kind: "k", key: "lost", body: "1" }] };
      const wrong = [undefined, row(0), row(5, {}, "forked"), row(9)];
      const outcomes = await store.ledger.append([
        { stream: 3, parent: undefined, rows: [row(0)], documents: [{ kind: "k", key: "kept", body: "1" }] },
        ...wrong.map((parent) => ({ stream: 1, parent: parent && idOf(parent), rows: [row(20)], ...extras })),
        { stream: 2, parent: idOf(row(0)), rows: [row(1)] },
        { stream: 3, parent: idOf(row(0)), rows: [row(1)] },
      ]);
      expect(outcomes).toEqual([true, false, false, false, false, false, true]);
      expect(plain(await store.ledger.heads([1, 2, 3]))).toEqual([idOf(row(5)), undefined, idOf(row(1))]);
      expect(await store.ledger.indexEntries(1, [1])).toEqual([]);
      expect(keys(await store.documents.list("k", { limit: 9 }))).toEqual(["kept"]);
    });

    test("of writers that race for a stream one wins whole, and the losers keep their other streams", async () => {
      await start(50, [row(0)]);
      const rowsOf = (writer: number) => [row(1, {}, `${writer}`), row(2 + writer)];
      const outcomes = await Promise.all(
        [0, 1, 2, 3, 4, 5].map((writer) =>
          store.ledger.append([
            { stream: writer, parent: undefined, rows: [row(0)] },
            { stream: 50, parent: idOf(row(0)), rows: rowsOf(writer) },
          ]),
        ),
      );
      expect(outcomes.every(([own]) => own)).toBe(true);
      expect(outcomes.filter(([, contested]) => contested)).toHaveLength(1);
      expect(plain(await store.ledger.rows(50, 1, 99))).toEqual(rowsOf(outcomes.findIndex(([, won]) => won)));
    });

    test("a group that fails half way leaves nothing, and the store goes on", async () => {
      await expect(start(1, [row(0), row(1), row(1)])).rejects.toThrow();
      expect(await store.ledger.heads([1])).toEqual([undefined]);
      expect(await start(1, [row(0)])).toEqual([true]);
    });

    test("keeps empty parts, large parts and views into larger buffers", async () => {
      const large = Uint8Array.from({ length: 70_000 }, (_, index) => index * 7);
      const rows = [row(0, { personal: new Uint8Array(0), facts: large.subarray(9, 30) }), row(1, { facts: large })];
      await start(1, rows);
      expect(plain(await store.ledger.rows(1, 0, 9))).toEqual(rows);
      const [size, none] = await store.ledgerBytes([1, 2]);
      expect([Math.round(size / 1000), none]).toEqual([70, 0]);
    });

    test("index entries come in record order across keys, a page at a time", async () => {
      const [a, b] = [2 ** 52 - 1, 2 ** 52 - 2];
      const indexEntries = [a, b, 7, a, b].map((tag, index) => ({ tag, record: index * 2 ** 32 }));
      await start(1, [row(0)], { indexEntries: [...indexEntries, indexEntries[0]].reverse() });
      expect(await store.ledger.indexEntries(1, [b, a, b])).toEqual([
        indexEntries[0],
        indexEntries[1],
        indexEntries[3],
        indexEntries[4],
      ]);
      expect(await store.ledger.indexEntries(1, [a, b], 0, 2)).toEqual([indexEntries[1], indexEntries[3]]);
      expect(await store.ledger.indexEntries(2, [a])).toEqual([]);
      expect(await store.ledger.indexedBefore(1, a, 2 ** 40, 9)).toEqual([indexEntries[3].record, 0]);
      expect(await store.ledger.indexedBefore(1, a, 2 ** 40, 1)).toEqual([indexEntries[3].record]);
      expect(await store.ledger.indexedBefore(1, a, indexEntries[3].record, 9)).toEqual([0]);
    });

    test("a rewrite replaces personal parts only, and takes the stream's checkpoints", async () => {
      for (const stream of [1, 2]) {
        await start(stream, [row(0), row(1)]);
        await store.checkpoints.putPart(stream, 2, 0, bytes("part"));
        await store.checkpoints.seal(stream, 2, bytes("header"));
      }
      const personal = bytes("erased");
      await store.ledger.append([
        { stream: 1, parent: idOf(row(1)), rows: [row(2)], rewrites: [{ first: 0, personal }] },
      ]);
      expect(plain(await store.ledger.rows(1, 0, 9))).toEqual([row(0, { personal }), row(1), row(2)]);
      expect([await store.checkpoints.newest(1), await store.checkpoints.part(1, 2, 0)]).toEqual([
        undefined,
        undefined,
      ]);
      await store.scrub();
      expect(plain(await store.ledger.rows(2, 0, 9))).toEqual([row(0), row(1)]);
      expect(plain(await store.checkpoints.part(2, 2, 0))).toEqual(bytes("part"));
    });

    test("a stream that was dropped takes no more rows after its old head", async () => {
      await start(1, [row(0)]);
      await store.ledger.drop(1);
      expect(await store.ledger.append([{ stream: 1, parent: idOf(row(0)), rows: [row(1)] }])).toEqual([false]);
    });

    test("drop takes all of one stream and nothing of the next", async () => {
      const rows = Array.from({ length: 300 }, (_, first) => row(first));
      const indexEntries = Array.from({ length: 5000 }, (_, record) => ({ tag: 1, record }));
      for (const stream of [1, 2]) {
        await start(stream, rows, { indexEntries });
        await store.checkpoints.seal(stream, 300, bytes("header"));
      }
      await store.ledger.drop(1);
      const left = async (stream: number) => [
        (await store.ledger.rows(stream, 0, 999)).length,
        (await store.ledger.indexEntries(stream, [1])).length,
        (await store.checkpoints.newest(stream))?.records,
      ];
      expect(await left(1)).toEqual([0, 0, undefined]);
      expect(await left(2)).toEqual([300, 5000, 300]);
    });
  });

  describe("documents", () => {
    const put = (key: string, rest = {}) => ({ kind: "k", key, body: "{}", ...rest });

    test("an unmet expectation stops the whole write", async () => {
      const [revision] = (await store.documents.write([put("a", { expect: 0 })]))!;
      expect(await store.documents.write([put("b"), put("a", { expect: 0 })])).toBeUndefined();
      expect(await store.documents.write([put("b"), put("a", { expect: revision + 1 })])).toBeUndefined();
      expect(await store.documents.get("k", "b")).toBeUndefined();
      expect(await store.documents.write([put("a", { body: null, expect: revision })])).toHaveLength(1);
      expect(await store.documents.get("k", "a")).toBeUndefined();
      const [, last] = (await store.documents.write([put("a", { expect: 0 }), put("a", { body: '"é😀"' })]))!;
      expect(await store.documents.get("k", "a")).toEqual(put("a", { body: '"é😀"', dueAt: null, revision: last }));
    });

    test("of concurrent writes that expect the same, one lands", async () => {
      const writes = Array.from({ length: 8 }, () => store.documents.write([put("a", { expect: 0 })]));
      expect((await Promise.all(writes)).filter(Boolean)).toHaveLength(1);
    });

    test("concurrent writes each stand or fall alone, and see those before them", async () => {
      const outcomes = await Promise.all([
        store.documents.write([put("a", { expect: 0 })]),
        store.documents.write([put("b"), put("a", { expect: 0 })]),
        store.documents.write([put("a", { body: null })]),
        store.documents.write([put("a", { expect: 0 }), put("c")]),
      ]);
      expect(outcomes.map((revisions) => revisions?.length)).toEqual([1, undefined, 1, 2]);
      expect(keys(await store.documents.list("k", { limit: 9 }))).toEqual(["a", "c"]);
      const latest = await store.documents.latestRevision();
      await store.documents.write([put("d")]);
      expect(keys(await store.documents.changedSince(["k"], latest, 9))).toEqual(["d"]);
    });

    test("lists any keys in byte order, by prefix and by page", async () => {
      const all = ["", "%", "B", "a", "a\0", "a\0b", "a%", "a😀", "b", "\ufeffx", "\uffff", "😀"];
      await store.documents.write([...all.toReversed().map((key) => put(key)), put("ab", { body: null })]);
      await store.documents.write([put("a", { kind: "other" })]);
      for (const prefix of [undefined, "a", "a\0", "%", "z"]) {
        for (const [index, after] of [undefined, ...all].entries()) {
          const expected = all.slice(index).filter((key) => key.startsWith(prefix ?? ""));
          expect(keys(await store.documents.list("k", { prefix, after, limit: 4 }))).toEqual(expected.slice(0, 4));
        }
      }
    });

    test("changes show deletions but not purges", async () => {
      const [first] = (await store.documents.write([put("a"), put("b", { kind: "j" }), put("c"), put("d")]))!;
      await store.documents.write([put("x", { kind: "other" }), put("a", { body: null })]);
      await store.documents.purge("k", "c");
      expect(keys(await store.documents.changedSince(["k", "j"], first, 9))).toEqual(["b", "d", "a"]);
      expect(keys(await store.documents.changedSince(["k", "j"], 0, 2))).toEqual(["b", "d"]);
    });

    test("a poller misses none of many concurrent writes", async () => {
      let writing = true;
      const writes = Promise.all(
        Array.from({ length: 100 }, (_, stream) => start(stream, [row(0)], { documents: [put(`${stream}`)] })),
      );
      const done = writes.finally(() => {
        writing = false;
      });
      const seen = [];
      for (let last = false; !last; ) {
        last = !writing;
        seen.push(...(await store.documents.changedSince(["k"], seen.at(-1)?.revision ?? 0, 999)));
      }
      await done;
      expect(seen).toHaveLength(100);
    });

    test("due work comes longest overdue first", async () => {
      const times = { a: 3, b: 1, c: 4, d: null };
      await store.documents.write(Object.entries(times).map(([key, at]) => put(key, { dueAt: at && 2 ** 41 + at })));
      await store.documents.write([put("gone", { body: null, dueAt: 1 })]);
      expect(keys(await store.documents.due("k", 2 ** 41 + 3, 9))).toEqual(["b", "a"]);
      expect(keys(await store.documents.due("k", 2 ** 42, 1))).toEqual(["b"]);
    });

    test("reserved ids never overlap", async () => {
      const firsts = await Promise.all([1, 2, 3, 4].map(() => store.documents.reserveIds(2 ** 32)));
      expect(firsts.sort((a, b) => a - b)).toEqual([0, 1, 2, 3].map((index) => 1 + index * 2 ** 32));
    });
  });

  test("a checkpoint exists once sealed, and sealing drops older ones only", async () => {
    const { checkpoints } = store;
    for (const records of [10, 2 ** 33, 2 ** 34]) {
      for (let part = 0; part < 6; part++) await checkpoints.putPart(1, records, part, bytes(`${records} ${part}`));
    }
    expect(await checkpoints.newest(1)).toBeUndefined();
    await checkpoints.seal(1, 10, bytes("old"));
    await checkpoints.seal(1, 2 ** 33, bytes("new"));
    expect(plain(await checkpoints.newest(1))).toEqual({ records: 2 ** 33, header: bytes("new") });
    expect(await checkpoints.part(1, 10, 5)).toBeUndefined();
    expect(plain(await checkpoints.part(1, 2 ** 34, 5))).toEqual(bytes(`${2 ** 34} 5`));
    await checkpoints.drop(1);
    expect([await checkpoints.newest(1), await checkpoints.part(1, 2 ** 34, 5)]).toEqual([undefined, undefined]);
  });
}
