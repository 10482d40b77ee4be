import { editArray, itemOf, itemsOf, lengthOf, retireArray, setItem } from "../../memory/short-array.ts";
import type { Address } from "../../memory/slabs.ts";
import type { Handle } from "../players/player-layout.ts";
import { learnIdCode } from "./id-code.ts";
import { isList, type Roots, UNSORTED } from "./order.ts";
import { longestList } from "./range.ts";
import { type RankingContext, SortedRanking } from "./sorted-ranking.ts";

const NOBODY: readonly Handle[] = [];

/**
 * The writer's side of the players of a season or of one segment. It is a list until it outgrows that form, and again
 * once it is empty. The two forms are described in order.ts.
 */
export class Ranking {
  readonly #context: RankingContext;
  #list: Address = 0;
  #sorted: SortedRanking | undefined;

  /** Continues from the roots that it last published, which are 0 at first. */
  constructor(context: RankingContext, roots: Roots) {
    this.#context = context;
    if (isList(roots)) this.#list = roots.members;
    else this.#sorted = new SortedRanking(context, roots);
  }

  /** A list need not be told when a member's standing changes. */
  get isList(): boolean {
    return this.#sorted === undefined;
  }

  /** Adds a player at the standing that their block holds. */
  add(player: Handle): void {
    if (this.#sorted) this.#sorted.add(player);
    else for (const member of this.#append(player)) this.add(member);
  }

  /** Removes a player, before their block changes. */
  remove(player: Handle): void {
    if (this.#sorted) this.#sorted.remove(player);
    else this.#removeFromList(player);
  }

  /** Adds a player to a ranking that is being loaded in order. False if it is sorted, and they do not come last. */
  restore(player: Handle): boolean {
    return this.#sorted?.restore(player) ?? this.#append(player).every((member) => this.restore(member));
  }

  endRestore(): void {
    this.#sorted?.endRestore();
  }

  /** The roots with all changes so far. */
  publish(): Roots {
    if (this.#sorted?.size === 0) {
      this.#sorted.dispose();
      this.#sorted = undefined;
    }
    return this.#sorted?.publish() ?? { members: this.#list, scores: UNSORTED };
  }

  dispose(): void {
    this.#sorted?.dispose();
    retireArray(this.#context.arena, this.#list);
  }

  /** Adds a player to the list. If it is full, the ranking becomes sorted and empty, and all who must join it are given. */
  #append(player: Handle): readonly Handle[] {
    const context = this.#context;
    const { arena, shape } = context;
    const length = lengthOf(arena.slabs, this.#list);
    if (length < longestList(shape.limits)) {
      this.#list = editArray(arena, this.#list, length + 1);
      setItem(arena.slabs, this.#list, length, player);
      return NOBODY;
    }
    const members = [...itemsOf(arena.slabs, this.#list), player];
    this.#list = editArray(arena, this.#list, 0);
    context.idCode ||= learnIdCode(
      arena,
      members.map((member) => shape.layout.id(member)),
    );
    this.#sorted = new SortedRanking(context, { members: 0, scores: 0 });
    return members;
  }

  #removeFromList(player: Handle): void {
    const { arena } = this.#context;
    const index = this.#indexOf(player);
    if (index < 0) throw new Error("a player was removed whom the list did not hold");
    const length = lengthOf(arena.slabs, this.#list) - 1;
    const last = itemOf(arena.slabs, this.#list, length);
    this.#list = editArray(arena, this.#list, length);
    if (index < length) setItem(arena.slabs, this.#list, index, last);
  }

  #indexOf(player: Handle): number {
    const { slabs } = this.#context.arena;
    let index = lengthOf(slabs, this.#list) - 1;
    while (index >= 0 && itemOf(slabs, this.#list, index) !== player) index--;
    return index;
  }
}
