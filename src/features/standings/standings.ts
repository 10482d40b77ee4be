/** A version's standings as JSON Lines. A snapshot stores no rows: it is a version, and the hash of these bytes. */
import { createHash } from "node:crypto";
import { fetching, type Held } from "../../engine/index.ts";
import { writeEntry } from "../../index/json/entry-json.ts";
import { json, literal } from "../../index/json/json-writer.ts";
import { rankedSlice } from "../../index/query/queries.ts";
import type { Segment } from "../../index/query/season-view.ts";
import type { Entry, View } from "../../index/query/view.ts";
import { RankCounter } from "./rank-counter.ts";

const ENTRIES_PER_PAGE = 1000;
const [OPEN, CLOSE] = ["{", "}\n"].map(literal);

/** The ranked entries in order, from a position on, a page at a time. It gives way to writes between pages. */
export function rankedPages(hold: Held, segment?: Segment, start = 0): AsyncGenerator<Entry[]> {
  return pagesOf(hold, () => hold.view(segment), start);
}

/** Like `rankedPages`, for any view that `open` takes from the hold. */
export async function* pagesOf(hold: Held, open: () => View, start = 0): AsyncGenerator<Entry[]> {
  const pause = hold.season.pacer.start();
  const { total } = await fetching(open);
  for (let from = start; from < total; from += ENTRIES_PER_PAGE) {
    yield fetching(() => rankedSlice(open(), from, ENTRIES_PER_PAGE));
    await pause();
  }
}

/** Merges streams of pages that are each in order, such as the partitions', and ranks the whole. It keeps a page of each. */
export async function* mergedPages(
  hold: Held,
  streams: readonly (AsyncIterator<Entry[]> | Iterator<Entry[]>)[],
): AsyncGenerator<Entry[]> {
  const counter = new RankCounter(hold.season.rules);
  const open = new Map(streams.map((stream) => [stream, [] as Entry[]]));
  for (;;) {
    for (const stream of streams) {
      while (open.get(stream)?.length === 0) {
        const { done, value } = await stream.next();
        if (done) open.delete(stream);
        else open.set(stream, [...value]);
      }
    }
    if (open.size === 0) return;
    const view = hold.view();
    yield counter.rank(takeInOrder([...open.values()], (a, b) => view.compare(a, b)));
  }
}

/** Takes out of the next pages of some sorted lists all that can be put in order so far. No page may be empty. */
export function takeInOrder<T>(pages: readonly T[][], compare: (a: T, b: T) => number): T[] {
  // No list has anything to come that is before the earliest of the pages' last items.
  const [bound] = pages.map((page) => page[page.length - 1]).sort(compare);
  const ready = pages.flatMap((page) => {
    const end = page.findIndex((item) => compare(item, bound) > 0);
    return page.splice(0, end < 0 ? page.length : end);
  });
  return ready.sort(compare);
}

export async function* standingLines(hold: Held, pages: AsyncIterable<readonly Entry[]>): AsyncGenerator<Buffer> {
  const { columns } = hold.season;
  for await (const page of pages) {
    json.clear();
    for (const entry of page) writeEntry(json.put(OPEN), columns, entry, false).put(CLOSE);
    yield json.toBytes();
  }
}

/** In hex. `pages` lets a caller look at the entries on their way. */
export function hashStandings(hold: Held, pages: AsyncIterable<readonly Entry[]> = rankedPages(hold)): Promise<string> {
  return hashLines(standingLines(hold, pages));
}

export async function hashLines(chunks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash("sha256");
  for await (const lines of chunks) hash.update(lines);
  return hash.digest("hex");
}
