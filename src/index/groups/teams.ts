/**
 * Teams are the values of one segment name, ranked as the players of a nested index. A team's standing follows from its
 * members' alone, so the ledger and checkpoints hold nothing of it: its score is the sum of theirs, and it was reached
 * when the last of those was. Its tally spares most changes a look at the other members:
 *
 *     where all members count      their `TeamTotal`, which each change updates
 *     where the best count         the first column of the last who counts; a change behind that alters nothing
 */
import type { Address } from "../../memory/slabs.ts";
import { emptyStanding, type Standing } from "../../rules/scores/standing.ts";
import type { TeamRules } from "../../rules/settings.ts";
import type { IndexShape } from "../index-shape.ts";
import type { Handle } from "../players/player-layout.ts";
import type { Order } from "../set/order.ts";
import type { NestedIndex, ValueChange } from "./nested-index.ts";
import { TeamTotal } from "./team-total.ts";
import type { ValueNames } from "./value-names.ts";

const MEMBERS_PER_READ = 512;

interface TeamMembers {
  readonly names: ValueNames;
  orderOf(number: number): Order;
}

/** A team that has had a change of members since it was last derived. */
interface TouchedTeam {
  readonly before: Standing | undefined;
  readonly total: TeamTotal | undefined;
  /** The best first column among the standings that came or went, negated where higher is better. */
  leading: number;
}

export class Teams {
  /** The index of the segment name. */
  readonly name: number;
  readonly #shape: IndexShape;
  readonly #rules: TeamRules;
  readonly #index: NestedIndex;
  readonly #segments: TeamMembers;
  readonly #touched = new Map<number, TouchedTeam>();

  /** `shape` is that of the members' index. */
  constructor(shape: IndexShape, index: NestedIndex, segments: TeamMembers) {
    this.#shape = shape;
    this.#rules = shape.rules.teams as TeamRules;
    this.#index = index;
    this.#segments = segments;
    this.name = shape.rules.segments.indexOf(this.#rules.segment);
  }

  get dispensable(): boolean {
    return this.#index.writer.dispensable;
  }

  /** Counts a listed player's standing, as their block holds it, towards their team. */
  add(player: Handle): void {
    this.#touch(player)?.total?.add(player);
  }

  /** Takes a listed player's standing out again, before their block changes. */
  remove(player: Handle): void {
    this.#touch(player)?.total?.remove(player);
  }

  /** Has a team counted from its members at the next `derive`. */
  recount(number: number): void {
    this.#touched.set(number, { before: undefined, total: undefined, leading: -Infinity });
  }

  /** Gives the touched teams their new standings. */
  derive(): void {
    const changes: ValueChange[] = [];
    for (const [number, team] of this.#touched) {
      const after = this.#standingOf(team, this.#segments.orderOf(number));
      if (after) changes.push({ number, id: team.before ? undefined : this.#segments.names.textOf(number), after });
    }
    this.#touched.clear();
    this.#index.apply(changes);
  }

  publish(): Address {
    return this.#index.publish();
  }

  dispose(): Generator<void> {
    return this.#index.writer.dispose();
  }

  #touch(player: Handle): TouchedTeam | undefined {
    const { layout, rules } = this.#shape;
    const number = layout.segment(player, this.name);
    if (number === 0) return undefined;
    let team = this.#touched.get(number);
    if (!team) {
      const before = this.#index.standingOf(number);
      const tally = this.#rules.best === undefined ? before?.tally : undefined;
      team = { before, total: tally && new TeamTotal(layout, rules.columns.length, tally), leading: Infinity };
      this.#touched.set(number, team);
    }
    team.leading = Math.min(team.leading, this.#leadingOf(player));
    return team;
  }

  /** Undefined if it is as it was. */
  #standingOf({ before, total: running, leading }: TouchedTeam, members: Order): Standing | undefined {
    const { best, minMembers } = this.#rules;
    const ranked = members.total >= Math.max(1, minMembers);
    if (best !== undefined && ranked && before?.score && before.tally && leading > before.tally[0]) return undefined;
    const after = emptyStanding();
    if (!ranked) return after;
    const total = running?.reachedAt === undefined ? this.#totalOf(members, best ?? members.total) : running;
    after.score = total.score;
    after.reachedAt = total.reachedAt as number;
    if (best === undefined) after.tally = total.numbers;
    else if (members.total >= best) after.tally = [this.#leadingOf(members.handles(best - 1, 1)[0])];
    return after;
  }

  #totalOf(members: Order, count: number): TeamTotal {
    const total = new TeamTotal(this.#shape.layout, this.#shape.rules.columns.length);
    for (let from = 0, end = Math.min(count, members.total); from < end; from += MEMBERS_PER_READ)
      for (const player of members.handles(from, Math.min(MEMBERS_PER_READ, end - from))) total.add(player);
    return total;
  }

  #leadingOf(player: Handle): number {
    return this.#shape.playerKey.signs[0] * this.#shape.layout.column(player, 0);
  }
}
