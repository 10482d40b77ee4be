/** The players whose first record is in a row, and the hashes that the player index files them under. */
import { createHmac } from "node:crypto";
import type { Engine } from "../../../engine/index.ts";
import { IdBatch, type Seed } from "../../../index/players/id-batch.ts";
import { asBuffer, HAS_ARRIVALS, type Personal } from "../../../store/ledger/row-format.ts";
import type { Tail } from "../../../store/player-index/progress.ts";
import type { RowTexts } from "../../../store/store.ts";
import { perEngine } from "../../per-engine.ts";

/** A row whose texts are damaged is filed under this hash, and every search looks at it. */
export const UNREADABLE = 0;

const ROWS_PER_READ = 64;
const ids = new IdBatch();

/** Undefined if the row's texts are damaged. */
export function arrivalsOf(row: RowTexts): string[] | undefined {
  const personal = asBuffer(row.personal);
  if (!personal.includes(HAS_ARRIVALS)) return [];
  try {
    const { players = [], more } = JSON.parse(personal.toString()) as Personal;
    return players.filter((id, i): id is string => typeof id === "string" && !(more?.[i] || undefined)?.erased);
  } catch {
    return undefined;
  }
}

/** Those of the ids that arrive in the row. If it is damaged, those that it mentions. */
export function arrivalsAmong(row: RowTexts, playerIds: ReadonlySet<string>): string[] {
  const isMentioned = (id: string): boolean => asBuffer(row.personal).includes(JSON.stringify(id));
  if (playerIds.size === 1 && ![...playerIds].some(isMentioned)) return [];
  return arrivalsOf(row)?.filter((id) => playerIds.has(id)) ?? [...playerIds].filter(isMentioned);
}

const seedOf = perEngine(({ secret }): Seed => {
  const key = createHmac("sha256", secret).update("player index").digest();
  return [key.readInt32LE(0), key.readInt32LE(4)];
});

/** Keyed, so that nobody can choose ids that collide. */
export function hashesOf(engine: Engine, playerIds: readonly string[]): number[] {
  ids.encodeAndHash(playerIds, seedOf(engine));
  return playerIds.map((_, i) => ids.hashes[i * 2]);
}

/** The rows of a tail, a few at a time. */
export async function* rowsOf({ context }: Engine, { stream, from }: Tail): AsyncGenerator<RowTexts[]> {
  for (let next = from; ; ) {
    const rows = await context.store.ledger.arrivals(stream, next, ROWS_PER_READ);
    if (rows.length > 0) yield rows;
    if (rows.length < ROWS_PER_READ) return;
    next = rows[rows.length - 1].first + 1;
  }
}
