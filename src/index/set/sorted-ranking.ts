import type { Arena } from "../../memory/arena.ts";
import type { Address } from "../../memory/slabs.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Handle } from "../players/player-layout.ts";
import { idPrefix } from "./id-code.ts";
import { KeyBatch } from "./key-batch.ts";
import type { RankingShape, Roots } from "./order.ts";
import { OrderedSet } from "./ordered-set.ts";
import { type Lengths, ONE_ADD, ONE_REMOVE } from "./range.ts";
import { SetRoot } from "./set-root.ts";
import { SortedRun } from "./sorted-run.ts";

/** What all the rankings of one index share. */
export interface RankingContext {
  readonly arena: Arena;
  readonly shape: RankingShape;
  /** 0 until the first ranking outgrows its list. */
  idCode: Address;
  /** The player whose key was made last, and its id prefix: a move makes two keys of one player in each ranking. */
  keyed: Handle;
  prefix: number;
}

const restored = new KeyBatch(1);

/** The large form of a ranking: its players in order, and on a dense board their different scores too. */
export class SortedRanking {
  readonly #context: RankingContext;
  readonly #members: OrderedSet;
  readonly #dense: { readonly scores: OrderedSet; readonly touched: Map<number | string, Score> } | undefined;
  #runs: { readonly members: SortedRun; readonly scores: SortedRun } | undefined;

  constructor(context: RankingContext, { members, scores }: Roots) {
    const { arena, shape } = context;
    this.#context = context;
    this.#members = new OrderedSet(arena, shape.playerKey, shape.limits, members);
    if (shape.rules.ties === "dense")
      this.#dense = { scores: new OrderedSet(arena, shape.scoreKey, shape.limits, scores), touched: new Map() };
  }

  get size(): number {
    return this.#members.size;
  }

  add(player: Handle): void {
    this.#change(ONE_ADD, player);
  }

  remove(player: Handle): void {
    this.#change(ONE_REMOVE, player);
  }

  /** False if the player does not come after all so far. */
  restore(player: Handle): boolean {
    const { arena, shape, idCode } = this.#context;
    const { layout, limits, playerKey, scoreKey } = shape;
    this.#runs ??= { members: new SortedRun(arena, playerKey, limits), scores: new SortedRun(arena, scoreKey, limits) };
    if (this.#dense) this.#runs.scores.append(restored.clear(scoreKey).addScore(layout.score(player), "at"));
    return this.#runs.members.append(
      restored.clear(playerKey).addStanding(player, player, idPrefix(layout, idCode, player)),
    );
  }

  endRestore(): void {
    if (!this.#runs) return;
    this.#members.adopt(this.#runs.members.finish());
    this.#dense?.scores.adopt(this.#runs.scores.finish());
    this.#runs = undefined;
  }

  publish(): Roots {
    const root = this.#members.publish();
    if (!this.#dense) return { members: root, scores: 0 };
    const { scores, touched } = this.#dense;
    const { layout, limits, playerKey, scoreKey } = this.#context.shape;
    const members = new SetRoot(layout.slabs, root, limits);
    const listed = new SetRoot(layout.slabs, scores.publish(), limits);
    for (const score of touched.values()) {
      const held = members.holds(playerKey, score);
      if (held !== listed.holds(scoreKey, score)) scores.change(held ? ONE_ADD : ONE_REMOVE).addScore(score, "at");
    }
    touched.clear();
    return { members: root, scores: scores.publish() };
  }

  dispose(): void {
    this.#members.dispose();
    this.#dense?.scores.dispose();
  }

  #change(change: Lengths, player: Handle): void {
    const context = this.#context;
    const { shape } = context;
    if (player !== context.keyed) context.prefix = idPrefix(shape.layout, context.idCode, player);
    context.keyed = player;
    this.#members.change(change).addStanding(player, player, context.prefix);
    if (!this.#dense) return;
    const score = shape.layout.score(player);
    this.#dense.touched.set(score.length === 1 ? score[0] : score.join(), score);
  }
}
