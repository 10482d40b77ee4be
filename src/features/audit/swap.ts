import { type Board, type Context, catchUp, type Season } from "../../engine/index.ts";

/** Swaps in a rebuilt index while each of its partitions' writers is between commits, so that none holds the old one. */
export async function swapIn(context: Context, board: Board, copy: Season, serving: boolean): Promise<void> {
  const { store, loadedSeasons } = context;
  const { entry, held } = copy;
  // A checkpoint is a copy of the old index, and would bring its faults back.
  for (const stream of new Set([entry, ...held].map(({ stream }) => stream))) await store.checkpoints.drop(stream);
  await catchUp(store.ledger, copy);
  const swapFrom = (place: number): Promise<void> => {
    if (serving && place < held.length)
      return board.partitionWriter(held[place].number).exclusively(entry, () => swapFrom(place + 1), "part");
    Object.assign(copy.outcomes, loadedSeasons.peekPart(entry.stream)?.outcomes);
    return loadedSeasons.swap(copy);
  };
  await swapFrom(0);
}
