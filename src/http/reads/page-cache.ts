import type { Listing } from "./listing.ts";
import { ReadAnswer } from "./read-answer.ts";

const KEPT_MILLISECONDS = 1000;
const KEPT_BYTES = 4_000_000;

/**
 * Everyone reads the same few pages, and a busy season has only some ten versions a second. This keeps the answer for
 * a page for a moment, and forgets everything as soon as a profile or a setting changes.
 */
export class PageCache {
  /** By audience, then by request target. */
  readonly #pages = new Map<string, Map<string, ReadAnswer>>();
  #displayRevision = -1;
  #startedAt = 0;
  #bytes = 0;

  get(displayRevision: number, target: string, { reading, audience }: Listing, writeFields: () => void): ReadAnswer {
    this.#forgetIfOld(displayRevision);
    const kept = this.#pages.get(audience)?.get(target);
    const page = kept?.under(reading) ?? new ReadAnswer(reading, writeFields);
    if (page === kept) return page;
    if (!kept) this.#bytes += audience.length + target.length;
    this.#bytes += page.bytes.length - (kept?.bytes.length ?? 0);
    if (kept || this.#bytes <= KEPT_BYTES)
      this.#pages.set(audience, (this.#pages.get(audience) ?? new Map()).set(target, page));
    return page;
  }

  #forgetIfOld(displayRevision: number): void {
    const now = performance.now();
    if (displayRevision === this.#displayRevision && now - this.#startedAt <= KEPT_MILLISECONDS) return;
    this.#pages.clear();
    this.#displayRevision = displayRevision;
    this.#startedAt = now;
    this.#bytes = 0;
  }
}
