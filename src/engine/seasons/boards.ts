import { Refusal } from "../../rules/refusal.ts";
import { type BoardEntry, planCurrentSeason } from "../../rules/seasons/board.ts";
import type { BoardSettings } from "../../rules/settings.ts";
import type { Document } from "../../store/store.ts";
import type { Table } from "../catalog.ts";
import type { Context } from "../context.ts";
import { Board, type BoardHome, newSeason, noSuchBoard } from "./board.ts";
import { SEASON, seasonChange } from "./season-documents.ts";

export const MOST_BOARDS = 1_000_000;
const IDS_PER_RESERVATION = 1024;

/** All boards. Their settings are always in memory; the rest is read when a board is first used. */
export class Boards implements BoardHome {
  readonly context: Context;
  readonly entries: Table<BoardEntry>;
  /** Settings for boards that are created by their first write, filed under the prefix of their names. */
  readonly templates: Table<BoardSettings>;
  readonly #inUse = new Map<string, Board>();
  readonly #byId = new Map<number, Board>();
  #creating = 0;
  #ids = { next: 0, end: 0 };
  #reserving: Promise<void> | undefined;

  constructor(context: Context, entries: Table<BoardEntry>, templates: Table<BoardSettings>) {
    this.context = context;
    this.entries = entries;
    this.templates = templates;
    context.catalog.listen(entries.kind, (documents) => this.#takeBoards(documents));
    context.catalog.listen(SEASON, (documents) => this.#takeSeasons(documents));
  }

  get countInUse(): number {
    return this.#byId.size;
  }

  inUse(): IterableIterator<Board> {
    return this.#byId.values();
  }

  /** With `create`, a name that a template covers gets a board. */
  get(name: string, create = false): Board | Promise<Board> {
    const board = this.#inUse.get(name);
    if (!board) return this.#find(name, create);
    board.usedAt = this.context.clock();
    return board.listing ?? board;
  }

  /** Creates a board and its first season, unless the name is taken. */
  async create(name: string, settings: BoardSettings): Promise<boolean> {
    if (this.entries.size + this.#creating >= MOST_BOARDS)
      throw new Refusal("conflict", `there are ${MOST_BOARDS} boards, which is the limit`);
    this.#creating++;
    return this.#create(name, settings).finally(() => this.#creating--);
  }

  async #create(name: string, settings: BoardSettings): Promise<boolean> {
    const { catalog, clock, randomBytes } = this.context;
    const random = randomBytes(8);
    const seed = [random.readInt32LE(0), random.readInt32LE(4)] as const;
    const entry: BoardEntry = { id: await this.reserveIds(1), name, seed, createdAt: clock(), settings };
    const plan = planCurrentSeason(entry, [], entry.createdAt);
    const seasons = plan ? [seasonChange(await newSeason(this, entry, plan))] : [];
    return catalog.write([{ ...this.entries.change(name, entry), expect: 0 }, ...seasons]);
  }

  /** Drops a board's partition writers and list of seasons from memory. */
  release(board: Board): void {
    if (this.#inUse.get(board.name) !== board) return;
    board.latest = undefined;
    this.#inUse.delete(board.name);
    this.#byId.delete(board.id);
    for (const partitionWriter of board.partitionWriters) partitionWriter.dispose();
    this.context.home.publisher.tell({ type: "forget routes", board: board.name });
  }

  async reserveIds(count: number): Promise<number> {
    while (this.#ids.next + count > this.#ids.end) {
      this.#reserving ??= this.context.store.documents
        .reserveIds(IDS_PER_RESERVATION)
        .then((next) => {
          this.#ids = { next, end: next + IDS_PER_RESERVATION };
        })
        .finally(() => {
          this.#reserving = undefined;
        });
      await this.#reserving;
    }
    this.#ids.next += count;
    return this.#ids.next - count;
  }

  async #find(name: string, create: boolean): Promise<Board> {
    const { catalog, store } = this.context;
    if (!this.entries.get(name) && store.shared) await catalog.refresh();
    const template = create && !this.entries.get(name) ? this.#templateFor(name) : undefined;
    if (template) await this.create(name, template);
    const entry = this.entries.get(name);
    if (!entry) throw noSuchBoard(name);
    if (!this.#inUse.has(name)) {
      const board = new Board(this, entry);
      this.#inUse.set(board.name, board);
      this.#byId.set(board.id, board);
      board.listing = this.#listSeasons(board).finally(() => {
        board.listing = undefined;
      });
    }
    return this.get(name);
  }

  async #listSeasons(board: Board): Promise<Board> {
    try {
      await board.readSeasons();
      return board;
    } catch (error) {
      this.release(board);
      throw error;
    }
  }

  /** The longest prefix wins. */
  #templateFor(name: string): BoardSettings | undefined {
    for (let length = name.length; length > 0; length--) {
      const template = this.templates.get(name.slice(0, length));
      if (template) return template;
    }
    return undefined;
  }

  #takeBoards(documents: readonly Document[]): void {
    for (const { key } of documents) {
      const board = this.#inUse.get(key);
      if (!board) continue;
      this.context.home.publisher.tell({ type: "forget routes", board: key });
      board.latest = this.entries.get(key);
      if (board.latest?.id === board.id) continue;
      this.release(board);
      for (const { stream } of board.seasons) void this.context.loadedSeasons.unload(stream);
    }
  }

  #takeSeasons(documents: readonly Document[]): void {
    for (const document of documents) {
      const board = this.#byId.get(Number.parseInt(document.key, 10));
      if (!board) continue;
      const left = board.take(document);
      if (left !== undefined) void this.context.loadedSeasons.unload(left);
      this.context.home.publisher.tell({ type: "forget routes", board: board.name });
    }
  }
}
