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

import { type Context, SeasonTable } from "../../../engine/index.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import type { Member, Numbered } from "../lookup/members.ts";
import { findNeighbours, type Neighbour, type Neighbours, stemOf } from "./neighbours.ts";

const COUNTER_DIGITS = 10;
const TABLE_READS_AT_ONCE = 64;

export interface Renaming extends Numbered {
  readonly standIn: string;
}

/** The players' own renamings and the renewals, in the order of their ids. Made so, each leaves everyone where they were. */
export async function planRenamings(
  context: Context,
  season: ReadableSeason,
  members: readonly Member[],
): Promise<Renaming[]> {
  const sorted = members
    .map((member) => ({ member, bytes: Buffer.from(member.id) }))
    .sort((a, b) => a.bytes.compare(b.bytes))
    .map(({ member }) => member);
  const ids = sorted.map(({ id }) => id);
  const neighbours = await (season instanceof SeasonTable
    ? neighboursInTable(season, sorted)
    : findNeighbours(context, season, ids));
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

function lastStandIn(before: Pick<Neighbour, "id" | "erased"> | undefined): [stem: string, counter: number] {
  if (!before?.erased) return [stemOf(before?.id ?? ""), 0];
  return [before.id.slice(0, -COUNTER_DIGITS), Number(before.id.slice(-COUNTER_DIGITS))];
}
