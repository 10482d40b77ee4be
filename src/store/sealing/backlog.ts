import type { Append } from "../store.ts";

/** The streams that this process knows to have rows that are not sealed, and about how many bytes of them. */
export class Backlog {
  bytes = 0;
  readonly #streams = new Map<number, number>();

  streams(): number[] {
    return [...this.#streams.keys()];
  }

  of(stream: number): number {
    return this.#streams.get(stream) ?? 0;
  }

  /** Call it after the transaction, so that whoever sees the note also sees the rows. */
  note(appends: readonly Append[]): void {
    for (const { stream, rows } of appends) {
      let bytes = 0;
      for (const { hash, digest, facts, personal } of rows)
        bytes += hash.length + digest.length + facts.length + personal.length;
      this.add(stream, bytes);
    }
  }

  add(stream: number, bytes: number): void {
    const before = this.of(stream);
    const after = Math.max(0, before + bytes);
    this.bytes += after - before;
    if (after > 0) this.#streams.set(stream, after);
    else this.#streams.delete(stream);
  }
}
