import { divisionIndex } from "../../rules/leagues/seats.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import { refuseWithoutTeams, type ValueCount } from "../groups/group-views.ts";
import { idOfValue, textOfId } from "../groups/value-names.ts";
import { mapAll } from "../query/miss.ts";
import type { Rankings } from "../query/rankings.ts";
import { nameIndex, type Seat, type Segment } from "../query/season-view.ts";
import type { Entry, Place, Teams, View } from "../query/view.ts";
import { BlockList, type Blocks } from "./block-list.ts";
import { FIELD, MEMBER, MEMBERS, rankingLists, type TableContents, TEXT, VALUE, VALUES } from "./table-layout.ts";
import { TableRanking } from "./table-ranking.ts";

/** A segment's run in the list of members. */
interface Group extends Segment {
  readonly start: number;
  readonly count: number;
}

/** Every ranking of a table. */
export class TableRankings implements Rankings {
  readonly players: TableRanking;
  readonly members: BlockList;
  readonly #values: BlockList;
  readonly #everyone: TableView;
  readonly #teams: TableView | undefined;

  constructor(blocks: Blocks, contents: TableContents, rules: Rules) {
    this.players = new TableRanking(blocks, contents, rules, rankingLists(rules, "players"));
    this.members = new BlockList(blocks, contents, MEMBERS);
    this.#values = new BlockList(blocks, contents, VALUES);
    this.#everyone = new TableView(this, this.players);
    if (!rules.teams) return;
    const teamRules = { ...rules, segments: [], teams: undefined };
    this.#teams = new TableView(this, new TableRanking(blocks, contents, teamRules, rankingLists(rules, "teams")));
  }

  view(segment?: Segment): TableView {
    if (!segment) return this.#everyone;
    const { name, value } = segment;
    const id = idOfValue([nameIndex(this.players.rules, name), value]);
    const index = this.#valuesThrough(id) - 1;
    const isKnown = index >= 0 && this.#values.text(0, index) === id;
    const start = isKnown ? this.#values.number(VALUE.group, index) : 0;
    const count = isKnown ? this.#values.number(VALUE.players, index) : 0;
    return new TableView(this, this.players, { name, value, start, count });
  }

  teams(): Teams {
    return this.#teams ?? refuseWithoutTeams();
  }

  values(name: string, after: string, limit: number): ValueCount[] {
    const index = nameIndex(this.players.rules, name);
    const [from, end] = mapAll([idOfValue([index, after]), idOfValue([index + 1, ""])], (id) =>
      this.#valuesThrough(id),
    );
    return this.#values.read(from, Math.min(end, from + limit), (block, first, last) =>
      block.texts(0, first, last).map((id, i) => ({
        value: textOfId(id),
        players: block.number(VALUE.players, first + i),
      })),
    );
  }

  placeOf(player: number): Place | undefined {
    const position = this.players.positionOfNumber(player);
    return position >= 0 && position < this.players.listed.count ? this.players.entry(position) : undefined;
  }

  #valuesThrough(id: string): number {
    const bytes = Buffer.from(id);
    return this.#values.countWhile((block, row) => block.compareText(0, row, bytes, 0, bytes.length) <= 0);
  }
}

/** A ranking in a table, or one segment of it. A segment counts those of its members who come before a position. */
class TableView implements Teams {
  readonly rules: Rules;
  readonly total: number;
  readonly #table: TableRankings;
  readonly #ranking: TableRanking;
  readonly #group: Group | undefined;

  constructor(table: TableRankings, ranking: TableRanking, group?: Group) {
    this.rules = ranking.rules;
    this.total = group?.count ?? ranking.listed.count;
    this.#table = table;
    this.#ranking = ranking;
    this.#group = group;
  }

  find(playerIds: readonly string[]): (Entry | undefined)[] {
    const ranking = this.#ranking;
    return mapAll(ranking.positionsOf(playerIds), (position, i) => {
      if (position < 0 || position >= ranking.listed.count) return undefined;
      const entry = ranking.entry(position, playerIds[i]);
      return entry.playerId !== null && this.#holds(entry) ? entry : undefined;
    });
  }

  slice(from: number, count: number): Entry[] {
    const end = Math.min(this.total, from + count);
    if (!this.#group) return this.#ranking.entries(from, end);
    const { start } = this.#group;
    const positions = this.#table.members.read(start + from, start + end, (block, first, last) =>
      Array.from({ length: last - first }, (_, i) => block.number(MEMBER.position, first + i)),
    );
    return mapAll(positions, (position) => this.#ranking.entry(position));
  }

  positionOf(entry: Entry): number {
    return this.#countBefore(entry.handle);
  }

  around(place: Place): { before: number; through: number } | undefined {
    const ranking = this.#ranking;
    const own = ranking.positionOfNumber(place.player);
    if (own < 0 || place.score.length !== this.rules.columns.length) return undefined;
    const now = own < ranking.listed.count ? ranking.entry(own) : undefined;
    const stays = now?.score.every((value, i) => value === place.score[i]) && this.#byTime(own, place) === 0;
    const before = this.#countBefore(stays ? own : this.#positionAmongTies(place, ranking.text(TEXT.id, own)));
    return { before, through: now && stays && this.#holds(now) ? before + 1 : before };
  }

  countAbove(entries: readonly Entry[]): number[] {
    const byPosition = this.rules.ties === "earliest";
    return mapAll(entries, ({ handle }) =>
      this.#countBefore(byPosition ? handle : this.#ranking.field(FIELD.better, handle)),
    );
  }

  countBetter(score: Score): number {
    return this.#countBefore(this.#ranking.countBetter(score));
  }

  countAtLeast(score: Score): number {
    return this.#countBefore(this.#ranking.countBetter(score, true));
  }

  countBetterScores(score: Score): number {
    const better = this.countBetter(score);
    return better === 0 ? 0 : this.#betterScoresAt(better - 1) + 1;
  }

  scoreOfDenseRank(rank: number): Score | undefined {
    const position = firstFailing(0, this.total, (at) => this.#betterScoresAt(at) < rank - 1);
    return rank < 1 ? undefined : this.slice(position, 1)[0]?.score;
  }

  compare(a: Entry, b: Entry): number {
    return a.handle - b.handle;
  }

  membersOf(team: Entry): number {
    return this.#ranking.field(FIELD.members, team.handle);
  }

  /** In a league: a player's division and cohort, ranked or not. */
  seatOf(playerId: string): Seat | undefined {
    const ranking = this.#ranking;
    const [position] = ranking.positionsOf([playerId]);
    const column = TEXT.segments + divisionIndex(this.rules);
    const value = position >= 0 && ranking.text(column, position);
    if (!value) return undefined;
    const division = { value, namedAt: ranking.field(FIELD.seatedAt, position) };
    return { division, cohort: ranking.text(column + 1, position) || undefined };
  }

  /** A segment of the same table. */
  within(segment: Segment): View {
    return this.#table.view(segment);
  }

  #holds({ segments }: Entry): boolean {
    return !this.#group || segments?.[this.#group.name] === this.#group.value;
  }

  /** How many of this view's entries come before a position of the whole ranking. */
  #countBefore(position: number): number {
    if (!this.#group) return position;
    const { start, count } = this.#group;
    if (count === 0) return 0;
    const through = this.#table.members.countWhile(
      (block, row) => (block.number(MEMBER.group, row) - start || block.number(MEMBER.position, row) - position) < 0,
    );
    return through - start;
  }

  #betterScoresAt(index: number): number {
    if (!this.#group) return this.#ranking.field(FIELD.betterScores, index);
    return this.#table.members.number(MEMBER.betterScores, this.#group.start + index);
  }

  #byTime(position: number, { reachedAt }: Place): number {
    return this.rules.ties === "earliest" ? this.#ranking.field(FIELD.reachedAt, position) - reachedAt : 0;
  }

  /** Where a place from another version would be listed. */
  #positionAmongTies(place: Place, id: string): number {
    const ranking = this.#ranking;
    const bytes = Buffer.from(id);
    const byId = (at: number): number =>
      ranking.listed.blockOf(at).compareText(TEXT.id, ranking.listed.rowOf(at), bytes, 0, bytes.length);
    const [from, to] = [ranking.countBetter(place.score), ranking.countBetter(place.score, true)];
    return firstFailing(from, to, (at) => (this.#byTime(at, place) || byId(at)) < 0);
  }
}

/** The first index of a range that fails a test, or its end. All that pass come first. */
function firstFailing(from: number, to: number, passes: (index: number) => boolean): number {
  if (from >= to) return from;
  const middle = (from + to) >> 1;
  return passes(middle) ? firstFailing(middle + 1, to, passes) : firstFailing(from, middle, passes);
}
