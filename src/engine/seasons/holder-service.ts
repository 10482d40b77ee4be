/** Answers what other nodes, and this one, ask of the partitions that are held here. */
import { answerQuestion } from "../../index/query/part-answers.ts";
import { parseQuestion, partitionOf } from "../../index/query/spread-rankings.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Context } from "../context.ts";
import { buildSeason, catchUp } from "../ledger/replay.ts";
import { coalesce } from "../pacer.ts";
import { expired } from "../publish/asked-version.ts";
import type { Version } from "../publish/versions.ts";
import type { Board } from "./board.ts";
import type { Boards } from "./boards.ts";
import type { HolderRequest } from "./holders.ts";
import type { Hold, Season } from "./season.ts";
import { stateOf } from "./spread-seasons.ts";

/** How long a version is kept for long work after its last question. */
const KEEP_MS = 60_000;

type Questions = Extract<HolderRequest, { kind: "questions" }>;

interface Kept {
  readonly hold: Promise<Hold>;
  usedAt: number;
}

export class HolderService {
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #catchUps = new WeakMap<Season, () => Promise<void>>();
  readonly #kept = new Map<string, Kept>();

  constructor(context: Context, boards: Boards) {
    this.#context = context;
    this.#boards = boards;
  }

  async answer(request: HolderRequest): Promise<unknown> {
    const { board, entry } = await this.#find(request);
    const partitions = request.kind === "task" ? [request.partition] : request.partitions;
    this.#refuseUnlessHere(entry, partitions);
    if (request.kind === "task")
      return this.#context.spread.runHere(board, entry, request.partition, request.name, request.input);
    const season = await board.loadPart(entry, partitions);
    if (request.kind === "state" || season.version < request.version) await this.#catchUp(season);
    if (request.kind === "state") return stateOf(season);
    if (season.version < request.version)
      throw new Refusal("unavailable", `a holder of ${season.seasonId} has yet to reach version ${request.version}`);
    if (request.keep) return this.#answerKept(season, request);
    const version = versionOf(season, request.version, partitions);
    if (version)
      return this.#answer(
        request,
        partitions.map(() => ({ season, version })),
      );
    throw expired(request.version, season.version);
  }

  /** Lets go of the versions that long work no longer asks about. */
  releaseIdle(): void {
    for (const [key, { usedAt }] of this.#kept) if (this.#context.uptime() - usedAt > KEEP_MS) this.#release(key);
  }

  async #find({ kind, board: name, stream }: HolderRequest): Promise<{ board: Board; entry: SeasonEntry }> {
    let board = await this.#boards.get(name);
    if (!board.seasonOfStream(stream)) {
      await this.#context.catalog.refresh();
      board = await this.#boards.get(name);
    }
    const entry = board.seasonOfStream(stream);
    // The asker stops following a season that has gone. Any other request is to be sent again, for what has its name now.
    const code = kind === "state" ? "season_not_found" : "unavailable";
    if (!entry) throw new Refusal(code, `a season of ${name} has just been deleted or replaced`);
    return { board, entry };
  }

  /** A node whose list of holders is out of date must not make this one load what it has given up. */
  #refuseUnlessHere(entry: SeasonEntry, partitions: readonly number[]): void {
    const { spread, loadedSeasons } = this.#context;
    if (loadedSeasons.peekPart(entry.stream)?.holds(partitions)) return;
    if (!partitions.every((partition) => spread.holders?.belongsHere(entry.boardId, partition)))
      throw new Refusal("unavailable", `a partition of ${entry.seasonId} has just moved to another node`);
  }

  #catchUp(season: Season): Promise<void> {
    const run = this.#catchUps.get(season) ?? coalesce(() => catchUp(this.#context.store.ledger, season));
    this.#catchUps.set(season, run);
    return run();
  }

  /** A partition at a version, for long work. It is released a while after the last call. */
  async keep(season: Season, partition: number, version: number): Promise<Hold> {
    // Each step of an erasure changes what the past shows.
    const key = `${season.entry.stream} ${partition} ${version} ${season.milestones.erased}`;
    const before = this.#kept.get(key);
    const kept = before ?? { hold: this.#hold(season, partition, version), usedAt: 0 };
    kept.usedAt = this.#context.uptime();
    this.#kept.set(key, kept);
    try {
      const hold = await kept.hold;
      hold.part(partition);
      return hold;
    } catch (error) {
      if (this.#kept.get(key) === kept) this.#release(key);
      // The hold may have been broken since the last call, as by a rebuild.
      if (before) return this.keep(season, partition, version);
      throw error;
    }
  }

  async #answerKept(season: Season, request: Questions): Promise<unknown[][]> {
    const { partitions, version } = request;
    const holds = await Promise.all(partitions.map((partition) => this.keep(season, partition, version)));
    for (const [i, hold] of holds.entries()) hold.part(partitions[i]);
    return this.#answer(request, holds);
  }

  /** From memory while the version is there, and otherwise rebuilt from the ledger. */
  async #hold(season: Season, partition: number, version: number): Promise<Hold> {
    const inMemory = season.inMemory(version);
    if (inMemory?.addresses[partition]) return season.hold(inMemory);
    const rebuilt = await buildSeason(this.#context, season.entry, season.seed, {
      fromCheckpoint: version >= season.milestones.erased,
      upToVersion: version,
      partitions: [partition],
    });
    return { ...rebuilt.hold(), release: () => void rebuilt.dispose() };
  }

  #release(key: string): void {
    this.#kept.get(key)?.hold.then(
      (hold) => hold.release(),
      () => {},
    );
    this.#kept.delete(key);
  }

  /** `sources` has the season and the version to read for each of the request's partitions. */
  #answer({ partitions, questions }: Questions, sources: readonly Pick<Hold, "season" | "version">[]): unknown[][] {
    const { pool } = this.#context.home;
    const { tag, committedAt } = sources[0].version;
    const all = partitions.map((partition, i) => ({
      partition,
      shape: sources[i].season.indexOf(partition).shape,
      address: sources[i].version.addresses[partition],
    }));
    return questions.map((text) => {
      const only = partitionOf(text);
      const parts = only === undefined ? all : [all[partitions.indexOf(only)]];
      return answerQuestion(parseQuestion(text), { pool, tag, committedAt, parts });
    });
  }
}

/** A partition that came to this node after the version was made has no address in it. */
function versionOf(season: Season, number: number, partitions: readonly number[]): Version | undefined {
  const version = season.versions.at(number);
  return partitions.every((partition) => version?.addresses[partition]) ? version : undefined;
}
