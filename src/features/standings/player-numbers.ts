import type { Partition } from "../../engine/seasons/partition.ts";
import type { Season } from "../../engine/seasons/season.ts";

/** Splits the number that a view gives a player into their partition and their number in it. */
export function locate({ partitions }: Season, number: number): [partition: Partition, player: number] {
  return [partitions[number % partitions.length], Math.floor(number / partitions.length)];
}
