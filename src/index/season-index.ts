import { Arena } from "../memory/arena.ts";
import type { Pool } from "../memory/pool.ts";
import type { Address } from "../memory/slabs.ts";
import type { Standing } from "../rules/scores/standing.ts";
import type { SegmentValue, ValueNames } from "./groups/value-names.ts";
import type { IndexLoader } from "./index-loader.ts";
import { IndexShape, type ShapeDescription } from "./index-shape.ts";
import { IndexWriter } from "./index-writer.ts";
import { candidatesIn, findHandles } from "./players/directory.ts";
import type { IdBatch } from "./players/id-batch.ts";
import type { Handle } from "./players/player-layout.ts";
import { handleOfNumber } from "./players/roster.ts";
import { VERSION } from "./version.ts";

/**
 * One stream's index at its newest version, on the writing thread. A small one keeps no writer between two commits: its
 * version says all that a writer knows, in a tenth of the room.
 */
export class SeasonIndex {
  readonly shape: IndexShape;
  /** Everyone with a record, ranked or not. */
  playerCount = 0;
  readonly #pool: Pool;
  #edition = 0;
  #bytes = 0;
  #writer: IndexWriter | undefined;
  #values: ValueNames | undefined;

  /** Makes an empty index, which can be read once it has been published. */
  constructor(pool: Pool, description: ShapeDescription) {
    this.#pool = pool;
    this.shape = new IndexShape(pool.slabs, description);
  }

  /** What the newest version takes, or all that a loader has added so far. */
  get bytes(): number {
    return this.#writer?.arena.liveBytes ?? this.#bytes;
  }

  /** The handles of a hashed batch of ids, 0 for the unknown. What `standingOf` needs of them is fetched. */
  find(ids: IdBatch, count: number): Handle[] {
    const { shape } = this;
    const players = findHandles(shape.layout, this.#field(VERSION.directory), ids, count);
    if (count === 1) return players;
    shape.layout.fetchDetails(players);
    this.#values?.fetchFor(shape.layout, shape.rules.segments.length, players);
    return players;
  }

  /** The players whose id may have this hash. */
  candidates(hash: number): Handle[] {
    return candidatesIn(this.#pool.slabs, this.#field(VERSION.directory), hash);
  }

  handleOf(number: number): Handle {
    return handleOfNumber(this.#pool.slabs, this.#field(VERSION.roster), number);
  }

  standingOf(cell: Address): Standing {
    return this.shape.layout.standing(cell, this.#values);
  }

  /** Gives the writer. What that changes must be published, or disposed of, before the next await. */
  edit(): IndexWriter {
    return (
      this.#writer ?? new IndexWriter(new Arena(this.#pool, this.bytes, this.#edition), this.shape, this.shape.newest)
    );
  }

  /** For an empty index that is to hold `count` players. Until the next version, `edit` gives the loader's writer. */
  loader(count: number, segments: readonly SegmentValue[] = []): IndexLoader {
    this.#writer = this.edit();
    return this.#writer.loader(count, segments);
  }

  /** Makes the version that holds the first `records` records, and gives its address. */
  publish(writer: IndexWriter, records: number): Address {
    this.shape.newest = writer.publish(records);
    this.#values = this.shape.valuesAt(this.shape.newest);
    writer.arena.edition = ++this.#edition;
    this.#writer = writer.dispensable ? undefined : writer;
    this.playerCount = this.#field(VERSION.players);
    this.#bytes = writer.arena.liveBytes;
    return this.shape.newest;
  }

  #field(index: number): number {
    return this.#pool.slabs.int(this.shape.newest, index);
  }
}
