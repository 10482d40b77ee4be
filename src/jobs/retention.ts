/** Deletes the past seasons of boards that have `retention_days`. */
import type { Engine } from "../engine/engine.ts";
import { pacer } from "../engine/pacer.ts";
import { RESIDENT, SEASON, seasonPrefix } from "../engine/season-documents.ts";
import { type BoardEntry, hasExpired } from "../rules/board.ts";
import type { SeasonEntry } from "../rules/lifecycle.ts";
import { CARRIED } from "./carry-over.ts";
import { MISMATCH } from "./closer.ts";
import type { Placement } from "./placement.ts";
import { trashSeason } from "./trash.ts";

const RECHECK_MS = 6 * 3_600_000;
const BOARDS_AT_ONCE = 100;

export class Retention {
  readonly #engine: Engine;
  readonly #placement: Placement;
  /** A board's entry is replaced when its settings change or a season opens, and it is then checked afresh. */
  readonly #checkedAt = new WeakMap<BoardEntry, number>();

  constructor(engine: Engine, placement: Placement) {
    this.#engine = engine;
    this.#placement = placement;
  }

  async run(stopping: AbortSignal): Promise<void> {
    const { clock, log } = this.#engine.context;
    const now = clock();
    const isDue = (board: BoardEntry): boolean =>
      board.settings.retention_days !== undefined && (this.#checkedAt.get(board) ?? -Infinity) + RECHECK_MS <= now;
    const check = async (board: BoardEntry): Promise<void> => {
      if (!(await this.#placement.ownsBoard(board.id))) return;
      this.#checkedAt.set(board, now);
      await this.#trim(board).catch((error) => log.warn({ board: board.name }, `retention failed: ${error.message}`));
    };
    const due = this.#engine.boards.entries.values().filter(isDue);
    const pause = pacer();
    for (let start = 0; start < due.length && !stopping.aborted; start += BOARDS_AT_ONCE) {
      await Promise.all(due.slice(start, start + BOARDS_AT_ONCE).map(check));
      await pause();
    }
  }

  async #trim(board: BoardEntry): Promise<void> {
    const { catalog, clock } = this.#engine.context;
    for await (const page of catalog.pages(SEASON, seasonPrefix(board.id))) {
      for (const { body, dueAt } of page) {
        const entry = JSON.parse(body as string) as SeasonEntry;
        const settled = dueAt === null && entry.life.snapshots.at(-1)?.approval;
        if (settled && hasExpired(board.settings, entry.endsAt ?? entry.life.closing?.cutoff ?? Infinity, clock())) {
          await this.#discard(board.name, entry);
        }
      }
    }
  }

  async #discard(name: string, entry: SeasonEntry): Promise<void> {
    const { boards, writer, context } = this.#engine;
    const board = await boards.get(name);
    const current = await board.current();
    // The newest season stays too, since the next takes its number and its start from it.
    if ([current?.season, board.seasons[0]].some((season) => season?.stream === entry.stream)) return;
    const season = await writer.annotate(board, entry, (loaded) => {
      const revision = loaded.entry.life.snapshots.at(-1);
      return revision?.approval ? { note: { type: "discard" }, documents: [trashSeason(entry)] } : undefined;
    });
    if (!season.entry.life.discarded) return;
    await context.store.documents.purge(RESIDENT, entry.seasonId);
    for (const kind of [CARRIED, MISMATCH]) await context.store.documents.purge(kind, `${entry.stream}`);
  }
}
