import type { SeasonIndex } from "../../index/season-index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { NEVER, type Standing } from "../../rules/scores/standing.ts";
import type { LastEvents } from "../duplicates/last-events.ts";
import { type Head, NO_HEAD, type StreamCommit } from "../ledger/season-log.ts";

/** How far a season has got in one of its streams. */
export class StreamProgress {
  readonly stream: number;
  records = 0;
  newestEventAt: number = NEVER;
  wideBans = 0;
  // The head is kept as numbers that change in place. A new object for each commit would outlive the young generation.
  #lastRow = -1;
  readonly #hash = [0, 0, 0, 0, 0, 0, 0, 0];

  constructor(stream: number) {
    this.stream = stream;
  }

  get head(): Head {
    if (this.#lastRow < 0) return NO_HEAD;
    return { records: this.records, row: { first: this.#lastRow, hash: hashFromInts(this.#hash) } };
  }

  set head({ records, row }: Head) {
    this.records = records;
    this.#lastRow = row?.first ?? -1;
    if (row) hashToInts(row.hash, this.#hash);
  }
}

/** What a partition takes memory for. */
interface Contents {
  readonly index: SeasonIndex;
  readonly lastEvents: LastEvents;
}

/**
 * One stream of records and its index. A season without partitions has one. Of a partition that only other nodes hold,
 * this one knows what the manifests say: its count of records and its hash.
 */
export class Partition extends StreamProgress {
  readonly number: number;
  /** When this node last had a use for it. */
  wantedAt = 0;
  /** How many records its own newest checkpoint covers. */
  checkpointed = 0;
  /** By player number, standings that were folded from whole histories, each good while its record is their last. */
  refolded: Map<number, { readonly last: number; readonly standing: Standing }> | undefined;
  /** Whether this node's writer knows that it has seen the stream's tail. */
  caughtUp = false;
  /** From this record to the head, no row starts that brings a new player. */
  arrivalsEnd = Number.POSITIVE_INFINITY;

  #contents: Contents | undefined;

  constructor(number: number, stream: number, contents?: Contents) {
    super(stream);
    this.number = number;
    this.#contents = contents;
  }

  get isHeld(): boolean {
    return this.#contents !== undefined;
  }

  get index(): SeasonIndex {
    return (this.#contents ?? refuseElsewhere()).index;
  }

  get lastEvents(): LastEvents {
    return (this.#contents ?? refuseElsewhere()).lastEvents;
  }

  /** Gives up its index to the caller, who must free it. */
  takeContents(): Contents {
    const contents = this.#contents ?? refuseElsewhere();
    this.#contents = undefined;
    return contents;
  }

  /** Takes in all of a commit but what it does to the index. */
  advance({ first, records, head, newestEventAt, wideBans }: StreamCommit): void {
    this.lastEvents.add(records);
    this.head = head;
    this.newestEventAt = newestEventAt;
    this.wideBans = Math.max(this.wideBans, wideBans);
    const hasArrivals = records.some((record) => record.newPlayerId !== undefined);
    this.arrivalsEnd = hasArrivals ? (head.row?.first ?? first) + 1 : Math.min(this.arrivalsEnd, first);
  }
}

export function refuseElsewhere(): never {
  throw new Refusal("unavailable", "this needs a partition that only other nodes hold at the moment");
}

const shiftOf = (byte: number): number => (~byte & 3) << 3;
const codes = Array<number>(32).fill(0);

function hashFromInts(ints: readonly number[]): string {
  for (let i = 0; i < codes.length; i++) codes[i] = (ints[i >> 2] >> shiftOf(i)) & 0xff;
  return String.fromCharCode(...codes);
}

function hashToInts(hash: string, ints: number[]): void {
  const code = (at: number): number => hash.charCodeAt(at) << shiftOf(at);
  for (let i = 0; i < ints.length; i++) ints[i] = code(i * 4) | code(i * 4 + 1) | code(i * 4 + 2) | code(i * 4 + 3);
}
