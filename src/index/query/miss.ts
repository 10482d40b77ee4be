/**
 * Views are synchronous, also over data that is elsewhere. One that lacks something throws a `Miss`, which says what to
 * fetch, and the query is then run again from its start. So a query must have no effect before its last call to a view.
 */

/** Where missing things come from. */
export interface Source<Key = unknown> {
  /**
   * Gets all these in one round. The result hands them to the views: it is called before each new try, so nothing is
   * missed twice, whatever a cache has dropped meanwhile.
   */
  fetch(keys: Key[]): Promise<() => void>;
}

export interface Want {
  readonly source: Source;
  readonly key: unknown;
}

/** Not an `Error`, whose stack trace would cost more than the fetch. */
export class Miss {
  readonly wants: readonly Want[];

  constructor(wants: readonly Want[]) {
    this.wants = wants;
  }
}

/** Like `map`, but goes on after a miss and throws one for all items, so that a batch takes no more rounds than one item. */
export function mapAll<Item, Result>(items: readonly Item[], read: (item: Item, index: number) => Result): Result[] {
  const results: Result[] = [];
  let wants: Want[] | undefined;
  for (let i = 0; i < items.length; i++) {
    try {
      results.push(read(items[i], i));
    } catch (thrown) {
      if (!(thrown instanceof Miss)) throw thrown;
      wants ??= [];
      for (const want of thrown.wants) wants.push(want);
    }
  }
  if (wants) throw new Miss(wants);
  return results;
}
