/** Turns a version in memory into a table, a few blocks at a time. Beside those it needs eight bytes a player. */
import { divisionIndex } from "../../rules/leagues/seats.ts";
import { compareScores, type Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import { TeamView } from "../groups/group-views.ts";
import { idOfValue } from "../groups/value-names.ts";
import type { IndexShape } from "../index-shape.ts";
import type { LoadedRankings } from "../query/rankings.ts";
import { SeasonView } from "../query/season-view.ts";
import type { Entry, View } from "../query/view.ts";
import type { BlockRow } from "./block.ts";
import { type KeyedBlock, ListWriter } from "./block-list.ts";
import { IdOrder } from "./id-order.ts";
import {
  LIST_COUNT,
  type ListKind,
  MEMBERS,
  type RankingLists,
  rankingLists,
  type TableContents,
  VALUES,
} from "./table-layout.ts";

const ROWS_PER_STEP = 1024;

/** A ranking in memory: all of it, and its partitions. */
interface Source {
  readonly shapes: readonly IndexShape[];
  readonly addresses: readonly number[];
  readonly parts: readonly SeasonView[];
  /** How many players each partition has. */
  readonly counts: readonly number[];
  readonly whole: View;
  membersOf?(team: Entry): number;
}

/** Goes down a ranking, and counts the players and the different scores that are better than the last one seen. */
class Ladder {
  better = 0;
  betterScores = -1;
  readonly #rules: Rules;
  #seen = 0;
  #score: Score | undefined;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  step(score: Score): void {
    if (!this.#score || compareScores(this.#rules.columns, this.#score, score) !== 0) {
      this.better = this.#seen;
      this.betterScores++;
    }
    this.#score = score;
    this.#seen++;
  }
}

export class TableWriter {
  /** The blocks that are finished. Whoever runs the steps takes them out. */
  readonly blocks: KeyedBlock[] = [];
  /** Whole once the steps have ended. */
  readonly contents: TableContents;
  readonly #counts = Array<number>(LIST_COUNT).fill(0);
  readonly #rankings: LoadedRankings;
  readonly #playerCounts: readonly number[] | undefined;

  /** `playerCounts` leaves out those who joined each partition after so many. None of them may be listed. */
  constructor(rankings: LoadedRankings, blockBits: number, playerCounts?: readonly number[]) {
    this.#playerCounts = playerCounts;
    this.#rankings = rankings;
    this.contents = { blockBits, counts: this.#counts };
  }

  /** The version must still be held at each step. */
  *steps(): Generator<void> {
    const { shapes, addresses } = this.#rankings;
    const [{ rules, teamShape }] = shapes;
    const parts = shapes.map((shape, i) => new SeasonView(shape, addresses[i]));
    const counts = this.#playerCounts ?? parts.map((part) => part.playerCount);
    const players = { shapes, addresses, parts, counts, whole: this.#rankings.view() };
    yield* this.#segments(rules, yield* this.#ranking(players, rankingLists(rules, "players")));
    if (!teamShape) return;
    const teams = new TeamView(shapes[0], addresses[0]);
    const membersOf = (team: Entry): number => teams.membersOf(team);
    const source = {
      shapes: [teamShape],
      addresses: [],
      parts: [teams],
      counts: [teams.playerCount],
      whole: teams,
      membersOf,
    };
    yield* this.#ranking(source, rankingLists(rules, "teams"));
  }

  /** Gives the positions, by number. */
  *#ranking(source: Source, lists: RankingLists): Generator<void, Int32Array> {
    const { counts, whole } = source;
    const positions = new Int32Array(Math.max(...counts) * counts.length).fill(-1);
    const listed = this.#list(lists.listed);
    const ladder = new Ladder(whole.rules);
    for (let from = 0; from < whole.total; from += ROWS_PER_STEP) {
      for (const entry of whole.slice(from, ROWS_PER_STEP)) {
        positions[entry.player] = listed.count;
        ladder.step(entry.score);
        listed.add(rowOf(source, entry, ladder));
      }
      yield;
    }
    listed.finish(this.#counts);

    const [unlisted, numbers] = [this.#list(lists.unlisted), this.#list(lists.numbers)];
    // Teams that are not listed are left out. Which of them the index knows depends on how it was loaded.
    const end = source.membersOf ? positions.findLastIndex((position) => position >= 0) + 1 : positions.length;
    for (let number = 0; number < end; number++) {
      const entry = positions[number] < 0 && !source.membersOf ? unlistedEntry(source, number) : undefined;
      if (entry) {
        positions[number] = listed.count + unlisted.count;
        unlisted.add(rowOf(source, entry, ladder));
      }
      numbers.add({ numbers: [positions[number]], texts: [] });
      if (number % ROWS_PER_STEP === 0) yield;
    }
    unlisted.finish(this.#counts);
    numbers.finish(this.#counts);
    yield* this.#ids(source, lists.ids, positions);
    return positions;
  }

  *#ids({ shapes: [{ layout }], parts, counts }: Source, kind: ListKind, positions: Int32Array): Generator<void> {
    const ids = this.#list(kind);
    const order = new IdOrder(layout);
    yield* order.sort(parts, counts);
    const add = (partition: number, player: number): void => {
      const position = positions[layout.number(player) * parts.length + partition];
      if (position >= 0) ids.add({ numbers: [position], texts: [layout.id(player)] });
    };
    while (order.take(ROWS_PER_STEP, add)) yield;
    ids.finish(this.#counts);
  }

  *#segments(rules: Rules, positions: Int32Array): Generator<void> {
    const [members, values] = [this.#list(MEMBERS), this.#list(VALUES)];
    for (const [index, name] of rules.segments.entries()) {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const page = this.#rankings.values(name, after, ROWS_PER_STEP);
        for (const { value, players } of page) {
          const [group, view, ladder] = [members.count, this.#rankings.view({ name, value }), new Ladder(rules)];
          values.add({ numbers: [group, players], texts: [idOfValue([index, value])] });
          for (let from = 0; from < players; from += ROWS_PER_STEP) {
            for (const { player, score } of view.slice(from, ROWS_PER_STEP)) {
              ladder.step(score);
              members.add({ numbers: [group, positions[player], ladder.betterScores], texts: [] });
            }
            yield;
          }
        }
        after = page.at(-1)?.value;
      }
    }
    members.finish(this.#counts);
    values.finish(this.#counts);
  }

  #list(kind: ListKind): ListWriter {
    return new ListWriter(kind, this.contents.blockBits, this.blocks);
  }
}

/** Its numbers are in the order of `FIELD`, and its texts in that of `TEXT`. */
function rowOf({ shapes: [{ layout, rules }], parts, membersOf }: Source, entry: Entry, ladder: Ladder): BlockRow {
  const { score, reachedAt, player, playerId, handle, scoreVersion = -1, metadata = "", segments } = entry;
  const cell = layout.cellAt(handle, parts[player % parts.length].records);
  const seatedAt = rules.league && !membersOf ? layout.shortNamedAt(cell, divisionIndex(rules)) : 0;
  const [last, erased, members] = [
    membersOf ? 0 : layout.stamp(cell) - 1,
    playerId === null ? 1 : 0,
    membersOf?.(entry) ?? 0,
  ];
  const numbers = score.slice();
  numbers.push(reachedAt, player, last, erased, scoreVersion, ladder.better, ladder.betterScores, seatedAt, members);
  const texts = [playerId ?? layout.id(handle), metadata];
  for (const name of rules.segments) texts.push((segments && Object.hasOwn(segments, name) && segments[name]) || "");
  return { numbers, texts };
}

/** A player who is not listed keeps only their id and their segments. Undefined if nobody has the number. */
function unlistedEntry({ shapes, addresses, parts, counts }: Source, player: number): Entry | undefined {
  const partition = player % parts.length;
  const [shape, part] = [shapes[partition], parts[partition]];
  const { layout, rules } = shape;
  if (player >= counts[partition] * parts.length) return undefined;
  const handle = part.handleOf(Math.floor(player / parts.length));
  const { memberships } = layout.standing(layout.cellAt(handle, part.records), shape.valuesAt(addresses[partition]));
  return {
    score: rules.columns.map(() => 0),
    reachedAt: 0,
    player,
    playerId: layout.isErased(handle) ? null : layout.id(handle),
    segments: Object.fromEntries(rules.segments.map((name, i) => [name, memberships[i]?.value ?? ""])),
    metadata: undefined,
    handle,
    rank: 0,
  };
}
