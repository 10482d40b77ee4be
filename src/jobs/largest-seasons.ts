import type { Engine } from "../engine/engine.ts";
import type { Season } from "../engine/season.ts";

/** The loaded seasons with the most players, largest first. */
export function largestSeasons({ context }: Engine, limit: number): Season[] {
  return [...context.residents.all()].sort((a, b) => b.playerCount - a.playerCount).slice(0, limit);
}

/** A season's own stream, and those of its partitions. */
export function streamsOf({ entry, partitions }: Season): number[] {
  return [...new Set([entry.stream, ...partitions.map((partition) => partition.stream)])];
}
