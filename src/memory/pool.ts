import { roundSize } from "./sizes.ts";
import { type Address, addressOf, MAX_SLABS, newSlab, SLAB_WORDS, Slabs, WORD_BYTES } from "./slabs.ts";

/**
 * Slabs are cut into spans of 1 MiB, and a span into blocks of one size class. A span that empties can serve any
 * class again: ranges all grow at about the same pace, and would otherwise strand memory in each class they pass.
 */
const SPAN_SHIFT = 17;
const MAX_BLOCK_WORDS = 1 << SPAN_SHIFT;
const SPANS_PER_SLAB = SLAB_WORDS / MAX_BLOCK_WORDS;
const EXACT_WORDS = 32;
const POISON = 0x7ff7dead;

interface Span {
  readonly start: Address;
  blockWords: number;
  /** Words handed out so far, from the start. */
  carved: number;
  /** The most words that it handed out under its earlier classes. Their pages stay with the process. */
  touched: number;
  live: number;
  /** Freed blocks, linked through their first int. */
  freed: Address;
  /** Its index among the spans of its class that have room, or -1. */
  listed: number;
}

/** Exact up to 32 words, then in steps of a sixteenth. */
const classWords = (words: number): number => roundSize(words, 4);

/** Numbers the sizes that `classWords` gives. */
function classOf(blockWords: number): number {
  if (blockWords <= EXACT_WORDS) return blockWords;
  const shift = 27 - Math.clz32(blockWords - 1);
  return shift * 16 + (blockWords >> shift);
}

/** The allocator. Only the writing thread has one. */
export class Pool {
  readonly slabs: Slabs = new Slabs();
  readonly #spans: Span[] = [];
  #empty: Span[] = [];
  readonly #withRoom: Span[][] = Array.from({ length: classOf(MAX_BLOCK_WORDS) + 1 }, () => []);
  readonly #poisons: boolean;
  #usedWords = 0;
  /** Called with each new slab, before any block of it is handed out. */
  onSlab: ((buffer: SharedArrayBuffer) => void) | undefined;

  /** With `poisons`, freed memory is overwritten, so that a test notices whoever still reads it. */
  constructor(poisons = false) {
    this.#poisons = poisons;
  }

  get usedBytes(): number {
    return this.#usedWords * WORD_BYTES;
  }

  /** What has been freed. The process still holds it, and blocks are made from it before any new page is touched. */
  get idleBytes(): number {
    let touchedWords = 0;
    for (const { touched, carved } of this.#spans) touchedWords += Math.max(touched, carved);
    return (touchedWords - this.#usedWords) * WORD_BYTES;
  }

  /** What can still be had in whole spans, before addresses run out. */
  get spareBytes(): number {
    return ((MAX_SLABS - this.slabs.buffers.length) * SLAB_WORDS + this.#empty.length * MAX_BLOCK_WORDS) * WORD_BYTES;
  }

  /** The block's contents are undefined. */
  allocate(words: number): Address {
    if (words > MAX_BLOCK_WORDS) throw new RangeError(`a block of ${words} words is larger than a span`);
    const blockWords = classWords(words);
    const spans = this.#withRoom[classOf(blockWords)];
    const span = spans.length > 0 ? spans[spans.length - 1] : this.#openSpan(blockWords, spans);
    let address = span.freed;
    if (address !== 0) span.freed = this.slabs.int(address, 0);
    else {
      address = span.start + span.carved;
      span.carved += blockWords;
    }
    span.live++;
    if (span.freed === 0 && span.carved + blockWords > MAX_BLOCK_WORDS) unlist(spans, span);
    this.#usedWords += blockWords;
    return address;
  }

  free(address: Address): void {
    const span = this.#spans[address >>> SPAN_SHIFT];
    if (this.#poisons) this.slabs.fill(address, span.blockWords, POISON);
    this.slabs.setInt(address, 0, span.freed);
    span.freed = address;
    span.live--;
    this.#usedWords -= span.blockWords;
    if (span.listed >= 0 && span.live > 0) return;
    const spans = this.#withRoom[classOf(span.blockWords)];
    if (span.listed < 0) span.listed = spans.push(span) - 1;
    if (span.live === 0) {
      unlist(spans, span);
      this.#empty.push(span);
    }
  }

  bytesAt(address: Address): number {
    return this.#spans[address >>> SPAN_SHIFT].blockWords * WORD_BYTES;
  }

  /**
   * Puts a fresh buffer in the place of each slab that has emptied, so that its pages can go back to the system. Those
   * slabs are out of use until the result is called, which must wait until every reader has taken up the new buffers.
   */
  releaseEmptySlabs(): () => void {
    const released = new Set<Span>();
    for (let slab = 1; slab < this.slabs.buffers.length; slab++) {
      const spans = this.#spans.slice(slab * SPANS_PER_SLAB, (slab + 1) * SPANS_PER_SLAB);
      if (spans.some((span) => span.live > 0) || spans.every((span) => span.carved === 0)) continue;
      this.#installSlab(slab);
      for (const span of spans) released.add(Object.assign(span, { carved: 0, touched: 0 }));
    }
    const withheld = this.#empty.filter((span) => released.has(span));
    this.#empty = this.#empty.filter((span) => !released.has(span));
    return () => {
      this.#empty = withheld.concat(this.#empty);
    };
  }

  #openSpan(blockWords: number, spans: Span[]): Span {
    if (this.#empty.length === 0) this.#addSlab();
    const span = this.#empty.pop() as Span;
    span.blockWords = blockWords;
    span.touched = Math.max(span.touched, span.carved);
    span.carved = 0;
    span.freed = 0;
    span.listed = spans.push(span) - 1;
    return span;
  }

  #installSlab(slab: number): void {
    this.slabs.add(newSlab(slab));
    this.onSlab?.(this.slabs.buffers[slab]);
  }

  #addSlab(): void {
    const slab = this.slabs.buffers.length;
    if (slab === MAX_SLABS) throw new RangeError("the index has used all 32 GiB that it can address");
    this.#installSlab(slab);
    const added: Span[] = [];
    for (let word = 0; word < SLAB_WORDS; word += MAX_BLOCK_WORDS) {
      added.push({ start: addressOf(slab, word), blockWords: 0, carved: 0, touched: 0, live: 0, freed: 0, listed: -1 });
    }
    this.#spans.push(...added);
    this.#empty.push(...added.filter((span) => span.start !== 0).reverse());
  }
}

function unlist(spans: Span[], span: Span): void {
  const last = spans.pop() as Span;
  if (last !== span) {
    spans[span.listed] = last;
    last.listed = span.listed;
  }
  span.listed = -1;
}
