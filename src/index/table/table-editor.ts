import { type BlockRow, encodeBlock } from "./block.ts";
import type { KeyedBlock } from "./block-list.ts";
import { FIELD, POSITION, TEXT } from "./table-layout.ts";
import type { TableRanking } from "./table-ranking.ts";

/** Changes a few players of a table without moving anyone, and gives the blocks that differ. Any call may miss. */
export class TableEditor {
  readonly #players: TableRanking;
  readonly #edited = new Map<number, BlockRow[]>();
  /** The new ids, by their index in the list of ids. */
  readonly #renamed = new Map<number, string>();

  constructor(players: TableRanking) {
    this.#players = players;
  }

  setLast(position: number, last: number): void {
    const [list, index] = this.#players.locate(position);
    list.edit(index, this.#edited, ({ numbers }) => {
      numbers[this.#players.rules.columns.length + FIELD.last] = last;
    });
  }

  /** Takes out a player's metadata, and replaces their id wherever it is. */
  erase(position: number, standIn: string): void {
    const players = this.#players;
    let at = players.countIdsBefore(players.text(TEXT.id, position));
    while (players.ids.number(POSITION, at) !== position) at++;
    players.ids.edit(at, this.#edited, ({ texts }) => {
      texts[0] = standIn;
    });
    this.#renamed.set(at, standIn);
    const [list, index] = players.locate(position);
    list.edit(index, this.#edited, ({ numbers, texts }) => {
      numbers[players.rules.columns.length + FIELD.erased] = 1;
      numbers[players.rules.columns.length + FIELD.scoreVersion] = -1;
      texts[TEXT.id] = standIn;
      texts[TEXT.metadata] = "";
    });
  }

  /** Undefined if a stand-in does not sort where the id did: the table must then be written anew. */
  blocks(): KeyedBlock[] | undefined {
    const { ids } = this.#players;
    const idAt = (index: number): Buffer => Buffer.from(this.#renamed.get(index) ?? ids.text(0, index));
    const inOrder = (index: number): boolean =>
      index === 0 || index === ids.count || idAt(index - 1).compare(idAt(index)) <= 0;
    if (![...this.#renamed.keys()].every((index) => inOrder(index) && inOrder(index + 1))) return undefined;
    return Array.from(this.#edited, ([key, rows]) => [key, encodeBlock(rows)]);
  }
}
