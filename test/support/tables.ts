// Tables for seasons of any size, in blocks of four rows, with a cache that holds hardly any.
import { BlockCache } from "../../src/engine/tables/block-cache.ts";
import { LoadedRankings } from "../../src/index/query/rankings.ts";
import { Block } from "../../src/index/table/block.ts";
import { loadedSource } from "../../src/index/table/table-source.ts";
import { TableRankings } from "../../src/index/table/table-view.ts";
import { TableWriter } from "../../src/index/table/table-writer.ts";

export const TINY_TABLES = { leastRecords: 1, blockBits: 2, cacheBytes: 4000 };

/** A version of an index as a table. With `cacheBytes` its blocks must be fetched, and `rounds` has each fetch's keys. */
export function tableOf(shapes, addresses, { blockBits = 2, cacheBytes = undefined as number | undefined } = {}) {
  const writer = new TableWriter(loadedSource(new LoadedRankings(shapes, addresses)), blockBits);
  Array.from(writer.steps());
  const stored = new Map(writer.blocks);
  const rounds: number[][] = [];
  const fetch = async (_stream, _build, keys) => {
    rounds.push(keys);
    return keys.map((key) => stored.get(key));
  };
  const cache = new BlockCache(fetch, cacheBytes);
  const atHand = { get: (key) => new Block(stored.get(key)!) };
  const blocks = cacheBytes === undefined ? atHand : cache.of({ stream: 1, build: 1, edition: 0 });
  return { rankings: new TableRankings(blocks, writer.contents, shapes[0].rules), stored, rounds, cache };
}

/** Writes the tables that are due, unloads every season, and gives the streams that have a table. */
export async function putOnDisk(node) {
  const { loadedSeasons } = node.engine.context;
  for (const name of ["tables", "missing tables"]) await node.service.chores.find((chore) => chore.name === name).run();
  for (const stream of loadedSeasons.streams()) await loadedSeasons.unload(stream);
  return node.store.tables.streams();
}
