const PAGE_SHIFT = 10;
const PAGE_SIZE = 1 << PAGE_SHIFT;

/** A few ints for each player number, 0 until they are set. They lie in pages, so growing copies nothing. */
export class PlayerInts {
  readonly #width: number;
  readonly #pages: Int32Array[] = [];

  constructor(width = 1) {
    this.#width = width;
  }

  get(player: number, field = 0): number {
    const page = player >>> PAGE_SHIFT;
    return page < this.#pages.length ? this.#pages[page][this.#slotOf(player, field)] : 0;
  }

  set(player: number, value: number, field = 0): void {
    const page = player >>> PAGE_SHIFT;
    while (page >= this.#pages.length) this.#pages.push(new Int32Array(PAGE_SIZE * this.#width));
    this.#pages[page][this.#slotOf(player, field)] = value;
  }

  #slotOf(player: number, field: number): number {
    return (player & (PAGE_SIZE - 1)) * this.#width + field;
  }
}
