import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { chainHash, EXTENDED, recordBytes, sha256 } from "../../src/store/ledger/row-format.ts";
import { query } from "../../src/store/sql/database.ts";
import { SqlStore } from "../../src/store/sql-store.ts";
import { random } from "../support/naive.ts";
import { countEntries, EVERYTHING, sealAll, storedBlocks, textsInBlocks, wholeLedger } from "../support/sealing.ts";
import { idOf } from "./rows.ts";

const ODD_FLOATS = [0, -0, -1, 0.1, 2 ** 52, 2 ** 53, -(2 ** 52) + 1, 1e300, Infinity, -Infinity, Number.NaN];

/** A stream of rows that keep to the hash chain and the header, and are otherwise anything. */
export class Chain {
  readonly rows: any[] = [];
  readonly stream: number;
  readonly #next;
  end = 0;

  constructor(stream, seed) {
    this.stream = stream;
    this.#next = random(seed);
  }

  text() {
    const next = this.#next;
    const some = (length, alphabet) => Array.from({ length }, () => alphabet[next(alphabet.length)]).join("");
    const uuid = (alphabet) => [8, 4, 4, 4, 12].map((length) => some(length, alphabet)).join("-");
    const kinds = [
      () => uuid("0123456789abcdef"),
      () => uuid("0123456789ABCDEF"),
      () => uuid("09aF"),
      () => some(next(52), "0099123"),
      () => some(next(5), ["é", "🏆", "\n", '"', "-"]),
      () => "76561198000000042",
    ];
    return Buffer.from(JSON.stringify(Array.from({ length: next(4) }, () => kinds[next(kinds.length)]())));
  }

  /** The append of one row for each of these record counts. */
  grow(...counts) {
    const next = this.#next;
    const parent = this.rows.at(-1);
    for (const count of counts) {
      const last = this.rows.at(-1);
      const [version, committedAt] = [(last?.version ?? 1) + next(3), (last?.committedAt ?? 2 ** 41) + next(3)];
      const [columns, segments, flags] = [1 + next(2), next(3), next(16)];
      const numbers = Buffer.alloc(56 + count * recordBytes(columns, segments, (flags & EXTENDED) !== 0));
      for (let at = 8; at < numbers.length; at += 8)
        numbers.writeDoubleLE([ODD_FLOATS[next(ODD_FLOATS.length)], next(9), committedAt - next(1e9)][next(3)], at);
      numbers.set([1, flags, columns, segments]);
      numbers.writeUInt32LE(count, 4);
      for (const [i, value] of [this.stream, this.end, version, committedAt].entries())
        numbers.writeDoubleLE(value, 8 + 8 * i);
      const [facts, personal] = [Buffer.concat([numbers, next(2) ? this.text() : Buffer.from("{}")]), this.text()];
      const digest = sha256(personal);
      const hash = chainHash(last?.hash, digest, facts);
      this.rows.push({ first: this.end, version, committedAt, hash, digest, facts, personal, parentHash: last?.hash });
      this.end += Math.max(1, count);
    }
    return { stream: this.stream, parent: parent && idOf(parent), rows: this.rows.slice(-counts.length) };
  }

  /** The append that gives one row another personal part. */
  rewrite(index, personal = this.text()) {
    this.rows[index] = { ...this.rows[index], personal };
    return { ...this.grow(0), rewrites: [{ first: this.rows[index].first, personal }] };
  }
}

const hex = (bytes) => bytes && Buffer.from(bytes).toString("hex");
export const shown = (rows) =>
  rows.map(
    (row) =>
      row &&
      [row.first, row.version, row.committedAt, ...[row.parentHash, row.hash, row.digest].map(hex)]
        .concat([row.facts, row.personal].map((part) => hex(sha256(part))))
        .join(),
  );

export function sealingSuite(open: () => Promise<any>) {
  describe("sealing", () => {
    let store: SqlStore;
    beforeEach(async () => {
      store = await open();
    });
    afterEach(() => store.close());

    const append = async (one) => expect(await store.ledger.append([one])).toEqual([true]);
    const expectRows = async ({ stream, rows }: Chain, from = store) =>
      expect(shown(await from.ledger.rows(stream, 0, 9999))).toEqual(shown(rows));
    const expectTrueSums = async () => {
      const { blockBytes, rowBytes, waitingBytes } = await store.sealing.report();
      expect(blockBytes).toBe(Buffer.concat((await storedBlocks(store)).flatMap(({ parts }) => parts)).length);
      const written = await store.ledgerBytes([
        ...new Set<number>((await wholeLedger(store)).map(([stream]) => stream)),
      ]);
      expect(rowBytes + waitingBytes).toBe(written.reduce((sum, bytes) => sum + bytes, 0));
    };

    /** Another store on the same database, where `interrupt` runs once: before its `at`th read or write. */
    const interrupted = (at, interrupt) => {
      const { database } = store;
      const state = { calls: 0 };
      const through = (method) => async (work) => {
        if (state.calls++ === at) await interrupt();
        return database[method](work);
      };
      const other = new SqlStore({ ...database, read: through("read"), write: through("write") });
      return { other, happened: () => state.calls > at };
    };

    test.each([1, 2, 3])("seed %i: any rows, sealed at any points, read the same by every method", async (seed) => {
      const next = random(seed);
      const chain = new Chain(2 ** 33 + seed, seed);
      const { stream, rows } = chain;
      const { ledger } = store;
      for (let step = 0; step < 14; step++) {
        await append(chain.grow(...Array.from({ length: 1 + next(9) }, () => [0, 1, 1, 2, 30, 30, 256][next(7)])));
        if (next(3) === 0) await append(chain.rewrite(next(rows.length)));
        const before = await wholeLedger(store);
        const committedBy = rows.at(-1 - next(2) * next(rows.length)).committedAt;
        if (next(4)) await sealAll(store, { committedBy, quietSince: next(3) ? committedBy : 0 });
        expect((await wholeLedger(store)).map((row) => row.map(String).join())).toEqual(
          before.map((row) => row.map(String).join()),
        );

        await expectRows(chain);
        expect(await ledger.heads([stream])).toEqual([idOf(rows.at(-1))]);
        const records = Array.from({ length: 5 }, () =>
          next(2) ? next(chain.end + 9) : rows[next(rows.length)].first,
        );
        const holder = (record) => rows.findLast((row) => row.first <= record);
        const held = rows.filter((row) => records.some((record) => holder(record) === row));
        expect(shown(await ledger.rowsHolding(stream, records))).toEqual(shown(held));
        const dense = Array.from({ length: 40 }, (_, i) => records[0] + 3 * i + next(3));
        const denselyHeld = rows.filter((row) => dense.some((record) => holder(record) === row));
        expect(shown(await ledger.rowsHolding(stream, dense))).toEqual(shown(denselyHeld));
        for (const record of [...records, -1, Number.MAX_SAFE_INTEGER]) {
          expect(shown(await ledger.rowsHolding(stream, [record]))).toEqual(shown([holder(record) ?? []].flat()));
          const limit = 1 + next(20);
          const following = rows.filter((row) => row.first >= record).slice(0, limit);
          expect(shown(await ledger.rows(stream, record, limit))).toEqual(shown(following));
        }
        for (const field of ["version", "committedAt"]) {
          const bound = rows[next(rows.length)][field] - next(2);
          const found = await ledger.firstRowAfter(stream, { [field]: bound } as any);
          expect(shown([found])).toEqual(shown([rows.find((row) => row[field] > bound)]));
        }
      }
      await expectTrueSums();
      await sealAll(store);
      await expectRows(chain);
      const { plain, blocks } = await countEntries(store);
      expect(plain).toBe(0);
      expect(blocks).toBeLessThanOrEqual(Math.ceil(chain.end / 256));
      expect(store.sealing.waitingStreams()).toEqual([]);
      await ledger.drop(stream);
      expect(await countEntries(store)).toEqual({ plain: 0, blocks: 0 });
      expect(await store.sealing.report()).toEqual({ rowBytes: 0, blockBytes: 0, waitingBytes: 0, held: false });
    });

    test("young rows wait, and so does a short block while its stream is written to", async () => {
      const chain = new Chain(1, 1);
      await append(chain.grow(256, 1, 1));
      await sealAll(store, { committedBy: chain.rows[0].committedAt - 1, quietSince: 0 });
      expect(await countEntries(store)).toEqual({ plain: 3, blocks: 0 });
      await sealAll(store, { committedBy: Infinity, quietSince: 0 });
      expect(await countEntries(store)).toEqual({ plain: 2, blocks: 1 });
      expect(store.sealing.waitingStreams()).toEqual([1]);
    });

    test("a writer that is behind a sealed head is refused", async () => {
      const chain = new Chain(1, 1);
      const appends = [chain.grow(1), chain.grow(1), chain.grow(1)];
      for (const one of appends) await append(one);
      await sealAll(store);
      for (const one of appends) expect(await store.ledger.append([one])).toEqual([false]);
    });

    test("after a restart, a search finds the streams that wait and no others", async () => {
      for (let stream = 1; stream <= 7; stream++) await append(new Chain(stream, stream).grow(1, 1));
      await store.sealing.seal([2, 3, 7], EVERYTHING);
      const { sealing } = new SqlStore(store.database);
      expect([await sealing.findWaiting(-1, 4), await sealing.findWaiting(4, 4)]).toEqual([4, undefined]);
      expect(sealing.waitingStreams().sort()).toEqual([1, 4, 5, 6]);
    });

    test.each(["facts = digest", "hash = digest", "version = version + 1", "personal = hash"])(
      "a row with %s is as damaged after sealing as before",
      async (damage) => {
        await append(new Chain(1, 1).grow(256, 1, 1, 1, 256, 256, 256));
        await store.database.write(() => query(`UPDATE rankledger_ledger SET ${damage} WHERE first_record = 257`));
        const before = shown(await store.ledger.rows(1, 0, 99));
        await sealAll(store);
        expect(shown(await store.ledger.rows(1, 0, 99))).toEqual(before);
        expect((await countEntries(store)).blocks).toBeGreaterThanOrEqual(3);
      },
    );

    const RIVALS = {
      "a kill": () => Promise.reject(new Error("killed")),
      "an append": (chain) => append(chain.grow(1)),
      "an erasure of a sealed row": (chain) => append(chain.rewrite(0)),
      "an erasure of a plain row": (chain) => append(chain.rewrite(3)),
      "another sealer": (chain) => append(chain.grow(1)).then(() => sealAll(store)),
      "a drop": (chain) => store.ledger.drop(chain.stream).then(() => chain.rows.splice(0)),
    };

    test.each(Object.keys(RIVALS))(
      "%s at any point of sealing loses nothing and brings nothing back",
      async (rival) => {
        for (let at = 0, happened = true; happened; at++) {
          const chain = new Chain(1 + at, at);
          await append(chain.grow(1, 1));
          await sealAll(store);
          await append(chain.grow(1, 1, 256, 1));
          const race = interrupted(at, () => RIVALS[rival](chain));
          await race.other.sealing
            .seal([chain.stream], EVERYTHING)
            .catch((error) => expect(error.message).toBe("killed"));
          happened = race.happened();
          await expectRows(chain);
          await sealAll(store);
          await expectRows(chain);
          await expectTrueSums();
          expect((await countEntries(store)).plain).toBe(0);
        }
      },
    );

    test.each(["an erasure of a sealed row", "another sealer"])("a read that meets %s starts again", async (rival) => {
      const chain = new Chain(1, 1);
      await append(chain.grow(1, 1, 1));
      await sealAll(store);
      const { other, happened } = interrupted(1, () => RIVALS[rival](chain));
      expect(shown(await other.ledger.rows(1, 0, 99))).toEqual(shown(chain.rows));
      expect(happened()).toBe(true);
    });

    test("erasures, appends, reads and two sealers run at once", async () => {
      const chain = new Chain(1, 1);
      await append(chain.grow(1));
      let writing = true;
      const loop = async (step) => {
        while (writing) await step().then(() => new Promise(setImmediate));
      };
      const other = new SqlStore(store.database);
      const read = async () => {
        const hashes = (await other.ledger.rows(1, 0, 999)).map((row) => hex(row.hash));
        expect(hashes).toEqual(chain.rows.slice(0, hashes.length).map((row) => hex(row.hash)));
      };
      const loops = Promise.all([loop(() => sealAll(store)), loop(() => sealAll(other)), loop(read)]);
      for (let i = 0; i < 30; i++) {
        await append(i % 2 ? chain.rewrite(i - (i % 5 === 0 ? i : 1)) : chain.grow(20));
        await new Promise(setImmediate);
      }
      writing = false;
      await loops;
      await expectRows(chain);
    });

    test("a rewrite leaves the old text in no block", async () => {
      const chain = new Chain(1, 1);
      await append(chain.grow(1, 1));
      await append(chain.rewrite(0, Buffer.from('["the old text"]')));
      await sealAll(store);
      expect(await textsInBlocks(store)).toContain("the old text");
      await append(chain.rewrite(0));
      expect(await textsInBlocks(store)).not.toContain("the old text");
    });
  });
}
