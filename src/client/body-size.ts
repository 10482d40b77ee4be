/** Keeps batches under the 1 MiB body limit that nginx has by default. */
import { LIMITS } from "../contract/limits.ts";
import { RankledgerError } from "./error.ts";

/** Leaves room for what the estimate misses, such as escapes and letters of several bytes. */
const BODY_CHARACTERS = 900_000;
/** Even the largest valid items fit this many to a body, so a small batch is not measured. */
const ALWAYS_FIT = 100;

/** About how long a value is as JSON, at a fraction of the cost of writing it. */
function jsonLength(value: unknown, levels: number): number {
  if (typeof value === "string") return value.length + 2;
  if (typeof value !== "object" || value === null || levels === 0) return 12;
  let length = 2;
  for (const key in value) {
    const inner = (value as Record<string, unknown>)[key];
    if (inner !== undefined) length += key.length + 4 + jsonLength(inner, levels - 1);
  }
  return length;
}

/** How many of the first `count` items go in one body. It is at least one. */
export function countThatFits(count: number, itemAt: (index: number) => unknown): number {
  if (count <= ALWAYS_FIT) return count;
  for (let i = 0, length = 0; i < count; i++) {
    length += jsonLength(itemAt(i), LIMITS.nesting);
    if (length > BODY_CHARACTERS) return Math.max(i, 1);
  }
  return count;
}

/** Sends items in order, in as many requests as they need. A part that is refused as too large is halved. */
export async function sendInParts<Item, Answer>(
  items: readonly Item[],
  send: (part: Item[]) => Promise<readonly Answer[]>,
): Promise<Answer[]> {
  const answers: (readonly Answer[])[] = [];
  let most: number = LIMITS.batchEvents;
  for (let start = 0; start < items.length; ) {
    const count = countThatFits(Math.min(most, items.length - start), (i) => items[start + i]);
    try {
      answers.push(await send(items.slice(start, start + count)));
      start += count;
    } catch (error) {
      if (count === 1 || !(error instanceof RankledgerError) || error.status !== 413) throw error;
      most = count >> 1;
    }
  }
  return ([] as Answer[]).concat(...answers);
}
