import type { Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import { IdBatch } from "../players/id-batch.ts";
import { mapAll } from "../query/miss.ts";
import { type Entry, ListedEntry } from "../query/view.ts";
import type { Block } from "./block.ts";
import { BlockList, type Blocks } from "./block-list.ts";
import { FIELD, POSITION, type RankingLists, type TableContents, TEXT } from "./table-layout.ts";

const askedIds = new IdBatch();

/** The players of a table, or its teams, by position. An entry's handle is its position. */
export class TableRanking {
  readonly rules: Rules;
  readonly listed: BlockList;
  readonly unlisted: BlockList;
  readonly ids: BlockList;
  readonly #numbers: BlockList;

  constructor(blocks: Blocks, contents: TableContents, rules: Rules, lists: RankingLists) {
    this.rules = rules;
    this.listed = new BlockList(blocks, contents, lists.listed);
    this.unlisted = new BlockList(blocks, contents, lists.unlisted);
    this.ids = new BlockList(blocks, contents, lists.ids);
    this.#numbers = new BlockList(blocks, contents, lists.numbers);
  }

  /** -1 for an id that is not known. */
  positionsOf(playerIds: readonly string[]): number[] {
    const { ids } = this;
    askedIds.encode(playerIds);
    const { bytes, starts } = askedIds;
    return mapAll(playerIds, (_, i) => {
      const from = starts[i];
      const to = starts[i + 1];
      const index = ids.countWhile((block, row) => block.compareText(0, row, bytes, from, to) <= 0) - 1;
      if (index < 0) return -1;
      const block = ids.blockOf(index);
      const row = ids.rowOf(index);
      return block.compareText(0, row, bytes, from, to) === 0 ? block.number(POSITION, row) : -1;
    });
  }

  /** -1 for a number that nobody has. */
  positionOfNumber(number: number): number {
    const isKnown = Number.isInteger(number) && number >= 0 && number < this.#numbers.count;
    return isKnown ? this.#numbers.number(POSITION, number) : -1;
  }

  /** How many ids come before this one in byte order. */
  countIdsBefore(id: string): number {
    const bytes = Buffer.from(id);
    return this.ids.countWhile((block, row) => block.compareText(0, row, bytes, 0, bytes.length) < 0);
  }

  /** The list that holds a position, and its index there. */
  locate(position: number): [list: BlockList, index: number] {
    const { listed, unlisted } = this;
    return position < listed.count ? [listed, position] : [unlisted, position - listed.count];
  }

  field(field: number, position: number): number {
    const column = this.rules.columns.length + field;
    const { listed, unlisted } = this;
    return position < listed.count ? listed.number(column, position) : unlisted.number(column, position - listed.count);
  }

  text(column: number, position: number): string {
    const [list, index] = this.locate(position);
    return list.text(column, index);
  }

  /** How many players have a better score, or with `orEqual`, no worse. A shorter score compares the leading columns only. */
  countBetter(score: Score, orEqual = false): number {
    const { columns } = this.rules;
    return this.listed.countWhile((block, row) => {
      for (let i = 0; i < score.length; i++) {
        const value = block.number(i, row);
        if (value !== score[i]) return value < score[i] === (columns[i].order === "asc");
      }
      return orEqual;
    });
  }

  /** A listed player. Their id is read unless it is given. */
  entry(position: number, playerId?: string): Entry {
    const block = this.listed.blockOf(position);
    const row = this.listed.rowOf(position);
    return this.#entry(block, row, position, playerId ?? block.text(TEXT.id, row), (column) => block.text(column, row));
  }

  entries(from: number, to: number): Entry[] {
    return this.listed.read(from, to, (block, first, end, position) => {
      const texts: string[][] = [];
      for (let column = 0; column < TEXT.segments + this.rules.segments.length; column++)
        texts.push(block.texts(column, first, end));
      return texts[TEXT.id].map((id, i) =>
        this.#entry(block, first + i, position + i, id, (column) => texts[column][i]),
      );
    });
  }

  #entry(block: Block, row: number, position: number, id: string, textOf: (column: number) => string): Entry {
    const { columns, segments: names } = this.rules;
    const fields = columns.length;
    const score = [block.number(0, row)];
    for (let i = 1; i < fields; i++) score.push(block.number(i, row));
    let segments: Record<string, string> | undefined;
    for (let name = 0; name < names.length; name++) {
      const value = textOf(TEXT.segments + name);
      if (value === "") continue;
      segments ??= {};
      segments[names[name]] = value;
    }
    const erased = block.number(fields + FIELD.erased, row) !== 0;
    const scoreVersion = block.number(fields + FIELD.scoreVersion, row);
    const reachedAt = block.number(fields + FIELD.reachedAt, row);
    const player = block.number(fields + FIELD.number, row) | 0;
    const entry = new ListedEntry(score, reachedAt, player, erased ? null : id, position | 0);
    entry.segments = segments;
    entry.metadata = textOf(TEXT.metadata) || undefined;
    if (!erased && scoreVersion >= 0) entry.scoreVersion = scoreVersion;
    return entry;
  }
}
