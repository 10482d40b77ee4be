import { expect } from "vitest";
import { playerSeasons } from "../../src/features/players/lookup/player-seasons.ts";
import { PlayerIndex } from "../../src/store/player-index/player-index.ts";
import { insert } from "../../src/store/sql/database.ts";
import { LEDGER } from "../../src/store/sql/tables.ts";

export async function seasonsKnowing({ engine }, playerIds) {
  const found = await playerSeasons(engine).find(playerIds);
  return Object.fromEntries(found.map(({ entry, playerIds }) => [entry.seasonId, playerIds.sort()]));
}

/** Holds an index with tiny nodes against a plain list. Hashes share prefixes, so the trie reaches its full depth. */
export async function checkPlayerIndex({ database }: any, rounds) {
  const index = new PlayerIndex(database, undefined, 40);
  let state = 1;
  const next = (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
  const hashes = Array.from({ length: 60 }, (_, i) => (i < 20 ? -i : next(2 ** 31) << 1));
  const streams = [3, 4, 2 ** 40];
  const bytes = new Uint8Array(1);
  const rows = streams.map((stream) => [stream, 5, 1, 0, 0, bytes, bytes, bytes, bytes]);
  await database.write(() => insert(LEDGER, rows));
  expect(await index.tails(0, 2)).toEqual({ tails: [3, 4].map((stream) => ({ stream, from: 0 })), next: 4 });

  let list: any[] = [];
  const names = (arrivals) => arrivals.map(({ hash, stream, first }) => `${hash} ${stream} ${first}`).sort();
  const left = streams.map((stream) => ({ stream, from: stream === 4 ? 5 : 6 }));
  for (let round = 0; round < rounds; round++) {
    const arrivals = Array.from({ length: next(4) ? 1 : next(60) }, () => ({
      hash: hashes[next(3) ? next(hashes.length) : 1] | 0,
      stream: streams[next(3)],
      first: next(2 ** 30) * 2 ** next(14),
    }));
    const revision = await index.revision();
    if (next(10) === 0) await index.fence();
    if (await index.add(revision, arrivals, left)) list.push(...arrivals);
    expect(await index.add(revision, arrivals, left)).toBe(false);
    const removed = next(5) ? [] : list.filter(() => next(20) === 0);
    await index.remove(removed);
    list = list.filter((arrival) => !removed.includes(arrival));
    const asked = hashes.filter(() => next(10) === 0).map((hash) => hash | 0);
    expect(names(await index.find(asked))).toEqual(names(list.filter(({ hash }) => asked.includes(hash))));
  }
  expect(await index.tails(0, 9)).toEqual({ tails: [{ stream: 4, from: 5 }], next: undefined });

  await database.write(function* () {
    yield { kind: "query", sql: "DELETE FROM rankledger_ledger WHERE stream = 3", parameters: [] };
  });
  await index.sweep();
  expect(names(await index.find(hashes))).toEqual(names(list.filter(({ stream }) => stream !== 3)));
}
