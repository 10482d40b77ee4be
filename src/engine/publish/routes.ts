/** Finds what a target reads, be it a season in memory, a table or a spread season, and tells the readers the way to it. */
import { shownStatus } from "../../rules/seasons/board.ts";
import { planOf } from "../../rules/seasons/board-settings.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import { partitionsOf } from "../ledger/season-log.ts";
import { sleep, within } from "../pacer.ts";
import type { Board } from "../seasons/board.ts";
import type { Boards } from "../seasons/boards.ts";
import type { Season } from "../seasons/season.ts";
import { SpreadSeason } from "../seasons/spread-seasons.ts";
import { SeasonTable } from "../tables/season-table.ts";
import { takesBans } from "../wide-bans.ts";
import type { BanCopier } from "../write/ban-copier.ts";
import { notPublic } from "./reader.ts";

/** How long a read waits for its season to load, and for a version that this node has yet to see. */
const LOAD_WAIT_MS = 10_000;
const VERSION_WAIT_MS = 1000;
const BANS_WAIT_MS = 1000;
/** A route outlasts a clock that is set back by less than this. */
const CLOCK_STEP_MS = 1000;
/** After this long, the route of a spread season is looked up again: the season may have come here, or got a table. */
const SPREAD_ROUTE_MS = 10_000;

type Readable = Season | SeasonTable | SpreadSeason;

export class Routes {
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #bans: BanCopier;

  constructor(context: Context, boards: Boards, bans: BanCopier) {
    this.#context = context;
    this.#boards = boards;
    this.#bans = bans;
  }

  /** Makes a target readable on the readers' threads. */
  async open(target: string, publicOnly: boolean, minVersion: number): Promise<void> {
    const { store, home, catalog, loadedSeasons, spread, clock } = this.#context;
    // A change that waits may be due. Only its board can tell.
    const isPublic = (): boolean => {
      const entry = this.#boards.entries.get(boardOf(target));
      const { present, waiting } = entry ? planOf(entry, clock()) : {};
      return present?.public === true || waiting?.public === true;
    };
    if (publicOnly && !isPublic() && store.shared) await catalog.refresh();
    if (publicOnly && !isPublic()) throw notPublic();
    if (publicOnly) await this.#refuseUnlessPublic(boardOf(target));
    const { board, season } = await this.#readable(target, minVersion);
    const label = labelOf(target);
    const moves = label === undefined || !board.named(label);
    const current = moves || board.plan.waiting ? await board.current() : undefined;
    const meant = label === undefined ? current?.season : await board.resolve(label);
    if (meant?.stream !== season.entry.stream) return;
    if (season instanceof SpreadSeason) {
      if (!board.seasons.includes(meant) || !spread.announce(season)) return;
    } else if (!spread.giveWay(meant.stream, season.version)) return;
    else if (season instanceof SeasonTable) {
      if (!board.seasons.includes(meant) || !loadedSeasons.tables.announce(season)) return;
    } else {
      // A ban that came meanwhile found no route to end. In a cluster, the background work brings it.
      if (!store.shared && !season.disposed && !this.#bans.hasAll(season)) await this.#bans.copyTo(board, season);
      if (season.disposed || !season.isWhole || !board.seasons.includes(meant)) return;
      season.announce();
    }
    const now = clock();
    const upcoming = shownStatus(board.seasons, meant, now) === "UPCOMING";
    const isSpread = season instanceof SpreadSeason;
    const lastsUntil = Math.min(current?.until ?? Infinity, isSpread ? now + SPREAD_ROUTE_MS : Infinity);
    home.publisher.tell({
      type: "route",
      target,
      stream: season.entry.stream,
      settings: { ...board.settingsOf(meant), public: board.plan.present.public },
      upcoming,
      since: now - CLOCK_STEP_MS,
      until: Math.min(lastsUntil, upcoming ? (meant.startsAt as number) : Infinity),
      untilBan: isSpread || season instanceof SeasonTable ? takesBans(meant.life) : !home.accounting.big.has(season),
    });
  }

  /** Waits briefly for a version that this node has yet to see. */
  async awaitVersion(season: Season, minVersion: number): Promise<void> {
    const { store, clock } = this.#context;
    for (const end = clock() + VERSION_WAIT_MS; season.version < minVersion && clock() < end; ) {
      if (store.shared) await catchUp(store.ledger, season);
      if (season.version < minVersion) await sleep(20);
    }
  }

  async #refuseUnlessPublic(name: string): Promise<void> {
    const board = await this.#boards.get(name);
    if (board.plan.waiting) await board.current();
    if (!board.plan.present.public) throw notPublic();
  }

  /** A target's table or else its season, after a short wait for `minVersion` and for the wide bans that reach it. */
  async #readable(target: string, asked: number): Promise<{ board: Board; season: Readable }> {
    const { store, loadedSeasons, spread, clock } = this.#context;
    let minVersion = asked;
    const loading = `${target} is still being loaded`;
    const find = async (): Promise<{ board: Board; season: Readable }> => {
      const board = await this.#boards.get(boardOf(target));
      const entry = await board.resolve(labelOf(target));
      // Whatever answers next must not go back behind what has been read from other nodes.
      minVersion = Math.max(asked, spread.peek(entry.stream)?.version ?? 0);
      for (const end = clock() + VERSION_WAIT_MS; isFrozen(entry.life); await sleep(20)) {
        const table = await loadedSeasons.table(entry, board.entry.seed, minVersion > 0);
        if (!table) break;
        if (table.version >= minVersion || !store.shared || clock() >= end) return { board, season: table };
      }
      if (!spread.holders) return { board, season: await board.load(entry) };
      return { board, season: await this.#hereOrSpread(board, entry, asked) };
    };
    const { board, season } = await within(LOAD_WAIT_MS, find(), loading);
    if (season instanceof SeasonTable || season instanceof SpreadSeason) return { board, season };
    const copyingBans = this.#bans.copyTo(board, season);
    // In a cluster the writer or the database may be away. Reads go on, and the bans follow when they are back.
    if (store.shared) await within(BANS_WAIT_MS, copyingBans, "").catch(() => {});
    else await within(LOAD_WAIT_MS, copyingBans, loading);
    await this.awaitVersion(season, minVersion);
    return { board, season };
  }

  /** The season itself if all of it belongs on this node, and otherwise the way to read it from its holders. */
  async #hereOrSpread(board: Board, entry: SeasonEntry, minVersion: number): Promise<Season | SpreadSeason> {
    const { store, loadedSeasons, spread } = this.#context;
    const shown = loadedSeasons.peek(entry.stream);
    if (shown?.versions.announced) return shown;
    if (spread.isSpread(entry)) {
      const season = await spread.open(board, entry, minVersion);
      await within(BANS_WAIT_MS, spread.settleBans(season, entry), "").catch(() => {});
      return season;
    }
    const season = await board.loadPart(entry, partitionsOf(entry));
    // Writes that were answered while it was being loaded have not waited for it.
    await catchUp(store.ledger, season);
    return season;
  }
}
