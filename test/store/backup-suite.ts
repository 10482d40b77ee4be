import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { afterEach, expect, test } from "vitest";
import { backupStore, restoreStore } from "../../src/store/backup/backup.ts";
import type { Store } from "../../src/store/store.ts";
import { bytes, idOf, plain, row } from "./rows.ts";

type Open = () => Promise<Store>;

const rows = Array.from({ length: 150 }, (_, at) => row(at * 2 ** 32, at % 2 ? {} : { personal: bytes("") }));
const indexEntries = Array.from({ length: 4200 }, (_, record) => ({ tag: 2 ** 52 - 1, record }));

async function fill(store: Store) {
  await store.documents.reserveIds(2 ** 33);
  await store.ledger.append([1, 2].map((stream) => ({ stream, parent: undefined, rows, indexEntries })));
  await store.documents.write(
    Array.from({ length: 600 }, (_, at) => ({
      kind: at % 2 ? "a" : "B",
      key: `é\0${at}`,
      body: at % 7 ? `"😀${at}"` : null,
      dueAt: at % 3 ? null : at,
    })),
  );
}

const contents = async ({ ledger, documents }: Store) =>
  plain({
    rows: [await ledger.rows(1, 0, 999), await ledger.rows(2, 0, 999)],
    indexEntries: await ledger.indexEntries(2, [indexEntries[0].tag]),
    documents: await documents.changedSince(["a", "B"], 0, 999),
    counters: [await documents.latestRevision(), await documents.reserveIds(0)],
  });

function inChunks(whole: Buffer, size = 777) {
  const count = Math.ceil(whole.length / size);
  return Readable.from(Array.from({ length: count }, (_, at) => whole.subarray(at * size, (at + 1) * size)));
}

export function backupSuite(openSource: Open, openTarget: Open) {
  let stores: Store[] = [];
  async function open() {
    stores = [await openSource(), await openTarget()];
    await fill(stores[0]);
    return stores;
  }
  afterEach(() => Promise.all(stores.map((store) => store.close())));

  test("a backup holds the store as it was at its start, whatever is written meanwhile", async () => {
    const [source, target] = await open();
    const before = await contents(source);
    const chunks = [];
    let parent = rows.at(-1)!;
    for await (const chunk of backupStore(source)) {
      if (chunks.push(chunk) === 1) continue;
      const next = row(parent.first + 1);
      const documents = [{ kind: "a", key: `😀${chunks.length}`, body: "1" }];
      expect(await source.ledger.append([{ stream: 2, parent: idOf(parent), rows: [next], documents }])).toEqual([
        true,
      ]);
      parent = next;
    }
    await restoreStore(target, inChunks(Buffer.concat(chunks)));
    expect(await contents(target)).toEqual(before);
    expect(await target.ledgerBytes([1])).toEqual(await source.ledgerBytes([1]));
    await expect(restoreStore(target, inChunks(Buffer.concat(chunks)))).rejects.toThrow(/already holds data/);
  });

  test("a cut, changed or padded backup is refused and leaves the store empty", async () => {
    const [source, target] = await open();
    const [whole, empty] = [await buffer(backupStore(source)), await contents(target)];
    const places = [0, 19, 20, 23, 30, whole.length >> 1, whole.length - 36, whole.length - 1];
    const broken = places.flatMap((at) => [whole.subarray(0, at), Buffer.from(whole).fill(whole[at] ^ 64, at, at + 1)]);
    for (const backup of [...broken, Buffer.concat([whole, bytes("\n")])]) {
      await expect(restoreStore(target, inChunks(backup, 50_000))).rejects.toThrow(/damaged|not a rankledger backup/);
      expect(await contents(target)).toEqual(empty);
    }
    await restoreStore(target, inChunks(whole));
    expect(await contents(target)).toEqual(await contents(source));
  });

  test("a backup that is given up holds nothing back", async () => {
    const [source] = await open();
    for (let attempt = 0; attempt < 4; attempt++) {
      let seen = 0;
      for await (const _ of backupStore(source)) if (++seen === 3) break;
    }
    await source.documents.reserveIds(1);
    await expect(source.scrub()).resolves.toBeUndefined();
  });
}
