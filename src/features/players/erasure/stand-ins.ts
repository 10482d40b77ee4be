/**
 * Ties are listed by id, so what replaces an erased id must sort where the id did, or other players' places would move.
 * A stand-in leans on the nearest living id before it:
 *
 *     ana   bob     cy      di        erase cy
 *     ana   bob     bob··1  di        erase bob: those that lean on bob are renewed
 *     ana   ana··1  ana··2  di
 *
 * It tells nothing of the erased id but its place. Only ids that differ in nothing but trailing NULs cannot be kept apart.
 */

import { type Context, SeasonTable } from "../../../engine/index.ts";
import { partsOf, standInOf, stemOf } from "../../../rules/scores/stand-in.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import { type Member, type Numbered, numberIn } from "../lookup/members.ts";
import { findNeighbours, type Neighbour, type Neighbours } from "./neighbours.ts";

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
  const renamings = new Map<number, Renaming>();
  for (const [i, { before, leaning }] of neighbours.entries()) {
    const renamed = before && renamings.get(numberIn(season, before));
    const [stem, last] = lastStandIn(renamed ? { id: renamed.standIn, erased: true } : before);
    for (const [place, { partition, player }] of [sorted[i], ...leaning].entries()) {
      const renaming = { partition, player, standIn: standInOf(stem, last + 1 + place) };
      renamings.set(numberIn(season, renaming), renaming);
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
  return before?.erased ? partsOf(before.id) : [stemOf(before?.id ?? ""), 0];
}
