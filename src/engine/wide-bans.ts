/**
 * A ban of `board` or `all` scope, and whatever lifts one, is also a document in the catalog. Every season in its scope
 * that is not approved copies it into its own ledger: at once for a player it knows, or when the player first appears.
 * A player whose ids were merged has a document under each id.
 */
import type { Adjustment } from "../rules/scores/commands.ts";
import { isFrozen, type Lifecycle, type SeasonEntry } from "../rules/seasons/lifecycle.ts";
import type { Document, DocumentChange } from "../store/store.ts";
import type { Table } from "./catalog.ts";
import type { Players } from "./players.ts";

export const WIDE_BAN = "sanction";
export const EVERY_BOARD = 0;

export interface WideBan {
  readonly playerId: string;
  readonly boardId: number;
  /** The stream of the season that it was made in, which has it already. */
  readonly origin: number;
  readonly author: string;
  readonly adjustment: Adjustment;
  /** Absent on a ban that release 0.1.0 made. That stops at frozen seasons, whose standings must stay as they are. */
  readonly untilApproved?: true;
  /** A ban of scope `season`, which is filed only to reach the player's other ids there. */
  readonly onlyOrigin?: true;
}

export function takesBans({ status, discarded }: Lifecycle): boolean {
  return status !== "FINAL" && !discarded;
}

export function reaches({ untilApproved, onlyOrigin, origin }: WideBan, { life, stream }: SeasonEntry): boolean {
  return takesBans(life) && (untilApproved === true || !isFrozen(life)) && (!onlyOrigin || origin === stream);
}

/** The key of the document that a ban was first filed under. */
function firstKeyOf({ key }: { key: string }): string {
  return key.split(" ")[0];
}

/** Files a ban again, for another id of its player. */
export function banFor(
  players: Players,
  filed: WideBan & { readonly key: string; readonly revision?: number },
  playerId: string,
  copiedThrough: readonly string[],
): DocumentChange {
  const { key: _, revision: __, adjustment, ...rest } = filed;
  const mergedFrom = adjustment.mergedFrom ?? filed.playerId;
  const wideBan: WideBan = { ...rest, playerId, adjustment: { ...adjustment, playerId, mergedFrom, copiedThrough } };
  return { kind: WIDE_BAN, key: `${firstKeyOf(filed)} ${players.keyOf(playerId)}`, body: JSON.stringify(wideBan) };
}

export interface FiledWideBan extends WideBan {
  readonly key: string;
  readonly revision: number;
}

const NONE: readonly FiledWideBan[] = [];

export class WideBans {
  readonly #byKey = new Map<string, FiledWideBan>();
  readonly #byPlayer = new Map<string, FiledWideBan[]>();
  readonly #byBoard = new Map<number, FiledWideBan[]>();

  take(documents: readonly Document[]): void {
    const disordered = new Set<FiledWideBan[]>();
    for (const { key, body, revision } of documents) {
      const known = this.#byKey.get(key);
      if (body === null && known) this.#forget(known);
      if (body === null || known) continue;
      const wideBan = { ...(JSON.parse(body) as WideBan), key, revision };
      this.#byKey.set(key, wideBan);
      const lists = [
        append(this.#byPlayer, wideBan.playerId, wideBan),
        append(this.#byBoard, wideBan.boardId, wideBan),
      ];
      for (const list of lists) if ((list.at(-2)?.revision ?? 0) > revision) disordered.add(list);
    }
    for (const list of disordered) list.sort(byRevision);
  }

  /** The revision of the newest wide ban that reaches a board. */
  latest(boardId: number): number {
    return Math.max(
      this.#byBoard.get(boardId)?.at(-1)?.revision ?? 0,
      this.#byBoard.get(EVERY_BOARD)?.at(-1)?.revision ?? 0,
    );
  }

  /** The wide bans that reach a board and are newer than a revision, oldest first. */
  after(boardId: number, revision: number): FiledWideBan[] {
    const newer = (list = NONE): FiledWideBan[] =>
      list.slice(list.findLastIndex((item) => item.revision <= revision) + 1);
    return [...newer(this.#byBoard.get(boardId)), ...newer(this.#byBoard.get(EVERY_BOARD))].sort(byRevision);
  }

  /** A player's wide bans on any board, oldest first. */
  ofPlayer(playerId: string): readonly FiledWideBan[] {
    return (this.#byKey.size > 0 && this.#byPlayer.get(playerId)) || NONE;
  }

  ofBoard(boardId: number): readonly FiledWideBan[] {
    return this.#byBoard.get(boardId) ?? NONE;
  }

  /** Gives each side of a merge the bans of the other that it lacks. A side is its newest id, then its old ones. */
  sharedBetween(
    { players, lastBans }: { players: Players; lastBans: Table<true> },
    oldSide: readonly string[],
    newSide: readonly string[],
  ): DocumentChange[] {
    const boards = new Set<number>();
    const share = ([giver]: readonly string[], takers: readonly string[]): DocumentChange[] =>
      takers.flatMap((taker) => {
        const held = new Set(this.ofPlayer(taker).map(firstKeyOf));
        const lacking = this.ofPlayer(giver).filter((wideBan) => !held.has(firstKeyOf(wideBan)));
        for (const { boardId } of lacking) boards.add(boardId);
        return lacking.map((ban) => banFor(players, ban, taker, [giver, ...(ban.adjustment.copiedThrough ?? [])]));
      });
    const bans = [...share(oldSide, newSide), ...share(newSide, oldSide)];
    return bans.concat(Array.from(boards, (boardId) => lastBans.change(`${boardId}`, true)));
  }

  #forget(wideBan: FiledWideBan): void {
    this.#byKey.delete(wideBan.key);
    remove(this.#byPlayer, wideBan.playerId, wideBan);
    remove(this.#byBoard, wideBan.boardId, wideBan);
  }
}

function byRevision(a: FiledWideBan, b: FiledWideBan): number {
  return a.revision - b.revision;
}

function append<K>(lists: Map<K, FiledWideBan[]>, key: K, wideBan: FiledWideBan): FiledWideBan[] {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  list.push(wideBan);
  return list;
}

function remove<K>(lists: Map<K, FiledWideBan[]>, key: K, wideBan: FiledWideBan): void {
  const list = lists.get(key) ?? [];
  list.splice(list.indexOf(wideBan), 1);
  if (list.length === 0) lists.delete(key);
}
