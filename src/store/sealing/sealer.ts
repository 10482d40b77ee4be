/**
 * Turns old rows into blocks. It reads and encodes outside any transaction. A short one then locks the rows, checks that
 * they are still as they were read, and swaps them, so a kill, an erasure, a drop or another node's sealer may come at any point.
 */
import { sameHash } from "../ledger/row-format.ts";
import { type Database, query, type SqlWork } from "../sql/database.ts";
import type { Backlog } from "./backlog.ts";
import { encodeBlock, type Run } from "./block-format.ts";
import { fetchBlocks, replaceEntries, runOf } from "./block-table.ts";
import { ENTRY_COLUMNS, type Entry, isStub, RECORDS_PER_BLOCK, type StoredEntry, startOf, toEntry } from "./entries.ts";
import { changeProgress, type ProgressChange, readProgress, readSums, type StreamProgress } from "./progress.ts";
import type { SealBounds, Sealing, SealingReport } from "./sealing.ts";

/** Blocks that share a transaction, and so a sync. */
const BLOCKS_PER_TRANSACTION = 8;
const BETWEEN = "FROM rankledger_ledger WHERE stream = $1 AND first_record BETWEEN $2 AND $3 ORDER BY first_record";
/** Steps from each stream to the next in the index, without reading the rows in between. */
const STREAMS_AFTER = `WITH RECURSIVE found (stream, place) AS (
    SELECT MIN(stream), 1 FROM rankledger_ledger WHERE stream > $1
    UNION ALL SELECT (SELECT MIN(stream) FROM rankledger_ledger WHERE stream > found.stream), place + 1
    FROM found WHERE found.stream IS NOT NULL AND place < $2)
  SELECT stream FROM found WHERE stream IS NOT NULL`;
/** Release 0.1.0 cannot read blocks. Its readers leave no trace but their connections, and none on another server. */
const MAY_HAVE_OLD_NODES = `SELECT 1 FROM rankledger_sealing_hold WHERE ends_at > clock_timestamp()
  UNION ALL SELECT 1 FROM rankledger_nodes
    WHERE expires_at > clock_timestamp() AND reads_blocks_until IS DISTINCT FROM expires_at
  UNION ALL SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rankledger'`;

/** The entries that make one block, and what is to become of them. */
interface Swap {
  readonly stream: number;
  readonly entries: readonly Entry[];
  /** Left out if they stay as they are: they are one block already, or there is damage among them. */
  readonly sealed: { readonly run: Run; readonly block: Uint8Array } | undefined;
  readonly to: NonNullable<ProgressChange["to"]>;
  /** The bytes of rows that no longer wait once it is made. */
  readonly passedBytes: number;
}

export class Sealer implements Sealing {
  readonly #database: Database;
  readonly #backlog: Backlog;

  constructor(database: Database, backlog: Backlog) {
    this.#database = database;
    this.#backlog = backlog;
  }

  waitingStreams(): number[] {
    return this.#backlog.streams();
  }

  async findWaiting(after: number, limit: number): Promise<number | undefined> {
    const streams = (await this.#database.read(query<[number]>(STREAMS_AFTER, after, limit))).flat();
    await this.#measure(streams);
    return streams.length < limit ? undefined : Math.max(...streams);
  }

  async seal(streams: readonly number[], bounds: SealBounds, pause = async (): Promise<void> => {}): Promise<void> {
    const due = (await this.#measure(streams)).filter((progress) => isDue(progress, bounds));
    if (due.length === 0 || (await this.#isHeld())) return;
    // A stale writer that has read an old head is stopped by the key of the row after it, which must outlast that writer.
    await this.#database.outlastWrites();
    const swaps: Swap[] = [];
    const lost = new Set<number>();
    for (const progress of due) {
      for await (const swap of this.#swapsOf(progress, bounds)) {
        if (swaps.push(swap) === BLOCKS_PER_TRANSACTION) await this.#commit(swaps.splice(0), lost);
        await pause();
        if (lost.has(progress.stream)) break;
      }
    }
    if (swaps.length > 0) await this.#commit(swaps, lost);
  }

  async report(): Promise<SealingReport> {
    const [sums, held] = await Promise.all([this.#database.read(readSums()), this.#isHeld()]);
    return { ...sums, waitingBytes: this.#backlog.bytes, held };
  }

  async storedBytes(streams: readonly number[]): Promise<number> {
    const found = await this.#database.read(readProgress(streams));
    return found.reduce((sum, { blockBytes, waitingBytes }) => sum + blockBytes + waitingBytes, 0);
  }

  async #isHeld(): Promise<boolean> {
    return this.#database.dialect === "postgres" && (await this.#database.read(query(MAY_HAVE_OLD_NODES))).length > 0;
  }

  /** Also puts the backlog right, and keeps in it whatever is appended meanwhile. */
  async #measure(streams: readonly number[]): Promise<StreamProgress[]> {
    const noted = streams.map((stream) => this.#backlog.of(stream));
    const found = await this.#database.read(readProgress(streams));
    for (const { stream, waitingBytes } of found) this.#backlog.add(stream, waitingBytes);
    for (const [i, stream] of streams.entries()) this.#backlog.add(stream, -noted[i]);
    return found;
  }

  async *#swapsOf(progress: StreamProgress, bounds: SealBounds): AsyncGenerator<Swap> {
    const { stream, head } = progress;
    for (let { resumeAt, rowBytes } = progress, reachesHead = false; !reachesHead; ) {
      const entries = await this.#database.read(entriesOfBlock(stream, resumeAt, head.first));
      const last = entries.at(-1);
      reachesHead = last?.row.first === head.first;
      if (!last || last.row.committedAt > (reachesHead ? bounds.quietSince : bounds.committedBy)) return;
      const isSealed = entries.length === 1 && isStub(last.row);
      const sealed = isSealed ? undefined : await this.#encode(stream, entries);
      const passedBytes = Math.max(0, last.totalBytes - rowBytes);
      [resumeAt, rowBytes] = [reachesHead ? startOf(entries[0].row) : last.row.first + 1, last.totalBytes];
      yield { stream, entries, sealed, to: { resumeAt, rowBytes }, passedBytes };
    }
  }

  async #encode(stream: number, entries: readonly Entry[]): Promise<Swap["sealed"]> {
    const hasStubs = entries.some(({ row }) => isStub(row));
    const blocks = hasStubs ? await this.#database.read(fetchBlocks(entries)) : undefined;
    const runs = entries.map((entry) => runOf(entry, blocks?.get(entry)));
    if (!runs.every((run) => run !== undefined)) return undefined;
    const run = { rows: runs.flatMap(({ rows }) => rows), totalBytes: runs.flatMap(({ totalBytes }) => totalBytes) };
    const block = encodeBlock(stream, run);
    return block && { run, block };
  }

  /** Adds to `lost` the streams in which somebody else got there first. They stay in the backlog. */
  async #commit(swaps: readonly Swap[], lost: Set<number>): Promise<void> {
    const lock = this.#database.dialect === "postgres" ? "FOR UPDATE" : "";
    const made = await this.#database.write(() => makeSwaps(swaps, lock));
    for (const swap of swaps) {
      if (made.includes(swap)) this.#backlog.add(swap.stream, -swap.passedBytes);
      else lost.add(swap.stream);
    }
  }
}

/** A stream that is still written to waits until it has a full block. */
function isDue({ waitingBytes, head, resumeAt }: StreamProgress, { quietSince }: SealBounds): boolean {
  return waitingBytes > 0 && (head.committedAt <= quietSince || head.first >= resumeAt + RECORDS_PER_BLOCK);
}

function* entriesOfBlock(stream: number, from: number, headFirst: number): SqlWork<Entry[]> {
  const firstSql = `SELECT first_record, digest ${BETWEEN} LIMIT 1`;
  const [found] = yield* query<[number, Uint8Array]>(firstSql, stream, from, headFirst);
  if (!found) return [];
  const [first, digest] = found;
  const last = Math.max(first, Math.min(startOf({ first, digest }) + RECORDS_PER_BLOCK - 1, headFirst));
  return (yield* query<StoredEntry>(`SELECT ${ENTRY_COLUMNS} ${BETWEEN}`, stream, first, last)).map(toEntry);
}

function* makeSwaps(swaps: readonly Swap[], lock: string): SqlWork<Swap[]> {
  const made: Swap[] = [];
  const lost = new Set<number>();
  const changes = new Map<number, ProgressChange>();
  for (const swap of swaps) {
    const { stream, entries, sealed, to } = swap;
    if (lost.has(stream) || !(yield* areUnchanged(stream, entries, lock))) {
      lost.add(stream);
      continue;
    }
    const added = sealed ? yield* replaceEntries(stream, sealed.run, sealed.block) : 0;
    changes.set(stream, { stream, to, addedBlockBytes: added + (changes.get(stream)?.addedBlockBytes ?? 0) });
    made.push(swap);
  }
  yield* changeProgress([...changes.values()]);
  return made;
}

/** Only its personal part changes in a sound row, and a stub has its block's checksum there. */
function* areUnchanged(stream: number, entries: readonly Entry[], lock: string): SqlWork<boolean> {
  const range = [startOf(entries[0].row), entries[entries.length - 1].row.first];
  const now = yield* query<[number, Uint8Array]>(`SELECT first_record, personal ${BETWEEN} ${lock}`, stream, ...range);
  const isSame = ({ row }: Entry, i: number): boolean => row.first === now[i][0] && sameHash(row.personal, now[i][1]);
  return now.length === entries.length && entries.every(isSame);
}
