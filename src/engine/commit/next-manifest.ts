import { NEVER } from "../../rules/scores/standing.ts";
import { encodeCommit } from "../../store/ledger/row-encoder.ts";
import { idOf, sameRow } from "../../store/ledger/row-format.ts";
import { readerIfSound } from "../../store/ledger/row-reader.ts";
import type { LedgerRow, Sequel, StoredRow } from "../../store/store.ts";
import { type Head, manifestItem } from "../ledger/season-log.ts";
import type { Season } from "../seasons/season.ts";

/**
 * The manifest that names a partition's commit in that commit's own transaction. It is the last stored manifest with the
 * new heads put in, so its writer need not have caught up with the other partitions' writers, and cannot lose to them.
 */
export class NextManifest implements Sequel {
  readonly stream: number;
  /** False if the season's stream ended in something else, and the commit has yet to be named. */
  isMade = false;
  readonly #season: Season;
  readonly #partition: number;
  readonly #head: Head;
  readonly #committedAt: number;

  constructor(season: Season, partition: number, head: Head, committedAt: number) {
    this.stream = season.entry.stream;
    this.#season = season;
    this.#partition = partition;
    this.#head = head;
    this.#committedAt = committedAt;
  }

  rowsAfter(last: StoredRow, all: readonly NextManifest[]): LedgerRow[] {
    const reader = this.#follows(last) ? readerIfSound(this.stream, last) : undefined;
    const note = reader?.texts.note;
    for (const one of all) one.isMade = note?.type === "manifest";
    if (!reader || note?.type !== "manifest") return [];
    const heads = [...note.heads];
    for (const one of all) heads[one.#partition] = manifestItem(one.#head);
    const manifest = {
      stream: this.stream,
      version: last.version + 1,
      committedAt: Math.max(last.committedAt, ...all.map((one) => one.#committedAt)),
      newestEventAt: NEVER,
      wideBans: 0,
      first: reader.end,
      records: [],
      note: { type: "manifest", heads } as const,
    };
    return encodeCommit(this.#season.rules, manifest, idOf(last)).rows;
  }

  /** False if the database has lost a version that this node has applied. */
  #follows(last: StoredRow): boolean {
    return last.version > this.#season.version || sameRow(idOf(last), this.#season.main.head.row);
  }
}
