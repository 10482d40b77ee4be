/**
 * A restore to an earlier point must not bring back players who were erased afterwards. The folder's other points have
 * their tombstones, which hold only keyed hashes. So the restore hashes every text that it loads, and files the ones that
 * match as ids to erase, in its own transaction. A server erases them before it says that it is ready.
 */
import { type Engine, ERASED } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Frame } from "../../store/backup/contents.ts";
import type { BackupFolder, Point } from "../../store/backup/folder/backup-folder.ts";
import { asBuffer } from "../../store/ledger/row-format.ts";
import type { Row } from "../../store/sql/database.ts";
import { COUNTERS, DOCUMENTS, LEDGER } from "../../store/sql/tables.ts";
import type { DocumentChange } from "../../store/store.ts";
import type { Eraser } from "../players/erasure/eraser.ts";
import { playerKeyOf } from "../repair/tombstones.ts";

const TO_ERASE_AGAIN = "erase again";
const IDS_PER_DOCUMENT = 1000;
const LONGEST_ID = 128;
const JSON_STRING = /"(?:[^"\\]|\\.)*"/g;

/** Erases the players that a restore has filed. */
export async function eraseAgain({ context: { catalog, store, log } }: Engine, eraser: Eraser): Promise<void> {
  // A refused erasure is on file by then, and is tried again like any other.
  const putOff = (error: unknown): void => {
    if (!(error instanceof Refusal)) throw error;
  };
  for await (const page of catalog.pages(TO_ERASE_AGAIN)) {
    for (const { key, body } of page) {
      const playerIds = JSON.parse(body as string) as string[];
      log.info({ players: playerIds.length }, "erasing again the players who were erased after the restored point");
      await Promise.all(playerIds.map((playerId) => eraser.erase(playerId, "restore").catch(putOff)));
      await store.documents.write([{ kind: TO_ERASE_AGAIN, key, body: null }]);
    }
    await store.scrub();
  }
}

export class LaterErasures {
  /** Why points could not be read, whose erasures may therefore be missed. */
  readonly unread: string[] = [];
  readonly playerIds = new Set<string>();
  /** The bodies of the tombstones that the restored point lacks, by their keys. */
  readonly #tombstones = new Map<string, string>();
  #erasedKeys = new Set<string>();
  #keyOf: ((playerId: string) => string) | undefined;

  static async find(folder: BackupFolder, chain: readonly Point[]): Promise<LaterErasures> {
    const erasures = new LaterErasures();
    const { points } = folder;
    const others = points.filter((point, i) => {
      if (chain.includes(point)) return false;
      const previous = points[i - 1];
      return previous?.id !== point.parent || previous.erasureRevision !== point.erasureRevision;
    });
    for (const point of others.filter(({ erasureRevision }) => erasureRevision > 0)) {
      await visitCatalog(folder, point, (kind, key, body) => {
        if (kind === ERASED) erasures.#tombstones.set(key(), body);
      }).catch((error) => erasures.unread.push(error.message));
    }
    for (const point of erasures.#tombstones.size > 0 ? chain : []) {
      await visitCatalog(folder, point, (kind, key, body) => {
        if (kind === ERASED) erasures.#tombstones.delete(key());
        if (kind === "install" && key() === "secret") erasures.#keyOf = playerKeyOf(body);
      });
    }
    erasures.#erasedKeys = new Set(Array.from(erasures.#tombstones.keys(), (key) => key.split("/")[0]));
    return erasures;
  }

  /** Passes the frames on, and finds the erased ids in them. */
  async *search(frames: AsyncIterable<Frame>): AsyncGenerator<Frame> {
    for await (const frame of frames) {
      if (this.#erasedKeys.size > 0) for (const row of frame.rows) this.#searchText(textOf(frame, row));
      yield frame;
    }
  }

  /** What to write once the search has ended. */
  changes(): DocumentChange[] {
    const changes = Array.from(this.#tombstones, ([key, body]) => ({ kind: ERASED, key, body }));
    const ids = [...this.playerIds];
    for (let from = 0; from < ids.length; from += IDS_PER_DOCUMENT) {
      const body = JSON.stringify(ids.slice(from, from + IDS_PER_DOCUMENT));
      changes.push({ kind: TO_ERASE_AGAIN, key: `${this.#keyOf?.(ids[from])}`, body });
    }
    return changes;
  }

  #searchText(json: string): void {
    for (const quoted of json.match(JSON_STRING) ?? []) {
      const text = quoted.includes("\\") ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
      if (text.length <= LONGEST_ID && this.#erasedKeys.has(this.#keyOf?.(text) as string)) this.playerIds.add(text);
    }
  }
}

/** A document's body, or a ledger row's personal part. Both are JSON. */
function textOf({ table }: Frame, row: Row): string {
  if (table.name === DOCUMENTS.name) return (row[4] as string | null) ?? "";
  return table.name === LEDGER.name ? asBuffer(row[8] as Uint8Array).toString() : "";
}

/** Documents come early in a point, so the rest is not read. */
async function visitCatalog(
  folder: BackupFolder,
  point: Point,
  visit: (kind: string, key: () => string, body: string) => void,
): Promise<void> {
  for await (const { table, rows } of folder.frames(point)) {
    if (table === COUNTERS) continue;
    if (table !== DOCUMENTS) return;
    for (const [kind, key, , , body] of rows)
      if (body !== null) visit(kind as string, () => asBuffer(key as Uint8Array).toString(), body as string);
  }
}
