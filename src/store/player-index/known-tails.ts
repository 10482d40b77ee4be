/**
 * Spares a search for tails the look at every stream of the past. Once a scan has been through all streams, a new tail can
 * only come from an append, and where there are no other nodes, this process makes them all. A repair also makes tails, and
 * raises the index's revision. After that, or when too many streams are busy, the scans start again.
 */
import type { SqlWork } from "../sql/database.ts";
import { readIndexRevision, readTails, readTailsOf, type TailPage } from "./progress.ts";

const MOST_STREAMS = 2000;

export class KnownTails {
  /** The streams that may have a tail, each with the number of its last note. */
  #streams = new Map<number, number>();
  #notes = 0;
  /** Every stream up to this one that has a tail is in the list. */
  #scannedUpTo = 0;
  #revision = -1;

  /** Call it in the transaction that appends. */
  note(stream: number): void {
    if (this.#streams.size > MOST_STREAMS) this.#forget();
    this.#streams.set(stream, ++this.#notes);
  }

  /** Call it once this process has raised the index's revision to this, which makes no tail. */
  raisedTo(revision: number): void {
    if (this.#revision === revision - 1) this.#revision = revision;
  }

  /** Like `readTails`, but it gives all that are known at once. */
  *read(after: number, limit: number): SqlWork<TailPage> {
    const revision = yield* readIndexRevision();
    if (revision !== this.#revision) this.#forget();
    this.#revision = revision;
    return yield* this.#scannedUpTo === Infinity ? this.#readKnown(after) : this.#scan(after, limit);
  }

  *#scan(after: number, limit: number): SqlWork<TailPage> {
    const streams = this.#streams;
    const page = yield* readTails(after, limit);
    for (const { stream } of page.tails) this.note(stream);
    if (streams === this.#streams && after <= this.#scannedUpTo)
      this.#scannedUpTo = Math.max(this.#scannedUpTo, page.next ?? Infinity);
    return page;
  }

  *#readKnown(after: number): SqlWork<TailPage> {
    const noted = [...this.#streams].filter(([stream]) => stream > after).sort(([a], [b]) => a - b);
    const tails = yield* readTailsOf(noted.map(([stream]) => stream));
    for (const [i, [stream, note]] of noted.entries())
      if (!tails[i] && this.#streams.get(stream) === note) this.#streams.delete(stream);
    return { tails: tails.filter((tail) => tail !== undefined), next: undefined };
  }

  #forget(): void {
    this.#streams = new Map();
    this.#scannedUpTo = 0;
  }
}
