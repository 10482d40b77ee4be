/**
 * Finds the ledger rows where players first appear, by a hash of the id. It is a trie whose nodes are buffers: entries
 * are added to the root as a chunk, and a node that is full hands them on to its 16 children by the next hex digit.
 *
 *     node 0x1      | split | chunk | chunk |         a search for 0xa7… reads 0x1, 0x1a, 0x1a7, and so on down
 *     node 0x1a     | split | chunk |                 to a node that has never been split
 *     node 0x1a7    | chunk | chunk | chunk |
 *
 * So an entry is written once for each level, in bulk, and no transaction is larger than a node. Entries only move down,
 * so a search from the root misses none, whatever is written meanwhile. It is made from the ledger, and is in no backup.
 */
import { setImmediate } from "node:timers/promises";
import { type Database, insert, query, type SqlTable, type SqlWork } from "../sql/database.ts";
import { type Arrival, chunkWithout, decodeChunk, encodeChunk, Wanted } from "./chunks.ts";
import {
  droppedStreams,
  entryCounts,
  raiseIndexRevision,
  readIndexRevision,
  readTails,
  type Tail,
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

export class PlayerIndex {
  readonly #database: Database;
  readonly #entriesPerNode: number;

  constructor(database: Database, entriesPerNode = ENTRIES_PER_NODE) {
    this.#database = database;
    this.#entriesPerNode = entriesPerNode;
  }

  /** The unindexed tails among the `limit` streams after `after`. `next` is where to go on, unless those were the last. */
  tails(after: number, limit: number): Promise<{ tails: Tail[]; next: number | undefined }> {
    return this.#database.read(readTails(after, limit));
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
    if (added && arrivals.length > 0) await this.#balance(ROOT);
    return added;
  }

  /** The entries with these hashes. One may come twice. */
  async find(hashes: Iterable<number>): Promise<Arrival[]> {
    const found: Arrival[] = [];
    await this.#descend(ROOT, [...hashes], async (node, wanted) => {
      const chunks = await this.#database.read(chunksOf(node));
      for (const [, count, bytes] of chunks) decodeChunk(count, bytes, wanted, found);
      return isSplit(chunks);
    });
    return found;
  }

  /** Refuses every `add` whose rows were read before now. */
  async fence(): Promise<void> {
    await this.#database.write(() => raiseIndexRevision(1));
  }

  async remove(arrivals: readonly Arrival[]): Promise<void> {
    const name = ({ hash, stream, first }: Arrival): string => `${hash} ${stream} ${first}`;
    const names = new Set(arrivals.map(name));
    const hashes = arrivals.map(({ hash }) => hash);
    if (hashes.length > 0)
      await this.#descend(ROOT, hashes, (node, wanted) =>
        this.#removeFrom(node, (arrival) => names.has(name(arrival)), wanted),
      );
  }

  /** Removes the entries of streams that have been dropped, if there are enough of them. */
  async sweep(): Promise<void> {
    const { streams, share } = await this.#database.read(droppedStreams());
    if (share < SWEPT_SHARE) return;
    const dropped = new Set(streams);
    await this.#descend(ROOT, undefined, (node) => this.#removeFrom(node, ({ stream }) => dropped.has(stream)));
    while (streams.length > 0) {
      const sql = `DELETE FROM ${PROGRESS.name} WHERE stream IN (${streams.splice(0, STREAMS_PER_DELETE)})`;
      await this.#database.write(() => query(sql));
    }
  }

  /** Visits the nodes on the way to these hashes, or all nodes, parents first. `visit` says whether a node is split. */
  async #descend(
    node: number,
    hashes: readonly number[] | undefined,
    visit: (node: number, wanted: Wanted | undefined) => Promise<boolean>,
  ): Promise<void> {
    if (!(await visit(node, hashes && new Wanted(hashes)))) return;
    await setImmediate();
    const shares = hashes && byDigit(node, hashes, (hash) => hash);
    for (let digit = 0; digit < 16; digit++)
      if (shares?.[digit].length !== 0) await this.#descend(node * 16 + digit, shares?.[digit], visit);
  }

  /** Gives whether the node is split. Only entries that are `wanted` can go. */
  async #removeFrom(node: number, goes: (arrival: Arrival) => boolean, wanted?: Wanted): Promise<boolean> {
    const seen = await this.#database.read(chunksOf(node));
    if (!seen.some(([, count, bytes]) => decodeChunk(count, bytes, wanted).some(goes))) return isSplit(seen);
    return this.#database.write(function* () {
      yield* raiseIndexRevision(0);
      const chunks = yield* chunksOf(node);
      const rows = chunks.flatMap(([number, count, bytes]) => {
        const smaller = chunkWithout(count, bytes, wanted, goes);
        return smaller ? [[node, number, ...smaller]] : [];
      });
      yield* insert(CHUNKS, rows);
      return isSplit(chunks);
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
      for (const [, count, bytes] of yield* chunksOf(node)) decodeChunk(count, bytes, undefined, arrivals);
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

function chunksOf(node: number): SqlWork<Chunk[]> {
  return query<Chunk>(`SELECT chunk, entries, bytes FROM ${CHUNKS.name} WHERE node = $1 ORDER BY chunk`, node);
}

function isSplit(chunks: readonly Chunk[]): boolean {
  return chunks[0]?.[0] === SPLIT;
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
