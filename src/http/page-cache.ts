import type { Reading } from "../engine/gateway.ts";
import { ReadAnswer } from "./read-answer.ts";

const KEPT_MILLISECONDS = 1000;
const KEPT_BYTES = 4_000_000;

/**
 * Everyone reads the same few pages, and a busy season has only some ten versions a second. This keeps the answer for
 * a page for a moment, and forgets everything as soon as a profile or a setting changes.
 */
export class PageCache {
  readonly #pages = new Map<string, ReadAnswer>();
  #displayRevision = -1;
  #startedAt = 0;
  #bytes = 0;

  /** The key must name the version and the reader's privacy view. */
  get(displayRevision: number, key: string, reading: Reading, writeFields: () => void): ReadAnswer {
    const now = performance.now();
    if (displayRevision !== this.#displayRevision || now - this.#startedAt > KEPT_MILLISECONDS) {
      this.#pages.clear();
      this.#displayRevision = displayRevision;
      this.#startedAt = now;
      this.#bytes = 0;
    }
    const kept = this.#pages.get(key);
    const page = kept ? kept.under(reading) : new ReadAnswer(reading, writeFields);
    if (!kept) this.#bytes += key.length + page.bytes.length;
    if (kept ? page !== kept : this.#bytes <= KEPT_BYTES) this.#pages.set(key, page);
    return page;
  }
}
