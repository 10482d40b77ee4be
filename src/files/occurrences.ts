/** A slot is three words: the first 64 bits of a digest, and a count that is zero while the slot is free. */
const SLOT_WORDS = 3;
const COUNT = 2;

/** Counts how often each digest has come up, in 16 to 32 bytes a digest, and past the size at which a Map gives up. */
export class Occurrences {
  #slots = new Uint32Array(1024 * SLOT_WORDS);
  #size = 0;

  /** Takes a digest in hex, and gives 1 the first time that it is seen. */
  count(digest: string): number {
    if (this.#size * SLOT_WORDS > this.#slots.length * 0.75) this.#grow();
    const at = this.#slotOf(Number.parseInt(digest.slice(0, 8), 16), Number.parseInt(digest.slice(8, 16), 16));
    if (this.#slots[at + COUNT] === 0) this.#size++;
    return ++this.#slots[at + COUNT];
  }

  #slotOf(high: number, low: number): number {
    const slots = this.#slots;
    let at = (low % (slots.length / SLOT_WORDS)) * SLOT_WORDS;
    while (slots[at + COUNT] !== 0 && (slots[at] !== high || slots[at + 1] !== low)) {
      at = (at + SLOT_WORDS) % slots.length;
    }
    slots[at] = high;
    slots[at + 1] = low;
    return at;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Uint32Array(old.length * 2);
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      if (old[at + COUNT] !== 0) this.#slots[this.#slotOf(old[at], old[at + 1]) + COUNT] = old[at + COUNT];
    }
  }
}
