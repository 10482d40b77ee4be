/**
 * Brings bans of scope `board` and `all` to the seasons in memory. A season's writer copies those that it lacks before
 * any other work, so asking it for nothing is enough. A ban on all boards must not cost a visit to each, so a small
 * season copies it when it is next read, or in the background if it knows the player.
 */
import { IdBatch } from "../../index/players/id-batch.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Context } from "../context.ts";
import type { Board } from "../seasons/board.ts";
import type { Boards } from "../seasons/boards.ts";
import type { Season } from "../seasons/season.ts";
import { EVERY_BOARD, takesBans } from "../wide-bans.ts";
import type { Dispatch } from "./dispatch.ts";
import type { Work } from "./work.ts";

const NOTHING: Work = { kind: "adjustments", items: [], writer: "" };
const SEASONS_AT_ONCE = 1000;
const ids = new IdBatch();

export class BanCopier {
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #dispatch: Dispatch;
  /** Up to this revision, the seasons in memory have copied the bans of scope `all` that name their players. */
  #swept = 0;

  constructor(context: Context, boards: Boards, dispatch: Dispatch) {
    this.#context = context;
    this.#boards = boards;
    this.#dispatch = dispatch;
  }

  hasAll({ entry, settled, held }: Season): boolean {
    const latest = this.#context.wideBans.latest(entry.boardId);
    return !takesBans(entry.life) || settled >= latest || held.every(({ wideBans }) => wideBans >= latest);
  }

  /** Of a season that is held in part, it covers the partitions that are here. */
  async copyTo(board: Board, season: Season): Promise<void> {
    const { held } = season;
    const latest = this.#context.wideBans.latest(board.id);
    for (const partition of this.hasAll(season) ? [] : held) {
      // Another node does not say how far it got, but it is done when asking again adds nothing.
      for (let records = -1; partition.wideBans < latest && partition.records !== records; ) {
        records = partition.records;
        await this.#dispatch(board, season.entry, partition.number, NOTHING);
      }
    }
    if (takesBans(season.entry.life) && season.held === held) season.settled = Math.max(season.settled, latest);
  }

  /** After a ban on this board: for the seasons whose readers do not ask by themselves. */
  async copyAfterBan(board: Board): Promise<void> {
    const { loadedSeasons, home, catalog, store } = this.#context;
    if (store.shared) await catalog.refresh();
    const own = board.seasons.flatMap(({ stream }) => loadedSeasons.peekPart(stream) ?? []);
    await this.#copyToEach([...new Set([...own, ...home.accounting.big])]);
  }

  /** In the background. The seasons that are not in memory copy their bans when they are loaded. */
  async copyEverywhere(): Promise<void> {
    const { loadedSeasons, home, catalog, store, wideBans } = this.#context;
    if (store.shared) await catalog.refresh();
    const [newest, from] = [wideBans.latest(EVERY_BOARD), this.#swept];
    const banned = new Set(wideBans.after(EVERY_BOARD, from).map(({ playerId }) => playerId));
    const lacking: Season[] = [];
    const pause = this.#context.pacer.start();
    for (const season of banned.size > 0 || store.shared ? loadedSeasons.allParts() : []) {
      if (this.hasAll(season) || season.disposed) continue;
      const hasOwnBans = (wideBans.ofBoard(season.entry.boardId).at(-1)?.revision ?? 0) > season.settled;
      if (hasOwnBans || home.accounting.big.has(season) || knowsAny(season, banned)) lacking.push(season);
      if (banned.size > 0) await pause();
    }
    if (await this.#copyToEach(lacking)) this.#swept = newest;
  }

  /** False if any failed. */
  async #copyToEach(seasons: readonly Season[]): Promise<boolean> {
    const lacking = seasons.filter((season) => !this.hasAll(season));
    const copy = async (season: Season): Promise<void> =>
      this.copyTo(await this.#boards.get(boardOf(season.seasonId)), season);
    let copied = true;
    while (lacking.length > 0) {
      const results = await Promise.allSettled(lacking.splice(0, SEASONS_AT_ONCE).map(copy));
      copied &&= results.every(({ status }) => status === "fulfilled");
    }
    return copied;
  }
}

/** Goes through whichever of the two has fewer players. */
function knowsAny({ held, seed }: Season, playerIds: ReadonlySet<string>): boolean {
  return held.some(({ index }) => {
    if (index.playerCount > playerIds.size) {
      ids.encodeAndHash([...playerIds], seed);
      return index.find(ids, playerIds.size).some((handle) => handle !== 0);
    }
    for (let player = 0; player < index.playerCount; player++)
      if (playerIds.has(index.shape.layout.id(index.handleOf(player)))) return true;
    return false;
  });
}
