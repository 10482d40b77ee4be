/** Runs synchronous queries over views that may miss. index/query/miss.ts has the other half. */
import { Miss, type Source } from "../../index/query/miss.ts";

/** What has been fetched for one query. It stays in memory until the query ends. */
export class Fetched {
  readonly #supplies: (() => void)[] = [];

  /** Asks each source once, and all of them together. */
  async add({ wants }: Miss): Promise<void> {
    const bySource = new Map<Source, Set<unknown>>();
    for (const { source, key } of wants) bySource.set(source, (bySource.get(source) ?? new Set()).add(key));
    this.#supplies.push(...(await Promise.all(Array.from(bySource, ([source, keys]) => source.fetch([...keys])))));
  }

  /** Call it before each try, with no await between. */
  supply(): void {
    for (const supply of this.#supplies) supply();
  }
}

/** Gives what was thrown if it is a miss, and throws it again if not. */
export function asMiss(thrown: unknown): Miss {
  if (thrown instanceof Miss) return thrown;
  throw thrown;
}

/** Runs a query until it misses nothing. It gives a promise only after a miss. */
export function fetching<T>(query: () => T): T | Promise<T> {
  try {
    return query();
  } catch (thrown) {
    return retry(query, asMiss(thrown));
  }
}

async function retry<T>(query: () => T, first: Miss): Promise<T> {
  const fetched = new Fetched();
  for (let miss = first; ; ) {
    await fetched.add(miss);
    fetched.supply();
    try {
      return query();
    } catch (thrown) {
      miss = asMiss(thrown);
    }
  }
}
