import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { backupStore, loadFrames } from "../../src/store/backup/backup.ts";
import { framesOf, headerOf } from "../../src/store/backup/contents.ts";
import { mergePoints } from "../../src/store/backup/folder/merge-points.ts";
import { takePoint, trimChangeLog } from "../../src/store/backup/point.ts";
import { addIndexEntries, changeRows } from "../../src/store/ledger/mending.ts";
import { query } from "../../src/store/sql/database.ts";
import type { SqlStore } from "../../src/store/sql-store.ts";
import { bytes, row } from "./rows.ts";

type Open = () => Promise<any>;

/** Every row of a full backup. Two stores hold the same if these are equal. */
async function rowsOf(store: SqlStore) {
  const rows: string[] = [];
  for await (const frame of framesOf(backupStore(store)))
    for (const values of frame.rows)
      rows.push(
        `${frame.table.name} ${values.map((v) => (v instanceof Uint8Array ? Buffer.from(v).toString("hex") : v))}`,
      );
  return rows.sort();
}

class Folder {
  id = randomUUID();
  points: { header: any; bytes: Buffer }[] = [];

  async add(store: SqlStore, now = 0) {
    const since = this.points.at(-1)?.header.id;
    const bytes = await buffer(takePoint(store, { folder: this.id, since, now, erasureKinds: [] }));
    const header = headerOf((await framesOf(Readable.from([bytes])).next()).value);
    this.points.push({ header, bytes });
    return header;
  }

  async restore(target: SqlStore) {
    async function* frames(bytes: Buffer) {
      const all = framesOf(Readable.from([bytes]));
      await all.next();
      yield* all;
    }
    await loadFrames(target, mergePoints(this.points.toReversed().map(({ bytes }) => frames(bytes))), () => []);
    return rowsOf(target).finally(() => target.close());
  }
}

/** Does one of everything that changes a store, by number. */
function changer(store: SqlStore) {
  const { ledger, documents, database } = store;
  const streams = [1, 2, 3, 4, 5];
  let serial = 10;
  return async (number: number) => {
    const [place, key] = [(number >> 4) % streams.length, `k${(number >> 8) % 6}`];
    const stream = streams[place];
    const [parent] = await ledger.heads([stream]);
    const first = (parent?.first ?? -1) + 1;
    const [old] = await ledger.rows(stream, (number >> 12) % (first + 1), 1);
    const count = number % 16 === 0 ? 70 : 1 + ((number >> 12) % 5);
    const append = { stream, parent, rows: Array.from({ length: count }, (_, i) => row(first + i)) };
    const text = bytes(`text ${serial++}`);
    const entries = [{ tag: serial, record: first }];
    const actions = [
      () => ledger.append([append]),
      () => ledger.append([{ ...append, indexEntries: [...entries, { stream: 9, tag: serial, record: stream }] }]),
      () => ledger.append([{ ...append, rewrites: old ? [{ first: old.first, personal: text }] : [] }]),
      () => ledger.append([{ ...append, documents: [{ kind: "a", key, body: `${serial}`, expect: 0 }] }]),
      () => documents.write([{ kind: "a", key, body: `${serial}`, dueAt: serial }]),
      () => documents.write([{ kind: "B", key, body: serial % 2 ? null : "1" }]),
      () => documents.purge("a", key),
      () => ledger.drop(streams.splice(place, 1, serial)[0]),
      () => old && changeRows(database, stream, [{ old, row: { ...old, personal: text, totalBytes: 1 } }]),
      () => old && old.first < first - 1 && changeRows(database, stream, [{ old }]),
      () => addIndexEntries(database, stream, entries),
    ];
    await actions[(number % 16) % actions.length]();
  };
}

export function pointsSuite(openSource: Open, openTarget: Open) {
  test("a folder's points restore to what a full backup holds, whatever has changed between them", async () => {
    const source = await openSource();
    const change = changer(source);
    const [often, seldom] = [new Folder(), new Folder()];
    const numbers = fc.sample(fc.noBias(fc.nat(2 ** 24)), { seed: 5, numRuns: 180 });
    for (let round = 0; numbers.length > 0; round++) {
      for (const number of numbers.splice(0, 10)) await change(number);
      // A point that never reaches its folder.
      if (round % 5 === 2) await often.add(source).then(() => often.points.pop());
      for (const folder of round % 6 === 5 ? [often, seldom] : [often]) await folder.add(source);
      await trimChangeLog(source, 0);
      if (round % 9 === 8) expect(await often.restore(await openTarget())).toEqual(await rowsOf(source));
    }
    expect(await seldom.restore(await openTarget())).toEqual(await rowsOf(source));
    for (const { points } of [often, seldom]) expect(points.filter(({ header }) => !header.parent)).toHaveLength(1);
    await source.close();
  });

  test("nothing that is written while points are taken is lost, and an idle folder is forgotten", async () => {
    const source = await openSource();
    const [change, folder] = [changer(source), new Folder()];
    let isWriting = true;
    const writing = (async () => {
      for (const number of fc.sample(fc.noBias(fc.nat(2 ** 24)), { seed: 6, numRuns: 80 })) {
        await change(number);
        await new Promise(setImmediate);
      }
    })().finally(() => {
      isWriting = false;
    });
    for (; isWriting; await new Promise(setImmediate)) await folder.add(source);
    await writing;
    await folder.add(source);
    expect(folder.points.length).toBeGreaterThan(2);
    expect(await folder.restore(await openTarget())).toEqual(await rowsOf(source));

    const later = 36 * 86_400_000;
    await trimChangeLog(source, later);
    await change(0);
    expect(await source.database.read(query("SELECT 1 FROM rankledger_backup_changes"))).toEqual([]);
    expect((await folder.add(source, later)).parent).toBeNull();
    await source.close();
  });
}
