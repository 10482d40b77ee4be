/** Some players exactly as their records leave them. It takes a pass over the partition's ledger, however few they are. */
import { type Context, type Hold, NO_HEAD, segmentCorrection, streamCommits } from "../../../engine/index.ts";
import type { Entry } from "../../../index/query/view.ts";
import { emptyStanding, listedScore, type Standing } from "../../../rules/scores/standing.ts";
import type { Rules } from "../../../rules/settings.ts";
import type { Tick } from "../mismatch.ts";

export interface RecordedPlayer {
  /** The stand-in, once the player is erased. */
  id: string;
  erased: boolean;
  standing: Standing;
}

/** By their numbers in the partition, as of its first `end` records. */
export async function recordedPlayers(
  { ledger, pacer }: Context,
  { season }: Hold,
  partition: number,
  players: Iterable<number>,
  end: number,
  tick: Tick,
): Promise<Map<number, RecordedPlayer>> {
  const { stream, index } = season.partitions[partition];
  const found = new Map<number, RecordedPlayer>();
  for (const player of players) found.set(player, { id: "", erased: false, standing: emptyStanding() });
  if (found.size === 0) return found;
  const pause = pacer.start();
  for await (const commit of streamCommits(ledger, stream, NO_HEAD, end)) {
    const correct = segmentCorrection(index.shape, commit);
    for (const record of commit.records) {
      const player = found.get(record.player);
      if (!player) continue;
      player.id = (record.standIn ?? record.newPlayerId)?.toWellFormed() ?? player.id;
      player.erased ||= record.erased;
      if (record.after) player.standing = correct?.(record, player.standing, record.after) ?? record.after;
    }
    await tick();
    await pause();
  }
  return found;
}

/** What a ranking should show of a player, but for the rank. Undefined if it should not list them. */
export function entryOf(
  rules: Rules,
  { player, handle }: Pick<Entry, "player" | "handle">,
  { id, erased, standing }: RecordedPlayer,
): Entry | undefined {
  const score = listedScore(standing);
  if (!score) return undefined;
  const values = standing.memberships.flatMap((held, name) =>
    held?.value ? [[rules.segments[name], held.value.toWellFormed()]] : [],
  );
  return {
    player,
    handle,
    playerId: erased ? null : id,
    score,
    reachedAt: standing.reachedAt,
    segments: values.length > 0 ? Object.fromEntries(values) : undefined,
    metadata: erased ? undefined : standing.metadata?.toWellFormed(),
    rank: 0,
  };
}
