/**
 * Works a league's placements out again from the season before. Placing runs once, and again after each later revision
 * of that season, and moves nobody who is seated. So a player's division must be what one of these gives:
 *
 *     the revision of the last run that ended before they were seated, or
 *     a revision of the next run, which had perhaps reached them by then
 *
 * A merged player may have been seated under any of their ids, at any time. Their division must be the lowest, or what
 * any of these revisions gives one of those ids.
 *
 * A season that retention has deleted can no longer be asked, and its placements pass.
 */
import { isDeepStrictEqual } from "node:util";
import { type Board, type Engine, type Hold, NoRoom, type Season } from "../../engine/index.ts";
import { IdBatch } from "../../index/players/id-batch.ts";
import type { SeasonView } from "../../index/query/season-view.ts";
import { type PlacingSource, previousOf } from "../../rules/leagues/seats.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Placing } from "../../rules/scores/commands.ts";
import { seasonBefore } from "../../rules/seasons/board.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { LeagueRules } from "../../rules/settings.ts";
import { loadCaughtUp } from "../leagues/placing.ts";
import { placingsOf } from "../leagues/placings.ts";
import { holdRevision } from "../standings/past-versions.ts";
import { Mismatch, type Tick } from "./mismatch.ts";
import type { SeatCheck } from "./seat-check.ts";

const PLAYERS_PER_STEP = 8192;
// A player's flags.
const EXPLAINED = 1;
const NAMED = 2;
const MERGED = 4;

/** A revision that players may have been placed from. */
interface Candidate {
  /** Undefined for a run that had no league before it, and so placed nobody. */
  readonly source: Pick<PlacingSource, "stream" | "revision"> | undefined;
  /** It explains the players who were seated after this many runs. */
  readonly covers: readonly number[];
  /** If a run ended on it: how often its season had itself been placed by then. */
  readonly placings?: number;
}

const ids = new IdBatch();

export class PlacementCheck {
  readonly #engine: Engine;
  readonly #board: Board;
  readonly #hold: Hold;
  readonly #seats: SeatCheck;
  readonly #tick: Tick;
  readonly #league: LeagueRules;
  readonly #flags: Uint8Array;
  /** How many players have yet to be explained, by the runs before their seats. */
  readonly #unexplained: number[];
  #unexplainedMerged = 0;

  /** `seats` has seen the ledger up to the held version. */
  constructor(engine: Engine, board: Board, hold: Hold, seats: SeatCheck, tick: Tick) {
    this.#engine = engine;
    this.#board = board;
    this.#hold = hold;
    this.#seats = seats;
    this.#tick = tick;
    this.#league = hold.season.rules.league as LeagueRules;
    this.#flags = new Uint8Array(this.#view.playerCount);
    this.#unexplained = Array(seats.runs.length + 1).fill(0);
  }

  /** Throws a `Mismatch`. */
  async run(): Promise<void> {
    const { season } = this.#hold;
    const seats = this.#seats;
    const { store, catalog, merges } = this.#engine.context;
    if (store.shared) await catalog.refresh();
    await this.#eachPlayer((player) => {
      const playerId = season.playerId(0, player);
      const isMerged = playerId !== null && merges.mayBeLinked(playerId);
      if (isMerged) this.#flags[player] |= MERGED;
      this.#count(player, 1);
      const waitedForNothing = !season.entry.follows && this.#isLowest(player);
      const wasEarly = seats.runsBeforeSeat(player) === 0 && (waitedForNothing || !seats.divisionOf(player));
      if (playerId === null || this.#isErased(playerId) || wasEarly || (isMerged && this.#isLowest(player)))
        this.#explain(player);
    });
    const candidates = this.#candidates();
    const newest = candidates.find(({ placings }) => placings !== undefined);
    if (newest) await this.#try(newest, true, newest === candidates[0]);
    for (const candidate of candidates)
      if (candidate !== newest && this.#mayExplain(candidate)) await this.#try(candidate, false, false);
    const player = this.#flags.findIndex((flags) => !(flags & EXPLAINED));
    if (player < 0) return;
    const division = seats.divisionOf(player) ?? "no division";
    throw new Mismatch(`player number ${player} is in ${division}, which does not follow from the season before`);
  }

  /** Newest first. A run may be under way or due, and one that was cut short may have begun with an earlier revision. */
  #candidates(): Candidate[] {
    const candidates: Candidate[] = [];
    const addRevisions = (stream: number, upTo: number, run: number): void => {
      const last = this.#seats.runs[run - 1]?.source;
      for (let revision = last?.stream === stream ? last.revision + 1 : 1; revision <= upTo; revision++)
        candidates.unshift({ source: { stream, revision }, covers: [run] });
    };
    for (const [run, { source }] of this.#seats.runs.entries()) {
      if (source) addRevisions(source.stream, source.revision - 1, run);
      candidates.unshift({ source, covers: [run, run + 1], placings: source?.placings });
    }
    const { length } = this.#seats.runs;
    const before = this.#leagueBefore(this.#hold.season.entry);
    if (before) addRevisions(before.stream, before.life.snapshots.length, length);
    else if (length === 0) candidates.unshift({ source: undefined, covers: [0] });
    return candidates;
  }

  /** The last run to end must have left nobody out. If none has begun since, the previous results are its own too. */
  async #try({ source, covers, placings: runs }: Candidate, isLast: boolean, hasResults: boolean): Promise<void> {
    const explain = (player: number): void => {
      if (this.#flags[player] & MERGED || covers.includes(this.#seats.runsBeforeSeat(player))) this.#explain(player);
    };
    const entry = source && this.#board.seasonOfStream(source.stream);
    if (source && (!entry || entry.life.discarded)) return this.#eachPlayer(explain);
    if (source && entry) {
      const ended = await this.#load(entry);
      if (source.revision > ended.entry.life.snapshots.length)
        throw new Mismatch(
          `players were placed from revision ${source.revision}, which ${ended.seasonId} does not have`,
        );
      const origin = `revision ${source.revision} of ${ended.seasonId}`;
      const revision = await holdRevision(this.#engine, ended, source.revision);
      const pause = ended.pacer.start();
      try {
        for (const step of placingsOf(ended, revision, this.#league)) {
          // Those who missed that season pass on what they came with, which a later placing there may have changed.
          const isAsItWas = runs === ended.seating.placings && !this.#awaitsRun(ended);
          const placings = await this.#underEveryId(step);
          for (const [i, player] of this.#numbersOf(placings).entries()) {
            const placing = placings[i];
            const isCertain = isAsItWas || placing.previous?.seasonId === ended.seasonId;
            if (isLast && isCertain) this.#insistOnRecord(placing, player, origin, hasResults);
            if (player < 0) continue;
            this.#flags[player] |= NAMED;
            if (!isCertain || placing.division === (this.#seats.divisionOf(player) ?? this.#league.divisions[0]))
              explain(player);
          }
          await this.#tick();
          await pause();
        }
      } finally {
        revision.release();
      }
    }
    await this.#eachPlayer((player) => {
      if (!(this.#flags[player] & NAMED) && this.#isLowest(player)) explain(player);
      this.#flags[player] &= ~NAMED;
    });
  }

  #insistOnRecord(
    { playerId, division, previous }: Placing,
    player: number,
    origin: string,
    hasResults: boolean,
  ): void {
    if (this.#isErased(playerId) || this.#engine.context.merges.mayBeLinked(playerId)) return;
    if (player < 0 && (previous || division !== this.#league.divisions[0]))
      throw new Mismatch(`a player whom ${origin} puts in ${division} was never placed`);
    if (player < 0 || !hasResults) return;
    const held = previousOf(this.#hold.season.seating, this.#view.seatOf(playerId)?.division);
    if (!isDeepStrictEqual(held, previous))
      throw new Mismatch(`player number ${player} has another previous result than ${origin} gives`);
  }

  /** Repeats the placing of a merged player for each of their other ids. */
  async #underEveryId(step: readonly Placing[]): Promise<Placing[]> {
    const { merges } = this.#engine.context;
    const linked = this.#unexplainedMerged > 0 ? step.filter(({ playerId }) => merges.mayBeLinked(playerId)) : [];
    const repeating = linked.map(async (placing) =>
      (await merges.idsOf(placing.playerId)).map((playerId) => ({ ...placing, playerId })),
    );
    return step.concat((await Promise.all(repeating)).flat());
  }

  /** -1 for those whom the held version does not know. */
  #numbersOf(step: readonly Placing[]): number[] {
    const { season } = this.#hold;
    const index = season.indexOf(0);
    ids.encodeAndHash(
      step.map(({ playerId }) => playerId),
      season.seed,
    );
    return index.find(ids, step.length).map((handle) => {
      const number = handle === 0 ? Infinity : index.shape.layout.number(handle);
      return number < this.#flags.length ? number : -1;
    });
  }

  async #load(entry: SeasonEntry): Promise<Season> {
    try {
      return await loadCaughtUp(this.#engine, this.#board, entry);
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof NoRoom) throw error;
      throw new Mismatch(`the placements cannot be checked: ${error.message}`);
    }
  }

  #leagueBefore(entry: SeasonEntry): SeasonEntry | undefined {
    const before = seasonBefore(this.#board.seasons, entry);
    return before?.rules.league && before;
  }

  #awaitsRun({ entry, seating: { source } }: Season): boolean {
    const before = this.#leagueBefore(entry);
    return before !== undefined && (source?.stream !== before.stream || source.revision < before.life.snapshots.length);
  }

  #explain(player: number): void {
    if (!(this.#flags[player] & EXPLAINED)) this.#count(player, -1);
    this.#flags[player] |= EXPLAINED;
  }

  #count(player: number, change: 1 | -1): void {
    if (this.#flags[player] & MERGED) this.#unexplainedMerged += change;
    else this.#unexplained[this.#seats.runsBeforeSeat(player)] += change;
  }

  #mayExplain({ covers }: Candidate): boolean {
    return this.#unexplainedMerged > 0 || covers.some((runs) => this.#unexplained[runs] > 0);
  }

  #isLowest(player: number): boolean {
    const [lowest] = this.#league.divisions;
    return (this.#seats.divisionOf(player) ?? lowest) === lowest;
  }

  /** An erasure reaches the two seasons one after the other, and the same id may come back as a newcomer. */
  #isErased(playerId: string): boolean {
    return this.#engine.context.players.isErased(playerId, 0);
  }

  async #eachPlayer(visit: (player: number) => void): Promise<void> {
    const pause = this.#hold.season.pacer.start();
    for (let player = 0; player < this.#flags.length; player++) {
      visit(player);
      if (player % PLAYERS_PER_STEP === 0) await pause();
    }
  }

  /** A league has one partition, so its view is that of one stream. */
  get #view(): SeasonView {
    return this.#hold.view() as SeasonView;
  }
}
