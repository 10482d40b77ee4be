import type { Engine, Season } from "../../engine/index.ts";
import type { Store } from "../../store/store.ts";

/** The loaded seasons with the most players on this node, largest first. One pass, since there may be 100,000. */
export function largestSeasons({ context }: Engine, limit: number): Season[] {
  const largest: { readonly season: Season; readonly players: number }[] = [];
  for (const season of context.loadedSeasons.allParts()) {
    const players = season.held.reduce((total, { index }) => total + index.playerCount, 0);
    if (largest.length === limit && players <= largest[limit - 1].players) continue;
    largest.splice(largest.findLastIndex((other) => other.players >= players) + 1, 0, { season, players });
    if (largest.length > limit) largest.pop();
  }
  return largest.map(({ season }) => season);
}

/** The bytes that a season's own stream and its partitions' streams take now, sealed or not. */
export async function ledgerBytesOf(store: Store, { entry, partitions }: Season): Promise<number> {
  const streams = new Set([entry.stream, ...partitions.map((partition) => partition.stream)]);
  return store.sealing.storedBytes([...streams]);
}
