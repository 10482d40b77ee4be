/**
 * Spends an adjustment's id on the whole board. The append that records an adjustment also files its id under the board,
 * with the season that took it, so a retry is sent there and not to the season that the board's name reads by then.
 *
 * Looking an id up and recording it are two steps, so one node does both for a board, one request for an id at a time.
 * In a cluster that node first takes the board's token. Appends check the token, so once the next node has it, nothing
 * that the last one still had under way can be recorded.
 */

import { type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment, Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Context } from "../context.ts";
import { adjustmentFingerprint } from "../ledger/ledger-index.ts";
import type { Board } from "../seasons/board.ts";
import { idTaken } from "./work.ts";

/** Records adjustments in a season, under a token. */
type Recorder = (season: SeasonEntry, adjustments: readonly Adjustment[], token: number) => Promise<Outcome[]>;

export class AdjustmentIds {
  readonly #context: Context;
  /** By board and id: ends when the request that has it does. */
  readonly #underWay = new Map<string, Promise<unknown>>();
  /** By board: the token that this node took, as the revision of its document. */
  readonly #tokens = new Map<number, Promise<number>>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** `byName` says that the request left the choice of season to the board. */
  async spend(
    board: Board,
    season: SeasonEntry,
    byName: boolean,
    adjustments: readonly Adjustment[],
    record: Recorder,
  ): Promise<Outcome[]> {
    const keys = adjustments.map(({ adjustmentId }) => `${board.id} ${adjustmentId}`);
    const busy = (): Promise<unknown> | undefined => keys.map((key) => this.#underWay.get(key)).find(Boolean);
    for (let other = busy(); other; other = busy()) await other;
    const spent = this.#spend(board, season, byName, adjustments, record);
    // After a failure an append may still land, which a new token prevents.
    const ended = spent.catch(() => this.#tokens.delete(board.id));
    for (const key of keys) this.#underWay.set(key, ended);
    await ended;
    for (const key of keys) this.#underWay.delete(key);
    return spent;
  }

  async #spend(
    board: Board,
    season: SeasonEntry,
    byName: boolean,
    adjustments: readonly Adjustment[],
    record: Recorder,
  ): Promise<Outcome[]> {
    const token = await this.#tokenOf(board.id);
    const indexKeys = adjustments.map(({ adjustmentId }) => adjustmentFingerprint(adjustmentId, board.entry.seed));
    const indexEntries = await this.#context.ledger.indexEntries(board.id, indexKeys);
    const streams = new Map(indexEntries.map(({ tag, record: stream }) => [tag, stream]));

    const outcomes: Outcome[] = [];
    const groups = new Map<number, number[]>();
    for (const [i, adjustment] of adjustments.entries()) {
      const stream = streams.get(indexKeys[i]) ?? season.stream;
      const home = stream === season.stream ? season : board.seasonOfStream(stream);
      if (home !== season && !(home && byName)) outcomes[i] = spentElsewhere(adjustment, home);
      else if (groups.has(stream)) groups.get(stream)?.push(i);
      else groups.set(stream, [i]);
    }
    for (const [stream, indexes] of groups) {
      const items = indexes.map((i) => adjustments[i]);
      const recorded = await record(board.seasonOfStream(stream) ?? season, items, token);
      for (const [at, i] of indexes.entries()) outcomes[i] = recorded[at];
    }
    return outcomes;
  }

  async #tokenOf(boardId: number): Promise<number> {
    const { store, catalog, adjusters } = this.#context;
    if (!store.shared) return 0;
    const held = this.#tokens.get(boardId);
    if (held && (await held) === adjusters.revisionOf(`${boardId}`)) return held;
    if (this.#tokens.get(boardId) === held) {
      const taken = store.documents.write([adjusters.change(`${boardId}`, true)]);
      this.#tokens.set(
        boardId,
        taken.then((revisions) => catalog.refresh().then(() => (revisions as number[])[0])),
      );
    }
    return this.#tokens.get(boardId) ?? this.#tokenOf(boardId);
  }
}

function spentElsewhere({ adjustmentId }: Adjustment, home: SeasonEntry | undefined): Rejection {
  const where = home?.seasonId ?? "a season that has been deleted";
  const detail = `adjustment ${JSON.stringify(adjustmentId)} was recorded in ${where}, and an id counts once on a board`;
  return reject("adjustment_conflict", detail);
}

/** Partitions cannot see each other's commits, so within a batch an id belongs to the first player that has it. */
export function refusalsWithin(adjustments: readonly Adjustment[]): (Rejection | undefined)[] {
  const players = new Map<string, string>();
  return adjustments.map((adjustment) => {
    const { adjustmentId, playerId } = adjustment;
    if (playerId === undefined) return undefined;
    if (!players.has(adjustmentId)) players.set(adjustmentId, playerId);
    return players.get(adjustmentId) === playerId ? undefined : idTaken(adjustment);
  });
}
