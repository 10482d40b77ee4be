const KEPT_MILLISECONDS = 1000;
const KEPT_CHARACTERS = 4_000_000;

/**
 * Everyone reads the same few pages, and a busy season has only some ten versions a second. This keeps the text of
 * a page for a moment, and forgets everything as soon as a profile or a setting changes.
 */
export class PageCache {
  readonly #pages = new Map<string, string>();
  #displayRevision = -1;
  #startedAt = 0;
  #characters = 0;

  /** The key must name the version and the reader's privacy view. */
  get(displayRevision: number, key: string, make: () => string): string {
    const now = performance.now();
    if (displayRevision !== this.#displayRevision || now - this.#startedAt > KEPT_MILLISECONDS) {
      this.#pages.clear();
      this.#displayRevision = displayRevision;
      this.#startedAt = now;
      this.#characters = 0;
    }
    const kept = this.#pages.get(key);
    if (kept !== undefined) return kept;
    const page = make();
    this.#characters += key.length + page.length;
    if (this.#characters <= KEPT_CHARACTERS) this.#pages.set(key, page);
    return page;
  }
}
