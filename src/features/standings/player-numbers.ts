import type { Partition, Season } from "../../engine/index.ts";

/** Splits the number that a view gives a player into their partition and their number in it. */
export function locate({ partitions }: Season, number: number): [partition: Partition, player: number] {
  return [partitions[number % partitions.length], Math.floor(number / partitions.length)];
}
