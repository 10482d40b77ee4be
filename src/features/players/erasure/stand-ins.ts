/**
 * Ties are listed by id, so what replaces an erased id must sort where the id did, or other players' places would move.
 * A stand-in is the nearest living id before it, padded with NULs past the longest id, and a counter:
 *
 *     ana   bob     cy      di        erase cy
 *     ana   bob     bob··1  di        erase bob: those that lean on bob are renewed
 *     ana   ana··1  ana··2  di
 *
 * It tells nothing of the erased id but its place. Only ids that differ in nothing but trailing NULs cannot be kept apart.
 */
import type { Hold } from "../../../engine/index.ts";
import type { Handle, PlayerLayout } from "../../../index/players/player-layout.ts";

const STEM_BYTES = 129;
const COUNTER_DIGITS = 10;
const PLAYERS_PER_STEP = 8192;

export interface Renaming {
  readonly partition: number;
  readonly player: number;
  readonly standIn: string;
}

interface Member {
  readonly partition: number;
  readonly handle: Handle;
}

/** The player's own renaming, then the renewals. Made in this order, each leaves everyone where they were. */
export async function planRenamings(hold: Hold, erased: Member): Promise<Renaming[]> {
  const { layout } = hold.season.partitions[0].index.shape;
  const { before, leaning } = await findNeighbours(hold, layout, erased.handle);
  const [stem, last] = lastStandIn(layout, before);
  leaning.sort((a, b) => layout.compareIds(a.handle, b.handle));
  return [erased, ...leaning].map(({ partition, handle }, i) => ({
    partition,
    player: layout.number(handle),
    standIn: stem + `${last + 1 + i}`.padStart(COUNTER_DIGITS, "0"),
  }));
}

/** Goes through everyone with a record, ranked or not, since any of them may be tied with the player in some revision. */
async function findNeighbours(
  hold: Hold,
  layout: PlayerLayout,
  erased: Handle,
): Promise<{ before: Handle; leaning: Member[] }> {
  hold.view();
  const stem = stemOf(layout.id(erased));
  const leaning: Member[] = [];
  let before = 0;
  const pause = hold.season.pacer.start();
  for (const { number: partition, index } of hold.season.partitions) {
    for (let player = 0; player < index.playerCount; player++) {
      if (player % PLAYERS_PER_STEP === 0) {
        await pause();
        hold.view();
      }
      const handle = index.handleOf(player);
      if (layout.compareIds(handle, erased) >= 0) {
        if (layout.isErased(handle) && layout.id(handle).startsWith(stem)) leaning.push({ partition, handle });
      } else if (before === 0 || layout.compareIds(handle, before) > 0) before = handle;
    }
  }
  return { before, leaning };
}

function lastStandIn(layout: PlayerLayout, before: Handle): [stem: string, counter: number] {
  if (before === 0) return [stemOf(""), 0];
  const id = layout.id(before);
  return layout.isErased(before) ? [id.slice(0, -COUNTER_DIGITS), Number(id.slice(-COUNTER_DIGITS))] : [stemOf(id), 0];
}

function stemOf(playerId: string): string {
  return playerId + "\0".repeat(STEM_BYTES - Buffer.byteLength(playerId));
}
