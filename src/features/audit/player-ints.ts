const PAGE_SHIFT = 10;
const PAGE_SIZE = 1 << PAGE_SHIFT;

/** An int for each player number, 0 until it is set. It lies in pages, so growing copies nothing. */
export class PlayerInts {
  readonly #pages: Int32Array[] = [];

  get(player: number): number {
    const page = player >>> PAGE_SHIFT;
    return page < this.#pages.length ? this.#pages[page][player & (PAGE_SIZE - 1)] : 0;
  }

  set(player: number, value: number): void {
    const page = player >>> PAGE_SHIFT;
    while (page >= this.#pages.length) this.#pages.push(new Int32Array(PAGE_SIZE));
    this.#pages[page][player & (PAGE_SIZE - 1)] = value;
  }
}
