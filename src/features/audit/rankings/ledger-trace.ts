/**
 * What a season's ledger says, in eight bytes a player and in no order:
 *
 *     a player   | a fingerprint of their id | one of what a ranking shows of them, or 0 while they are not ranked |
 *
 * An entry of the index that has both fingerprints is taken to be right. One that has not is only a suspect, and is
 * compared with the player's records: see recorded-players.ts.
 */
import {
  type Context,
  catchUp,
  type Hold,
  type Pacer,
  type Position,
  type Replayed,
  type Season,
  type SeasonCommit,
  type StreamCommit,
  startOf,
} from "../../../engine/index.ts";
import type { Entry } from "../../../index/query/view.ts";
import { NO_SEATING, type Seating } from "../../../rules/leagues/seats.ts";
import type { Score } from "../../../rules/scores/score.ts";
import { listedScore, type Standing } from "../../../rules/scores/standing.ts";
import { lifecycleAfter, NEW_LIFECYCLE, type SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { tagOf } from "../../../store/ledger/row-format.ts";
import { Damage } from "../../../store/ledger/row-reader.ts";
import { Mismatch } from "../mismatch.ts";
import { withNumber, withScore, withText } from "./fingerprints.ts";
import { PlayerInts } from "./player-ints.ts";

export const TRACE_BYTES_PER_PLAYER = 8;
const [ID, STANDING] = [0, 1];

type Inspect = (commit: SeasonCommit, trace: LedgerTrace) => Promise<void> | void;

export class LedgerTrace implements Replayed {
  readonly pacer: Pacer;
  readonly partitions: readonly PartitionTrace[];
  /** The partitions whose rows it reads, if not all. */
  readonly held: readonly { readonly number: number }[] | undefined;
  entry: SeasonEntry;
  seating: Seating = NO_SEATING;
  position: Position;
  /** The last version that changed a standing. */
  changed = 0;
  readonly #context: Context;
  readonly #inspect: Inspect;

  /** `inspect` sees each version before it is applied. */
  constructor(context: Context, entry: SeasonEntry, inspect: Inspect, partitions?: readonly number[]) {
    this.held = partitions?.map((number) => ({ number }));
    this.#context = context;
    this.#inspect = inspect;
    this.pacer = context.pacer;
    this.entry = { ...entry, life: NEW_LIFECYCLE };
    this.position = startOf(entry);
    this.partitions = this.position.partitions.map(() => new PartitionTrace(entry.rules.segments));
  }

  get version(): number {
    return this.position.version;
  }

  get records(): number {
    return this.position.partitions.reduce((total, { records }) => total + records, 0);
  }

  get ranked(): number {
    return this.partitions.reduce((total, { ranked }) => total + ranked, 0);
  }

  reads(partition: number): boolean {
    return this.held?.some(({ number }) => number === partition) ?? true;
  }

  /** Reads the ledger to its end, which must not be before the version `applied`. Throws a `Damage` or a `Mismatch`. */
  async readOn(applied = 0): Promise<void> {
    await catchUp(this.#context.ledger, this, { inspect: this.#inspect });
    if (this.version < applied)
      throw new Mismatch(`the live index is at version ${applied}, but the ledger ends at ${this.version}`);
  }

  /** Brings whichever is behind up to the other, and holds the season at that version. */
  async holdLevel(season: Season): Promise<Hold> {
    for (;;) {
      if (this.version < season.version) await this.readOn(season.version);
      await catchUp(this.#context.ledger, season, { upToVersion: this.version });
      if (season.version < this.version) throw new Mismatch(`the live index cannot follow to version ${this.version}`);
      const kept = season.versions.at(this.version);
      const { row } = this.position.main;
      if (kept && kept.tag !== (row ? tagOf(row) : 0))
        throw new Mismatch(`version ${this.version} has another hash in the live index than in the ledger`);
      if (kept) return season.hold(kept);
    }
  }

  apply({ main, batches }: SeasonCommit): void {
    const { version, note, committedAt } = main;
    if (version !== this.version + 1) throw new Damage(`version ${version} follows ${this.version}`);
    const heads = [...this.position.partitions];
    for (const { partition, commit } of batches) {
      if (this.partitions[partition].apply(commit)) this.changed = version;
      heads[partition] = commit.head;
    }
    this.position = { version, main: main.head, partitions: heads };
    if (note?.type === "seating") {
      const { type: _, ...changes } = note;
      this.seating = { ...this.seating, ...changes };
    } else if (note) {
      const life = lifecycleAfter(this.entry.life, note, committedAt);
      if (life !== this.entry.life) this.entry = { ...this.entry, life };
    }
  }
}

export class PartitionTrace {
  ranked = 0;
  readonly #names: readonly string[];
  readonly #prints = new PlayerInts(2);

  constructor(segmentNames: readonly string[]) {
    this.#names = segmentNames;
  }

  /** Gives whether any standing changed. */
  apply({ records }: StreamCommit): boolean {
    let changed = false;
    for (const { player, newPlayerId, standIn, erased, after } of records) {
      const id = standIn ?? newPlayerId;
      if (id !== undefined) this.#prints.set(player, withText(+erased, id), ID);
      if (!after) continue;
      const print = this.#printOf(after);
      this.ranked += +(print !== 0) - +(this.#prints.get(player, STANDING) !== 0);
      this.#prints.set(player, print, STANDING);
      changed = true;
    }
    return changed;
  }

  /** The indexes of the entries that lack a fingerprint. `idOf` gives a player's id, or an erased one's stand-in. */
  suspectsAmong(entries: readonly Entry[], idOf: (entry: Entry) => string): number[] {
    // A loop that does nothing else lets its cache misses overlap.
    const due = new Int32Array(entries.length * 2);
    for (let i = 0; i < due.length; i++) due[i] = this.#prints.get(entries[i >> 1].player, i & 1);
    const suspects: number[] = [];
    for (let i = 0; i < entries.length; i++) {
      const { playerId, score, reachedAt, segments, metadata } = entries[i];
      let print = printOfResult(score, reachedAt, metadata);
      for (const name of this.#names) print = withText(print, valueIn(segments, name));
      const id = withText(+(playerId === null), idOf(entries[i]));
      if (due[i * 2 + STANDING] !== (print || 1) || due[i * 2 + ID] !== id) suspects.push(i);
    }
    return suspects;
  }

  #printOf(standing: Standing): number {
    const score = listedScore(standing);
    if (!score) return 0;
    let print = printOfResult(score, standing.reachedAt, standing.metadata);
    for (let name = 0; name < this.#names.length; name++)
      print = withText(print, standing.memberships[name]?.value ?? "");
    return print || 1;
  }
}

function printOfResult(score: Score, reachedAt: number, metadata = ""): number {
  return withText(withNumber(withScore(0, score), reachedAt), metadata);
}

/** A segment may be named as a property of every object is. */
function valueIn(segments: Entry["segments"], name: string): string {
  const value = segments?.[name];
  return typeof value === "string" ? value : "";
}
