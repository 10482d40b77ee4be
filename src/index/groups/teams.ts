/**
 * Teams are the values of one segment name, ranked as the players of a nested index. A team's standing follows from its
 * members' alone, so the ledger and checkpoints hold nothing of it: its score is the sum of theirs, and it was reached
 * when the last of those was. A ranked team's tally spares most changes a look at the other members:
 *
 *     | the `TeamTotal` of those who count | the bar: the first column of the last who counts, or infinity if all do |
 *
 * A change behind the bar alters nothing, and one that stays ahead of it updates the total. Only when a member crosses
 * or touches the bar is the team counted afresh. Columns are compared as keys hold them, with the best lowest.
 */
import type { Address } from "../../memory/slabs.ts";
import type { Score } from "../../rules/scores/score.ts";
import { emptyStanding, type Standing } from "../../rules/scores/standing.ts";
import type { TeamRules } from "../../rules/settings.ts";
import type { IndexShape } from "../index-shape.ts";
import type { Handle } from "../players/player-layout.ts";
import type { StoredOrder } from "../set/order.ts";
import type { NestedIndex, ValueChange } from "./nested-index.ts";
import { TeamTotal } from "./team-total.ts";
import type { ValueNames } from "./value-names.ts";

const MEMBERS_PER_READ = 512;

interface TeamMembers {
  readonly names: ValueNames;
  orderOf(number: number): StoredOrder;
  fetchLists(numbers: Iterable<number>): void;
}

/** A team that has had a change of members since it was last derived. */
interface TouchedTeam {
  readonly before: Standing | undefined;
  readonly bar: number;
  /** Undefined if the team must be counted afresh. */
  total: TeamTotal | undefined;
  /** How many more members are ahead of the bar than were. Undefined while nothing ahead of it has changed. */
  gained: number | undefined;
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

  /** Fetches the standings of the teams of players whose blocks have been fetched. */
  fetchFor(players: readonly Handle[]): void {
    this.#index.fetch(players.map((player) => this.#shape.layout.segment(player, this.name)));
  }

  /** Whether a listed player is behind their team's bar, and will be with a new score. The team then need not be told. */
  staysBehind(player: Handle, score: Score): boolean {
    const number = this.#shape.layout.segment(player, this.name);
    const bar = (number === 0 ? undefined : this.#index.tallyEndOf(number)) ?? Infinity;
    return this.#leadingOf(player) > bar && this.#shape.playerKey.signs[0] * score[0] > bar;
  }

  /** Counts a listed player's standing, as their block holds it, towards their team. */
  add(player: Handle): void {
    this.#totalFor(player, 1)?.add(player);
  }

  /** Takes a listed player's standing out again, before their block changes. */
  remove(player: Handle): void {
    this.#totalFor(player, -1)?.remove(player);
  }

  /** Has a team counted from its members at the next `derive`. */
  recount(number: number): void {
    this.#touched.set(number, { before: undefined, bar: Infinity, total: undefined, gained: undefined });
  }

  /** Gives the touched teams their new standings. */
  derive(): void {
    const changes: ValueChange[] = [];
    this.#segments.fetchLists(this.#touched.keys());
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

  /** Notes that a standing comes to a team or goes, and gives the total that it counts in, if any. */
  #totalFor(player: Handle, gain: 1 | -1): TeamTotal | undefined {
    const number = this.#shape.layout.segment(player, this.name);
    if (number === 0) return undefined;
    const team = this.#touched.get(number) ?? this.#touch(number);
    const leading = this.#leadingOf(player);
    if (leading > team.bar) return undefined;
    if (leading === team.bar) team.total = undefined;
    team.gained = (team.gained ?? 0) + gain;
    return team.total;
  }

  #touch(number: number): TouchedTeam {
    const { layout, rules } = this.#shape;
    const before = this.#index.standingOf(number);
    // The standing is a copy, so the total may take its tally over.
    const tally = before?.tally as number[] | undefined;
    const bar = tally?.pop() ?? Infinity;
    const team = { before, bar, total: tally && new TeamTotal(layout, rules.columns.length, tally), gained: undefined };
    this.#touched.set(number, team);
    return team;
  }

  /** The team's new standing, or undefined if it is as it was. */
  #standingOf({ before, bar, total, gained }: TouchedTeam, members: StoredOrder): Standing | undefined {
    const { best = Infinity, minMembers } = this.#rules;
    if (members.total < Math.max(1, minMembers)) return before && !before.score ? undefined : emptyStanding();
    if (total && gained === undefined) return undefined;
    const barHolds = bar === Infinity ? members.total <= best : gained === 0;
    if (barHolds && total?.reachedAt !== undefined) return standingWith(total, bar);
    return this.#countAfresh(members, best, bar);
  }

  #countAfresh(members: StoredOrder, best: number, oldBar: number): Standing {
    const total = new TeamTotal(this.#shape.layout, this.#shape.rules.columns.length);
    let last: Handle = 0;
    for (let from = 0, end = Math.min(best, members.total); from < end; from += MEMBERS_PER_READ)
      for (last of members.handles(from, Math.min(MEMBERS_PER_READ, end - from), oldBar)) total.add(last);
    return standingWith(total, members.total > best ? this.#leadingOf(last) : Infinity);
  }

  #leadingOf(player: Handle): number {
    return this.#shape.playerKey.signs[0] * this.#shape.layout.column(player, 0);
  }
}

/** It uses the total up. */
function standingWith(total: TeamTotal, bar: number): Standing {
  const standing = emptyStanding();
  standing.score = total.score;
  standing.reachedAt = total.reachedAt as number;
  total.numbers.push(bar);
  standing.tally = total.numbers;
  return standing;
}
