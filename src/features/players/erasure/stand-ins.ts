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
import { type Hold, SeasonTable } from "../../../engine/index.ts";
import type { Handle } from "../../../index/players/player-layout.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import type { Member, Numbered } from "../lookup/members.ts";

const STEM_BYTES = 129;
const COUNTER_DIGITS = 10;
const PLAYERS_PER_STEP = 8192;
const TABLE_READS_AT_ONCE = 64;

export interface Renaming extends Numbered {
  readonly standIn: string;
}

interface Neighbour extends Numbered {
  /** The stand-in, if they are erased. */
  readonly id: string;
  readonly erased: boolean;
}

interface Neighbours {
  /** Whose id or stand-in comes last before the player's. */
  readonly before?: Neighbour;
  /** The erased players whose stand-ins are made from the player's id, in order. */
  readonly leaning: readonly Neighbour[];
}

/** The players' own renamings and the renewals, in the order of their ids. Made so, each leaves everyone where they were. */
export async function planRenamings(season: ReadableSeason, members: readonly Member[]): Promise<Renaming[]> {
  const sorted = members
    .map((member) => ({ member, bytes: Buffer.from(member.id) }))
    .sort((a, b) => a.bytes.compare(b.bytes))
    .map(({ member }) => member);
  const hold = season instanceof SeasonTable ? undefined : season.hold();
  const neighbours = await (hold
    ? neighboursInMemory(hold, sorted).finally(hold.release)
    : neighboursInTable(season as SeasonTable, sorted));
  const renamings = new Map<string, Renaming>();
  const nameOf = ({ partition, player }: Numbered): string => `${partition} ${player}`;
  for (const [i, { before, leaning }] of neighbours.entries()) {
    const renamed = before && renamings.get(nameOf(before));
    const [stem, last] = lastStandIn(renamed ? { id: renamed.standIn, erased: true } : before);
    for (const [place, { partition, player }] of [sorted[i], ...leaning].entries()) {
      const standIn = stem + `${last + 1 + place}`.padStart(COUNTER_DIGITS, "0");
      renamings.set(nameOf({ partition, player }), { partition, player, standIn });
    }
  }
  return [...renamings.values()];
}

async function neighboursInTable(table: SeasonTable, sorted: readonly Member[]): Promise<Neighbours[]> {
  const neighbours: Neighbours[] = [];
  const pause = table.pacer.start();
  for (let from = 0; from < sorted.length; from += TABLE_READS_AT_ONCE, await pause()) {
    const some = sorted.slice(from, from + TABLE_READS_AT_ONCE);
    neighbours.push(...(await Promise.all(some.map(({ id }) => table.idNeighbours(id, stemOf(id))))));
  }
  return neighbours;
}

/** One pass over everyone with a record, ranked or not, since any of them may be tied with a player in some revision. */
async function neighboursInMemory(hold: Hold, sorted: readonly Member[]): Promise<Neighbours[]> {
  const { season } = hold;
  const { layout } = season.indexOf(0).shape;
  const handles = sorted.map(({ partition, player }) => season.indexOf(partition).handleOf(player));
  const stems = sorted.map(({ id }) => stemOf(id));
  const countUpTo = (handle: Handle): number => {
    let low = 0;
    for (let high = handles.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (layout.compareIds(handles[middle], handle) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  type Found = { handle: Handle; partition: number };
  const before: (Found | undefined)[] = sorted.map(() => undefined);
  const leaning = sorted.map((): Found[] => []);
  const pause = season.pacer.start();
  for (const { number: partition, index } of season.partitions) {
    for (let player = 0; player < index.playerCount; player++) {
      if (player % PLAYERS_PER_STEP === 0) {
        await pause();
        hold.view();
      }
      const handle = index.handleOf(player);
      const next = countUpTo(handle);
      if (next > 0 && layout.isErased(handle) && layout.id(handle).startsWith(stems[next - 1]))
        leaning[next - 1].push({ handle, partition });
      if (next === sorted.length) continue;
      const nearest = before[next];
      if (!nearest || layout.compareIds(handle, nearest.handle) > 0) before[next] = { handle, partition };
    }
  }
  const copied = ({ handle, partition }: Found): Neighbour => ({
    partition,
    player: layout.number(handle),
    id: layout.id(handle),
    erased: layout.isErased(handle),
  });
  return before.map((found, i) => ({
    before: found && copied(found),
    leaning: leaning[i].sort((a, b) => layout.compareIds(a.handle, b.handle)).map(copied),
  }));
}

function lastStandIn(before: Pick<Neighbour, "id" | "erased"> | undefined): [stem: string, counter: number] {
  if (!before?.erased) return [stemOf(before?.id ?? ""), 0];
  return [before.id.slice(0, -COUNTER_DIGITS), Number(before.id.slice(-COUNTER_DIGITS))];
}

function stemOf(playerId: string): string {
  return playerId + "\0".repeat(STEM_BYTES - Buffer.byteLength(playerId));
}
