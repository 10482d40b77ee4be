/** The commits of an erasure in one season. A frozen season that has a table takes them without being loaded. */

import { groupBy } from "../../../contract/group-by.ts";
import {
  awaitPause,
  type Board,
  type Content,
  catchUp,
  commit,
  commitTogether,
  commitToTable,
  type Engine,
  type Season,
  SeasonTable,
} from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { LedgerRecord } from "../../../rules/scores/record.ts";
import { emptyStanding } from "../../../rules/scores/standing.ts";
import { isFrozen, type SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { commitElsewhere, gatherWithTails } from "../../holders/commit-elsewhere.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import { extendTrails, type Trail } from "./trails.ts";

/** Editing a table for one player costs as much as writing this many. Past that, a loaded season's table is written anew. */
const PLAYERS_PER_EDIT = 256;

/** One commit. It has a record for each of its players, which gives them their stand-in. */
export interface ErasureStep {
  readonly trails: readonly Trail[];
  /** Those who leave the ranking with it, unless the season is frozen. */
  readonly leaving?: ReadonlySet<Trail>;
  /** What goes with the records, given the season just before. Undefined if there is nothing left to do. */
  content(season: ReadableSeason): Promise<Content | undefined>;
}

export class ErasureSteps {
  readonly #engine: Engine;
  readonly #board: Board;
  readonly #entry: SeasonEntry;
  readonly #author: string;

  constructor(engine: Engine, board: Board, entry: SeasonEntry, author: string) {
    this.#engine = engine;
    this.#board = board;
    this.#entry = entry;
    this.#author = author;
  }

  /** The season with all its commits. Going through the partitions' writers also includes any that a dead writer left. */
  async season(): Promise<ReadableSeason> {
    const { store, spread } = this.#engine.context;
    const table = await this.#tableAlone();
    if (table) return table;
    if (spread.isSpread(this.#entry)) return gatherWithTails(this.#board, this.#entry);
    for (let partition = 1; partition < this.#entry.rules.partitions; partition++)
      await this.#board.partitionWriter(partition).exclusively(this.#entry, async () => {});
    return this.#board.partitionWriter(0).exclusively(this.#entry, async (season) => {
      if (store.shared) await catchUp(store.ledger, season);
      return season;
    });
  }

  async commit(step: ErasureStep): Promise<void> {
    const { context, writer } = this.#engine;
    const table = await this.#tableAlone();
    if (table) {
      const contents = await this.#contents(table, step);
      if (!contents || (await commitToTable(context, table, contents))) return;
    }
    // Writers are taken in the order of their numbers, as by an atomic batch, so that neither waits for the other.
    const partitions = [...new Set(step.trails.map(({ partition }) => partition))].sort((a, b) => a - b);
    if (context.spread.isSpread(this.#entry))
      return commitElsewhere(this.#engine, this.#board, this.#entry, partitions, (season) =>
        this.#contents(season, step),
      );
    const holdFrom = (place: number): Promise<void> =>
      writer.exclusively(this.#board, this.#entry, partitions[place], (season) =>
        place + 1 < partitions.length ? holdFrom(place + 1) : this.#commitLoaded(season, step),
      );
    await holdFrom(0);
  }

  async #commitLoaded(season: Season, step: ErasureStep): Promise<void> {
    const { context } = this.#engine;
    for (; ; await awaitPause(context, season)) {
      const ends = (): string => `${step.trails.map(({ partition }) => season.partitions[partition].records)}`;
      const [before, wasFrozen] = [ends(), isFrozen(season.entry.life)];
      const contents = await this.#contents(season, step);
      if (!contents) return;
      if (season.disposed) throw new Refusal("unavailable", `${season.seasonId} changed meanwhile`);
      if (ends() !== before || isFrozen(season.entry.life) !== wasFrozen || season.milestones.paused) continue;
      const shares = Array.from(contents, ([number, content]) => [season.partitions[number], content] as const);
      const version = await (shares.length === 1
        ? commit(context, season, ...shares[0])
        : commitTogether(context, season, new Map(shares)));
      if (version !== undefined) return;
    }
  }

  /** By partition. All but the records goes with the first. */
  async #contents(season: ReadableSeason, step: ErasureStep): Promise<Map<number, Content> | undefined> {
    const { ledger, clock } = this.#engine.context;
    await extendTrails(ledger, season, step.trails);
    const frozen = isFrozen(season.entry.life);
    const isWorthEditing = ({ playerCount }: Pick<Season, "playerCount">): boolean =>
      frozen && (step.trails.length === 1 || step.trails.length * PLAYERS_PER_EDIT < playerCount);
    const stored = season instanceof SeasonTable ? season : isWorthEditing(season) ? await this.#table() : undefined;
    const table = stored?.version === season.version ? await stored.erase(step.trails) : undefined;
    const content = await step.content(season);
    if (!content) return undefined;
    const first = { ...content, table: table ?? (frozen ? { stream: this.#entry.stream } : undefined) };
    // Once a season is frozen the standing stays, since other players' ranks depend on it.
    const recordOf = (trail: Trail): LedgerRecord =>
      erasureRecord(trail, !frozen && step.leaving?.has(trail) === true, this.#author, clock());
    const shares = [...groupBy(step.trails, (trail) => trail.partition)];
    return new Map(
      shares.map(([partition, own], i) => [partition, { ...(i === 0 && first), records: own.map(recordOf) }]),
    );
  }

  /** The table, if the season is not in memory and no commit is on its way into it. */
  async #tableAlone(): Promise<SeasonTable | undefined> {
    const { loadedSeasons, ledger } = this.#engine.context;
    if (loadedSeasons.peek(this.#entry.stream) || !isFrozen(this.#entry.life)) return undefined;
    const table = await this.#table();
    if (!table || table.milestones.paused) return undefined;
    if (table.partitions.length === 1) return table;
    const heads = await ledger.heads(table.partitions.map(({ stream }) => stream));
    return table.partitions.every(({ head }, i) => head.row?.first === heads[i]?.first) ? table : undefined;
  }

  #table(): Promise<SeasonTable | undefined> {
    return this.#engine.context.loadedSeasons.tables.read(this.#entry, this.#board.entry.seed);
  }
}

function erasureRecord(trail: Trail, leaves: boolean, writer: string, time: number): LedgerRecord {
  return {
    kind: "erasure",
    status: leaves ? "applied" : "unchanged",
    player: trail.player,
    previous: trail.last,
    newPlayerId: undefined,
    erased: true,
    standIn: trail.standIn,
    id: "",
    fingerprint: 0,
    writer,
    time,
    score: undefined,
    before: trail.standing,
    after: leaves ? emptyStanding() : undefined,
    extras: undefined,
    adjustment: undefined,
    unpaddedStandIn: trail.unpaddedStandIn,
  };
}
