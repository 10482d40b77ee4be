import type { Held } from "../../engine/index.ts";
import type { Segment } from "../../index/query/season-view.ts";

const VALUES_PER_PAGE = 200;

/**
 * The segments of one name that have ranked players, in byte order. There can be millions, so they are read a page at
 * a time, and it gives way to writes between any two.
 */
export async function* segmentsNamed(hold: Pick<Held, "season" | "values">, name: string): AsyncGenerator<Segment> {
  const pause = hold.season.pacer.start();
  for (let after = ""; ; ) {
    const page = hold.values(name, after, VALUES_PER_PAGE);
    for (const { value } of page) {
      yield { name, value };
      await pause();
    }
    if (page.length < VALUES_PER_PAGE) return;
    after = page[page.length - 1].value;
  }
}
