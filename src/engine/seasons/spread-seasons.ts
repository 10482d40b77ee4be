/**
 * The seasons that this node reads from other nodes, because it holds only some of their partitions, or none. It keeps
 * nothing of them but the newest version's number: all else is asked of the holders, at one version.
 */
import type { Seed } from "../../index/players/id-batch.ts";
import { partitionOf, type QuestionText, SpreadRankings } from "../../index/query/spread-rankings.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { catchUp, type Sources } from "../ledger/replay.ts";
import { partitionsOf } from "../ledger/season-log.ts";
import { coalesce, sleep } from "../pacer.ts";
import type { SeasonDescription } from "../publish/notices.ts";
import { EVERY_BOARD, takesBans, type WideBans } from "../wide-bans.ts";
import type { Holders } from "./holders.ts";
import type { LoadedSeasons } from "./loaded-seasons.ts";
import type { Season } from "./season.ts";

/** The task that has a holder's partitions copy the wide bans that they lack. */
export const COPY_BANS = "copy bans";
const MOST_OPEN = 50_000;
const VERSION_WAIT_MS = 1000;

/** A season at its newest version, as any of its holders knows it. */
export interface SeasonState {
  readonly version: number;
  readonly description: Omit<SeasonDescription, "shapes">;
}

/** Work for a node that holds a partition. The season has that partition, and all that the ledger had when it was asked. */
export type Task = (season: Season, partition: number, input: never) => Promise<unknown>;

/** What is needed here of a season's board. */
interface NamedBoard {
  readonly id: number;
  readonly name: string;
  readonly entry: { readonly seed: Seed };
}

export class SpreadSeason {
  readonly board: NamedBoard;
  readonly entry: SeasonEntry;
  readonly seed: Seed;
  /** Learns of all that the ledger had before the call. */
  readonly refresh: () => Promise<void>;
  /** Undefined until a holder has answered. */
  state: SeasonState | undefined;
  behindSince: number | undefined;
  announced = false;
  /** The newest wide ban that its writers are known to have taken into account. */
  settled = 0;
  usedAt = 0;

  constructor(board: NamedBoard, entry: SeasonEntry, refresh: (season: SpreadSeason) => Promise<void>) {
    this.board = board;
    this.entry = entry;
    this.seed = board.entry.seed;
    this.refresh = coalesce(() => refresh(this));
  }

  get version(): number {
    return this.state?.version ?? -1;
  }
}

export class SpreadSeasons {
  /** Undefined unless the cluster keeps a limited number of copies. */
  holders: Holders | undefined;
  readonly tasks = new Map<string, Task>();
  readonly #sources: Sources;
  readonly #loaded: LoadedSeasons;
  readonly #wideBans: WideBans;
  readonly #clock: () => number;
  readonly #open = new Map<number, SpreadSeason>();

  constructor(sources: Sources, loaded: LoadedSeasons, wideBans: WideBans, clock: () => number) {
    this.#sources = sources;
    this.#loaded = loaded;
    this.#wideBans = wideBans;
    this.#clock = clock;
  }

  /** Whether some of a season's partitions belong on other nodes only. */
  isSpread(entry: SeasonEntry): boolean {
    const { holders } = this;
    return holders !== undefined && !partitionsOf(entry).every((number) => holders.holdsHere(entry.boardId, number));
  }

  streams(): IterableIterator<number> {
    return this.#open.keys();
  }

  peek(stream: number): SpreadSeason | undefined {
    return this.#open.get(stream);
  }

  /** Starts to follow a season, and waits briefly for a version that it has yet to reach. */
  async open(board: NamedBoard, entry: SeasonEntry, minVersion: number): Promise<SpreadSeason> {
    const season = this.#open.get(entry.stream) ?? new SpreadSeason(board, entry, (own) => this.#refresh(own));
    this.#open.delete(entry.stream);
    this.#open.set(entry.stream, season);
    if (this.#open.size > MOST_OPEN) this.close(this.#open.keys().next().value as number);
    season.usedAt = this.#clock();
    if (season.version < minVersion) await season.refresh();
    for (const end = this.#clock() + VERSION_WAIT_MS; season.version < minVersion && this.#clock() < end; ) {
      await sleep(20);
      await season.refresh();
    }
    return season;
  }

  /** Has the wide bans that an open season lacks copied into it. */
  async settleBans(season: SpreadSeason, entry: SeasonEntry): Promise<void> {
    const latest = this.#wideBans.latest(entry.boardId);
    if (season.settled >= latest || !takesBans(entry.life)) return;
    await this.copyBans(season.board, entry);
    await season.refresh();
    season.settled = Math.max(season.settled, latest);
  }

  /** Brings the wide bans to every partition of a season, wherever it is held. */
  async copyBans(board: NamedBoard, entry: SeasonEntry): Promise<void> {
    if (this.#wideBans.latest(board.id) === 0 || !takesBans(entry.life)) return;
    await Promise.all(partitionsOf(entry).map((partition) => this.run(board, entry, partition, COPY_BANS, null)));
  }

  /** The names of the boards that have an open season here which a wide ban of one of these scopes may reach. */
  boardsIn(scopes: ReadonlySet<number>): Set<string> {
    const boards = Array.from(this.#open.values(), ({ board }) => board);
    return new Set(boards.filter(({ id }) => scopes.has(EVERY_BOARD) || scopes.has(id)).map(({ name }) => name));
  }

  /** Tells readers of a season, unless they know it. False if it must be opened again first. */
  announce(season: SpreadSeason): boolean {
    const { stream } = season.entry;
    if (this.#open.get(stream) !== season || this.#loaded.peek(stream)?.versions.announced) return false;
    if (season.announced) return true;
    this.#loaded.tables.close(stream);
    season.announced = true;
    this.#tell(season);
    return true;
  }

  /** Makes way for a table or a whole copy at this version. False if readers have already been shown a later one. */
  giveWay(stream: number, version: number): boolean {
    if ((this.#open.get(stream)?.version ?? 0) > version) return false;
    this.close(stream);
    return true;
  }

  close(stream: number): void {
    if (this.#open.get(stream)?.announced) this.#sources.home.publisher.tell({ type: "gone", stream });
    this.#open.delete(stream);
  }

  closeUnusedSince(time: number): void {
    for (const [stream, { usedAt }] of this.#open) if (usedAt <= time) this.close(stream);
  }

  /** Takes the version that the partitions on this node have reached. */
  follow(local: Season): void {
    const season = this.#open.get(local.entry.stream);
    if (season) this.#take(season, stateOf(local));
  }

  markBehind(stream: number, behindSince: number | undefined): void {
    const season = this.#open.get(stream);
    if (!season || season.behindSince === behindSince) return;
    season.behindSince = behindSince;
    this.#tell(season);
  }

  /** One version, whose views throw a `Miss`. With `keep`, the holders keep it for long work while they are being asked. */
  rankings(board: NamedBoard, entry: SeasonEntry, version: number, keep = false): SpreadRankings {
    const ask = (questions: readonly QuestionText[]): Promise<unknown[][]> =>
      this.ask(board, entry, version, questions, keep);
    return new SpreadRankings(entry.rules, board.entry.seed, ask);
  }

  /** Names a task for `run`. Every node must define it when it starts. Its input and its result go through JSON. */
  define<Input>(name: string, task: (season: Season, partition: number, input: Input) => Promise<unknown>): void {
    this.tasks.set(name, task);
  }

  /** Runs a task on one node, or else on the partition's writer and, if that fails, on its other holders. */
  async run<Result>(
    board: NamedBoard,
    entry: SeasonEntry,
    partition: number,
    name: string,
    input: unknown,
    nodeId?: string,
  ): Promise<Result> {
    const { holders } = this;
    if (!holders) return this.runHere(board, entry, partition, name, input) as Promise<Result>;
    const request = { kind: "task", board: board.name, stream: entry.stream, partition, name, input } as const;
    let failure = new Refusal("unavailable", `no node holds partition ${partition} of ${entry.seasonId}`);
    for (const id of nodeId === undefined ? holders.of(board.id, partition) : [nodeId]) {
      try {
        return (await holders.call(id, request)) as Result;
      } catch (error) {
        if (!(error instanceof Refusal && error.code === "unavailable")) throw error;
        failure = error;
      }
    }
    throw failure;
  }

  async runHere(
    board: NamedBoard,
    entry: SeasonEntry,
    partition: number,
    name: string,
    input: unknown,
  ): Promise<unknown> {
    const task = this.tasks.get(name);
    if (!task) throw new Refusal("unavailable", `this node's version of rankledger has no task "${name}"`);
    const { store } = this.#sources;
    const season = await this.#loaded.load(entry, board.entry.seed, this.holders && [partition]);
    // The hold keeps the partition here until the task ends, even if it moves to another node meanwhile.
    const hold = season.hold();
    try {
      if (store.shared) await catchUp(store.ledger, season);
      return await task(season, partition, input as never);
    } finally {
      hold.release();
    }
  }

  async #refresh(season: SpreadSeason): Promise<void> {
    const { board, entry } = season;
    const { store } = this.#sources;
    try {
      const local = this.#loaded.peekPart(entry.stream);
      if (local) await catchUp(store.ledger, local);
      this.#take(season, local && !local.disposed ? stateOf(local) : await this.#state(board, entry));
    } catch (error) {
      const isGone = error instanceof Refusal && ["season_not_found", "board_not_found"].includes(error.code);
      if ((isGone || !season.state) && this.#open.get(entry.stream) === season) this.close(entry.stream);
      throw isGone ? new Refusal("unavailable", error.message) : error;
    }
  }

  async #state(board: NamedBoard, { stream }: SeasonEntry): Promise<SeasonState> {
    const request = { kind: "state", board: board.name, stream, partitions: [0] } as const;
    const [{ value }] = await (this.holders as Holders).ask(board.id, [0], () => request);
    return value as SeasonState;
  }

  #take(season: SpreadSeason, state: SeasonState): void {
    if (state.version <= season.version) return;
    season.state = state;
    this.#tell(season);
  }

  #tell(season: SpreadSeason): void {
    const { entry, seed, state, behindSince } = season;
    if (!state || !season.announced || this.#open.get(entry.stream) !== season) return;
    const description = { ...state.description, behindSince };
    this.#sources.home.publisher.tell({
      type: "spread",
      season: description,
      version: state.version,
      rules: entry.rules,
      seed,
    });
  }

  /** Gives each question's answers, in the order of their partitions. `keep` is for long work. */
  async ask(
    board: NamedBoard,
    entry: SeasonEntry,
    version: number,
    questions: readonly QuestionText[],
    keep: boolean,
  ): Promise<unknown[][]> {
    const targets = questions.map(partitionOf);
    const needed = targets.includes(undefined) ? partitionsOf(entry) : [...new Set(targets as number[])];
    const isFor = (partitions: readonly number[], i: number): boolean =>
      partitions.includes(targets[i] ?? partitions[0]);
    const replies = await (this.holders as Holders).ask(
      board.id,
      needed,
      (partitions) => ({
        kind: "questions",
        board: board.name,
        stream: entry.stream,
        version,
        keep,
        partitions,
        questions: questions.filter((_, i) => isFor(partitions, i)),
      }),
      keep,
    );
    const answers = questions.map((): unknown[] => []);
    for (const { partitions, value } of replies) {
      for (let i = 0, next = 0; i < questions.length; i++) {
        if (!isFor(partitions, i)) continue;
        const given = (value as unknown[][])[next++];
        if (targets[i] !== undefined) answers[i] = given;
        else for (const [at, partition] of partitions.entries()) answers[i][partition] = given[at];
      }
    }
    return answers;
  }
}

export function stateOf(season: Season): SeasonState {
  return { version: season.version, description: season.describe() };
}
