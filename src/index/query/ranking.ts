import type { Arena } from "../../memory/arena.ts";
import type { Address } from "../../memory/slabs.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { IndexShape } from "../index-shape.ts";
import type { Handle } from "../players/player-layout.ts";
import { KeyBatch } from "../set/key-batch.ts";
import { OrderedSet } from "../set/ordered-set.ts";
import { ONE_ADD, ONE_REMOVE } from "../set/range.ts";
import { SetRoot } from "../set/set-root.ts";
import { SortedRun } from "../set/sorted-run.ts";

const restored = new KeyBatch(1);

/** The players of a season or of one segment, in order; and on a dense board, their different scores too. */
export class Ranking {
  readonly #arena: Arena;
  readonly #shape: IndexShape;
  readonly #members: OrderedSet;
  readonly #dense: { readonly scores: OrderedSet; readonly touched: Map<number | string, Score> } | undefined;
  #runs: { readonly members: SortedRun; readonly scores: SortedRun } | undefined;

  /** It goes on from the roots that it last published, which are 0 at first. */
  constructor(arena: Arena, shape: IndexShape, members: Address, scores: Address) {
    this.#arena = arena;
    this.#shape = shape;
    this.#members = new OrderedSet(arena, shape.playerKey, shape.limits, members);
    if (shape.rules.ties === "dense")
      this.#dense = { scores: new OrderedSet(arena, shape.scoreKey, shape.limits, scores), touched: new Map() };
  }

  /** Adds a player at the standing that their block holds. */
  add(player: Handle): void {
    this.#members.change(ONE_ADD).addPlayer(player);
    if (this.#dense) this.#touch(this.#dense.touched, player);
  }

  /** Removes a player, before their block changes. */
  remove(player: Handle): void {
    this.#members.change(ONE_REMOVE).addPlayer(player);
    if (this.#dense) this.#touch(this.#dense.touched, player);
  }

  /** Adds a player to a ranking that is being loaded. False if they do not come after all so far. */
  restore(player: Handle): boolean {
    const { layout, limits, playerKey, scoreKey } = this.#shape;
    this.#runs ??= {
      members: new SortedRun(this.#arena, playerKey, limits),
      scores: new SortedRun(this.#arena, scoreKey, limits),
    };
    if (this.#dense) this.#runs.scores.append(restored.clear(scoreKey).addScore(layout.score(player), "at"));
    return this.#runs.members.append(restored.clear(playerKey).addPlayer(player));
  }

  endRestore(): void {
    if (!this.#runs) return;
    this.#members.adopt(this.#runs.members.finish());
    this.#dense?.scores.adopt(this.#runs.scores.finish());
    this.#runs = undefined;
  }

  publishMembers(): Address {
    return this.#members.publish();
  }

  publishScores(): Address {
    if (!this.#dense) return 0;
    const { scores, touched } = this.#dense;
    const { layout, limits, playerKey, scoreKey } = this.#shape;
    const members = new SetRoot(layout.slabs, this.#members.publish(), limits);
    const listed = new SetRoot(layout.slabs, scores.publish(), limits);
    for (const score of touched.values()) {
      const held = members.holds(playerKey, score);
      if (held !== listed.holds(scoreKey, score)) scores.change(held ? ONE_ADD : ONE_REMOVE).addScore(score, "at");
    }
    touched.clear();
    return scores.publish();
  }

  dispose(): void {
    this.#members.dispose();
    this.#dense?.scores.dispose();
  }

  #touch(touched: Map<number | string, Score>, player: Handle): void {
    const score = this.#shape.layout.score(player);
    touched.set(score.length === 1 ? score[0] : score.join(), score);
  }
}
