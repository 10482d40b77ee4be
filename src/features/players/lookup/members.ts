/** Finds players in a season, whether it is in memory, on other nodes, or read from its table. */

import { SeasonTable, type TablePlayer } from "../../../engine/index.ts";
import { IdBatch } from "../../../index/players/id-batch.ts";
import { splitByPartition } from "../../../index/query/merged-view.ts";
import { GatheredSeason } from "../../holders/gathered-season.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";

/** A player by their number in their partition. */
export interface Numbered {
  readonly partition: number;
  readonly player: number;
}

/** A player with a record in a season, ranked or not. */
export interface Member extends Numbered {
  readonly id: string;
  /** Their last record. */
  readonly last: number;
}

const ids = new IdBatch();

/** Those of the players that the season knows, and has not erased. */
export async function findMembers(season: ReadableSeason, playerIds: readonly string[]): Promise<Member[]> {
  if (season instanceof SeasonTable || season instanceof GatheredSeason)
    return (await season.players(playerIds)).filter((found) => found !== undefined);
  return splitByPartition(playerIds, season.seed, season.partitions.length).flatMap((share, partition) => {
    const index = season.indexOf(partition);
    const { layout } = index.shape;
    const own = share.map((i) => playerIds[i]);
    ids.encodeAndHash(own, season.seed);
    return index.find(ids, own.length).flatMap((handle, i) => {
      if (handle === 0 || layout.isErased(handle)) return [];
      return { partition, player: layout.number(handle), id: own[i], last: layout.stamp(handle) - 1 };
    });
  });
}

/** Each player's last record. It finds erased players too. */
export async function lastRecords(season: ReadableSeason, players: readonly Numbered[]): Promise<number[]> {
  if (season instanceof SeasonTable || season instanceof GatheredSeason) {
    const found = await season.numbered(players.map((player) => numberIn(season, player)));
    return found.map((player) => (player as TablePlayer).last);
  }
  return players.map(({ partition, player }) => {
    const index = season.indexOf(partition);
    return index.shape.layout.stamp(index.handleOf(player)) - 1;
  });
}

/** The player's number in the whole season. */
export function numberIn({ partitions }: ReadableSeason, { partition, player }: Numbered): number {
  return player * partitions.length + partition;
}
