import type { Engine } from "../../engine/index.ts";

/** The names of all boards in order, so that a page of them costs the same among ten or a million. */
export class BoardNames {
  readonly #names: string[];

  constructor({ boards: { entries }, context }: Engine) {
    this.#names = Array.from(entries.entries(), ([name]) => name).sort();
    context.catalog.listen(entries.kind, (documents) => {
      for (const { key, body } of documents) {
        const at = this.#countBefore(key);
        const listed = this.#names[at] === key;
        if (body === null && listed) this.#names.splice(at, 1);
        else if (body !== null && !listed) this.#names.splice(at, 0, key);
      }
    });
  }

  /** The first names after `after` that start with `prefix`, pass `wanted`, and match a name or a `start*`. */
  page(patterns: readonly string[], { prefix, after, limit }: NamePage, wanted: (name: string) => boolean): string[] {
    const found = new Set<string>();
    for (const pattern of patterns) {
      const start = pattern.replace(/\*$/, "");
      const matches = (name: string): boolean =>
        name.startsWith(prefix) && (start === pattern ? name === start : name.startsWith(start));
      let left = limit;
      for (let at = Math.max(...[start, prefix, `${after}\0`].map((name) => this.#countBefore(name))); left > 0; at++) {
        const name = this.#names[at];
        if (name === undefined || !matches(name)) break;
        if (!wanted(name)) continue;
        found.add(name);
        left--;
      }
    }
    return [...found].sort().slice(0, limit);
  }

  #countBefore(name: string): number {
    let low = 0;
    for (let high = this.#names.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.#names[middle] < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

interface NamePage {
  readonly prefix: string;
  readonly after: string;
  readonly limit: number;
}
