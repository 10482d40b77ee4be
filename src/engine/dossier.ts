import type { Ledger } from "../store/store.ts";
import { readHistories, readRecords, type StoredRecord } from "./history.ts";
import { adjustmentFingerprint, type FoundRecord, findAdjustments } from "./marks.ts";
import type { Partition, Season } from "./season.ts";

export interface History {
  /** Oldest first. */
  readonly records: StoredRecord[];
  readonly events: Map<string, StoredRecord>;
}

/**
 * What one request has read from the ledger. Deciding is synchronous: it asks here, and whatever is missing is noted.
 * The request is then set aside until `fetch` has it, while other players' writes go on.
 */
export class Dossier {
  readonly #records = new Map<number, Map<number, StoredRecord | undefined>>();
  readonly #histories = new Map<number, History>();
  readonly #wantedHistories = new Map<number, number>();
  /** For a record of another season, keyed "stream record": the id of its player. */
  readonly #owners = new Map<string, string | undefined>();
  readonly #wantedAdjustments = new Set<string>();
  #adjustments = new Map<number, FoundRecord[]>();
  #adjustmentsAsOf = -1;
  wanting = false;

  record(stream: number, number: number): StoredRecord | undefined {
    const records = this.#records.get(stream) ?? new Map();
    this.#records.set(stream, records);
    const stored = records.get(number);
    if (!stored) records.set(number, undefined);
    return stored ?? this.#want();
  }

  /** The history of a player whose last stored record is `last`. */
  history(player: number, last: number): History | undefined {
    const history = this.#histories.get(player);
    if (history?.records.at(-1)?.number === last) return history;
    this.#wantedHistories.set(player, last);
    return this.#want();
  }

  owner(stream: number, number: number): string | undefined {
    const key = `${stream} ${number}`;
    const owner = this.#owners.get(key);
    if (owner === undefined) this.#owners.set(key, undefined);
    return owner ?? this.#want();
  }

  /** The stored adjustments that have this id's fingerprint. */
  adjustments(season: Season, adjustmentId: string): readonly FoundRecord[] | undefined {
    this.#wantedAdjustments.add(adjustmentId);
    const current = this.#adjustmentsAsOf === season.milestones.adjusted;
    return (
      (current ? this.#adjustments.get(adjustmentFingerprint(adjustmentId, season.seed)) : undefined) ?? this.#want()
    );
  }

  async fetch(ledger: Ledger, season: Season, partition: Partition): Promise<void> {
    this.wanting = false;
    for (const [stream, records] of this.#records) {
      const missing = [...records].flatMap(([number, stored]) => (stored ? [] : [number]));
      for (const [number, stored] of await readRecords(ledger, stream, missing)) records.set(number, stored);
    }
    await this.#fetchOwners(ledger);
    await this.#fetchHistories(ledger, partition.stream);
    const tags = Array.from(this.#wantedAdjustments, (id) => adjustmentFingerprint(id, season.seed));
    if (tags.some((tag) => this.#adjustmentsAsOf !== season.milestones.adjusted || !this.#adjustments.has(tag))) {
      this.#adjustmentsAsOf = season.milestones.adjusted;
      this.#adjustments = await findAdjustments(ledger, season.entry, season.seed, this.#wantedAdjustments);
    }
  }

  async #fetchHistories(ledger: Ledger, stream: number): Promise<void> {
    const wanted = [...this.#wantedHistories];
    this.#wantedHistories.clear();
    const stretches = wanted.map(([player, last]) => ({
      last,
      stop: this.#histories.get(player)?.records.at(-1)?.number,
    }));
    for (const [i, newer] of (await readHistories(ledger, stream, stretches)).entries()) {
      const history: History = this.#histories.get(wanted[i][0]) ?? { records: [], events: new Map() };
      this.#histories.set(wanted[i][0], history);
      for (const stored of newer.reverse()) {
        history.records.push(stored);
        if (stored.record.kind === "event") history.events.set(stored.record.id, stored);
      }
    }
  }

  /** A player's id is on their first record. */
  async #fetchOwners(ledger: Ledger): Promise<void> {
    const missing = [...this.#owners].flatMap(([key, owner]) =>
      owner === undefined ? [key.split(" ").map(Number)] : [],
    );
    for (const stream of new Set(missing.map(([stream]) => stream))) {
      const stretches = missing.flatMap(([other, last]) => (other === stream ? [{ last }] : []));
      for (const history of await readHistories(ledger, stream, stretches)) {
        this.#owners.set(`${stream} ${history[0].number}`, history.at(-1)?.record.newPlayerId ?? "");
      }
    }
  }

  #want(): undefined {
    this.wanting = true;
    return undefined;
  }
}
