import { quoted } from "../formats/table.ts";
import { columnKey } from "../guess/vocabulary.ts";

/** A file may have millions of segment values, and only this many are kept to compare. */
const MOST_COMPARED_VALUES = 100_000;

/** Notices names that look like one and count as two. They are still imported as written, since both may be meant. */
export class Spellings {
  readonly #note: (text: string) => void;
  readonly #seen = new Set<string>();
  readonly #firstByKey = new Map<string, string>();
  #hasNotedAccents = false;

  constructor(note: (text: string) => void) {
    this.#note = note;
  }

  checkPlayer(id: string): void {
    if (this.#hasNotedAccents || !/[\u0300-\u036f]/.test(id) || id === id.normalize()) return;
    this.#hasNotedAccents = true;
    this.#note(`${quoted(id)} has its accent as a separate character, so it is not the same id as the usual spelling`);
  }

  checkSegment(name: string, value: string): void {
    const exact = `${name}:${value}`;
    if (this.#seen.has(exact) || this.#seen.size > MOST_COMPARED_VALUES) return;
    this.#seen.add(exact);
    const key = `${name}:${columnKey(value)}`;
    const first = this.#firstByKey.get(key);
    if (first === undefined) this.#firstByKey.set(key, value);
    else this.#note(`${name} is written both ${quoted(first)} and ${quoted(value)}, which are ranked apart`);
  }
}

/** Points out the first two ids that differ only in case. */
export function noteCaseTwins(results: readonly { readonly playerId: string }[], note: (text: string) => void): void {
  const spellings = new Map<string, string>();
  for (const { playerId } of results) {
    const first = spellings.get(playerId.toLowerCase());
    if (first === undefined) spellings.set(playerId.toLowerCase(), playerId);
    else if (first !== playerId) {
      note(`the ids ${quoted(first)} and ${quoted(playerId)} differ only in case, and are two players`);
      return;
    }
  }
}
