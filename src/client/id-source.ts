/**
 * Unique ids that rise. The server orders a player's events by time and then by id, so with random ids the earlier of
 * two scores sent in one millisecond could win on a `latest` board.
 */
export class IdSource {
  #prefix: string | undefined;
  #count = 0;

  next(): string {
    // Made on first use: some edge runtimes give no randomness while a module loads.
    this.#prefix ??= Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => digits(part, 7)).join("");
    return `${this.#prefix}-${digits(this.#count++, 9)}`;
  }
}

function digits(value: number, width: number): string {
  return value.toString(36).padStart(width, "0");
}
