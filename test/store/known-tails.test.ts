import { expect, test } from "vitest";
import { openMemoryStore } from "../../src/store/open.ts";
import { readTails, reindex } from "../../src/store/player-index/progress.ts";
import { random } from "../support/naive.ts";
import { idOf, row } from "./rows.ts";

test("the tails that a store knows of are those that a scan finds, and take no scan while few streams are busy", async () => {
  const next = random(1);
  const { ledger, playerIndex, database } = (await openMemoryStore()) as any;
  const ends = new Map<number, number>();
  const append = (streams: number[]) =>
    ledger.append(
      streams.map((stream) => {
        const end = ends.get(stream) ?? 0;
        ends.set(stream, end + 1);
        return { stream, parent: end ? idOf(row(end - 1)) : undefined, rows: [row(end)] };
      }),
    );
  async function allTails() {
    const pages = [await playerIndex.tails(0, 700)];
    while (pages.at(-1).next) pages.push(await playerIndex.tails(pages.at(-1).next, 700));
    return { tails: pages.flatMap(({ tails }) => tails), pages: pages.length };
  }
  const index = async (tails) => {
    const left = tails.map(({ stream }) => ({ stream, from: ends.get(stream) }));
    await playerIndex.add(await playerIndex.revision(), [], left);
  };
  const pageCounts = new Set();
  for (let step = 0; step < 150; step++) {
    const [stream, action] = [1 + next(2500), next(8)];
    if (step % 50 === 0) await append(Array.from({ length: 2500 }, (_, i) => 1 + i));
    else if (action === 0) await database.write(() => reindex(stream));
    else if (action === 1) await playerIndex.fence();
    else await append([stream]);
    // A page from the middle says nothing of the streams before it.
    if (next(3) === 0) await playerIndex.tails(2000, 700);
    const { tails, pages } = await allTails();
    expect(tails).toEqual((await database.read(readTails(0, 9999))).tails);
    pageCounts.add(pages);
    if (next(2)) await index(tails.filter(() => next(50) > 0));
  }
  expect(pageCounts).toEqual(new Set([1, 4]));
});
