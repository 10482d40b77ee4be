/**
 * Finds the ledger rows where players first appear, by a hash of the id. It is a trie whose nodes are buffers: entries
 * are added to the root as a chunk, and a node that is full hands them on to its 16 children by the next hex digit.
 *
 *     node 0x1      | split | chunk | chunk |         a search for 0xa7… reads 0x1, 0x1a, 0x1a7, and so on down
 *     node 0x1a     | split | chunk |                 to a node that has never been split
 *     node 0x1a7    | chunk | chunk | chunk |
 *
 * So an entry is written once for each level, in bulk, and a transaction covers at most one node's children. Entries
 * only move down, so a search from the root misses none, whatever is written meanwhile. It is made from the ledger, and
 * is in no backup.
 */
import { setImmediate } from "node:timers/promises";
import { type Database, insert, lookup, query, type SqlTable, type SqlWork } from "../sql/database.ts";
import { type Arrival, chunkWithout, decodeChunk, encodeChunk, Wanted } from "./chunks.ts";
import type { KnownTails } from "./known-tails.ts";
import {
  droppedStreams,
  entryCounts,
  raiseIndexRevision,
  readIndexRevision,
  readTails,
  type Tail,
  type TailPage,
} from "./progress.ts";

const CHUNKS: SqlTable = {
  name: "rankledger_player_index",
  columns: { node: "integer", chunk: "integer", entries: "integer", bytes: "bytes" },
  keyLength: 2,
  onConflict: "replace",
};
const PROGRESS: SqlTable = {
  name: "rankledger_player_index_progress",
  columns: { stream: "integer", next_record: "integer", entries: "integer" },
  keyLength: 1,
  onConflict: "replace",
};

const ROOT = 1;
const DEEPEST_NODES = 16 ** 8;
/** An empty chunk with this number says that the node has children. */
const SPLIT = 0;
const ENTRIES_PER_NODE = 32_768;
const CHUNKS_PER_NODE = 32;
const STREAMS_PER_DELETE = 1000;
/** Dropped streams are swept out once they are this share of the index, so that sweeps cost no more than writing did. */
const SWEPT_SHARE = 1 / 8;

type Chunk = [number: number, entries: number, bytes: Uint8Array];

/** A node, and the hashes that are looked for in it and below it. With none given, every entry is. */
interface Search {
  readonly node: number;
  readonly hashes?: readonly number[];
}

export class PlayerIndex {
  readonly #database: Database;
  readonly #known: KnownTails | undefined;
  readonly #entriesPerNode: number;

  constructor(database: Database, known: KnownTails | undefined, entriesPerNode = ENTRIES_PER_NODE) {
    this.#database = database;
    this.#known = known;
    this.#entriesPerNode = entriesPerNode;
  }

  /** The unindexed tails among the streams after `after`, of which it scans at most `limit`. */
  tails(after: number, limit: number): Promise<TailPage> {
    return this.#database.read(this.#known?.read(after, limit) ?? readTails(after, limit));
  }

  /** Read it before the tails and rows that are to be added. */
  revision(): Promise<number> {
    return this.#database.read(readIndexRevision());
  }

  /**
   * Adds arrivals, and notes the tails that are left. False if the revision is no longer the index's: another node has
   * added the same rows, or an erasure may have changed them since they were read.
   */
  async add(revision: number, arrivals: readonly Arrival[], left: readonly Tail[]): Promise<boolean> {
    const added = await this.#database.write(function* () {
      if ((yield* raiseIndexRevision(0)) !== revision) return false;
      yield* raiseIndexRevision(1);
      const counts = yield* entryCounts(left.map(({ stream }) => stream));
      const places = new Map(left.map(({ stream }, i) => [stream, i]));
      for (const { stream } of arrivals) counts[places.get(stream) as number]++;
      yield* insert(
        PROGRESS,
        left.map(({ stream, from }, i) => [stream, from, counts[i]]),
      );
      yield* addChunk(ROOT, arrivals);
      return true;
    });
    if (added) this.#known?.raisedTo(revision + 1);
    if (added && arrivals.length > 0) await this.#balance(ROOT);
    return added;
  }

  /** The entries with these hashes. One may come twice. */
  async find(hashes: Iterable<number>): Promise<Arrival[]> {
    const found: Arrival[] = [];
    await this.#descend([{ node: ROOT, hashes: [...hashes] }], async (searches) => {
      const nodes = await this.#database.read(chunksOf(searches));
      for (const [i, chunks] of nodes.entries()) {
        const wanted = wantedBy(searches[i]);
        for (const [, count, bytes] of chunks) decodeChunk(count, bytes, wanted, found);
      }
      return nodes.map(isSplit);
    });
    return found;
  }

  /** Refuses every `add` whose rows were read before now. */
  async fence(): Promise<void> {
    const revision = await this.#database.write(() => raiseIndexRevision(1));
    this.#known?.raisedTo(revision);
  }

  async remove(arrivals: readonly Arrival[]): Promise<void> {
    const name = ({ hash, stream, first }: Arrival): string => `${hash} ${stream} ${first}`;
    const names = new Set(arrivals.map(name));
    const hashes = arrivals.map(({ hash }) => hash);
    const goes = (arrival: Arrival): boolean => names.has(name(arrival));
    if (hashes.length > 0)
      await this.#descend([{ node: ROOT, hashes }], (searches) => this.#removeFrom(searches, goes));
  }

  /** Removes the entries of streams that have been dropped, if there are enough of them. */
  async sweep(): Promise<void> {
    const { streams, share } = await this.#database.read(droppedStreams());
    if (share < SWEPT_SHARE) return;
    const dropped = new Set(streams);
    await this.#descend([{ node: ROOT }], (searches) =>
      this.#removeFrom(searches, ({ stream }) => dropped.has(stream)),
    );
    while (streams.length > 0) {
      const sql = `DELETE FROM ${PROGRESS.name} WHERE stream IN (${streams.splice(0, STREAMS_PER_DELETE)})`;
      await this.#database.write(() => query(sql));
    }
  }

  /** Visits these nodes together, and then the children on the way to their hashes. `visit` says which nodes are split. */
  async #descend(
    searches: readonly Search[],
    visit: (searches: readonly Search[]) => Promise<boolean[]>,
  ): Promise<void> {
    const areSplit = await visit(searches);
    for (const { node, hashes } of searches.filter((_, i) => areSplit[i])) {
      const shares = hashes && byDigit(node, hashes, (hash) => hash);
      const children = Array.from({ length: 16 }, (_, digit) => ({ node: node * 16 + digit, hashes: shares?.[digit] }));
      // A visit that decodes whole nodes takes one at a time.
      const groups = shares ? [children.filter((child) => child.hashes?.length)] : children.map((child) => [child]);
      for (const group of groups) {
        await setImmediate();
        await this.#descend(group, visit);
      }
    }
  }

  #removeFrom(searches: readonly Search[], goes: (arrival: Arrival) => boolean): Promise<boolean[]> {
    return this.#database.write(function* () {
      yield* raiseIndexRevision(0);
      const nodes = yield* chunksOf(searches);
      const rows = searches.flatMap((search, i) => {
        const wanted = wantedBy(search);
        return nodes[i].flatMap(([number, count, bytes]) => {
          const smaller = chunkWithout(count, bytes, wanted, goes);
          return smaller ? [[search.node, number, ...smaller]] : [];
        });
      });
      yield* insert(CHUNKS, rows);
      return nodes.map(isSplit);
    });
  }

  /** Hands a full node's entries down, or joins its chunks if they are many and small. */
  async #balance(node: number): Promise<void> {
    const most = node < DEEPEST_NODES ? this.#entriesPerNode : Infinity;
    const sql = `SELECT COUNT(*), CAST(COALESCE(SUM(entries), 0) AS BIGINT) FROM ${CHUNKS.name} WHERE node = $1`;
    const [[chunkCount, entries]] = await this.#database.read(query<[number, number]>(sql, node));
    if (entries <= most && chunkCount <= CHUNKS_PER_NODE) return;
    const children = await this.#database.write(function* () {
      yield* raiseIndexRevision(0);
      const arrivals: Arrival[] = [];
      for (const [, count, bytes] of (yield* chunksOf([{ node }]))[0]) decodeChunk(count, bytes, undefined, arrivals);
      yield* query(`DELETE FROM ${CHUNKS.name} WHERE node = $1 AND chunk > ${SPLIT}`, node);
      if (arrivals.length <= most) {
        yield* addChunk(node, arrivals);
        return [];
      }
      yield* insert(CHUNKS, [[node, SPLIT, 0, encodeChunk([])]]);
      const shares = byDigit(node, arrivals, ({ hash }) => hash);
      for (const [digit, share] of shares.entries()) yield* addChunk(node * 16 + digit, share);
      return shares.flatMap((share, digit) => (share.length > 0 ? node * 16 + digit : []));
    });
    await setImmediate();
    for (const child of children) await this.#balance(child);
  }
}

function chunksOf(searches: readonly Search[]): SqlWork<Chunk[][]> {
  const nodes = searches.map(({ node }) => [node]);
  return lookup<Chunk>(`SELECT chunk, entries, bytes FROM ${CHUNKS.name} WHERE node = $1 ORDER BY chunk`, nodes);
}

function isSplit(chunks: readonly Chunk[]): boolean {
  return chunks.some(([number]) => number === SPLIT);
}

function wantedBy({ hashes }: Search): Wanted | undefined {
  return hashes && new Wanted(hashes);
}

function* addChunk(node: number, arrivals: readonly Arrival[]): SqlWork<void> {
  if (arrivals.length === 0) return;
  const sql = `SELECT COALESCE(MAX(chunk), ${SPLIT}) FROM ${CHUNKS.name} WHERE node = $1`;
  const [[last]] = yield* query<[number]>(sql, node);
  yield* insert(CHUNKS, [[node, last + 1, arrivals.length, encodeChunk(arrivals)]]);
}

/** Shares items out between a node's children. */
function byDigit<T>(node: number, items: readonly T[], hashOf: (item: T) => number): T[][] {
  const depth = node.toString(16).length - 1;
  const shares = Array.from({ length: 16 }, (): T[] => []);
  for (const item of items) shares[(hashOf(item) >>> (28 - 4 * depth)) & 15].push(item);
  return shares;
}
