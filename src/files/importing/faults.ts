import type { Fault } from "../results.ts";

/** Up to this many rows with one kind of fault get a message each. */
const SHOWN_PER_KIND = 20;
/** Up to this many more have only their line numbers listed. */
const LISTED_PER_KIND = 200;
/** The values in a message: quoted text, numbers and times. */
const VALUES = /"(?:[^"\\]|\\.)*(?:"|…)|[-+']?\d[\d.:TZE+-]*/g;

/** Gathers bad rows by the kind of their fault, so that one mistake in a whole column is one message. */
export class Faults {
  count = 0;
  readonly #kinds = new Map<string, { count: number; first: Fault[] }>();

  add(fault: Fault): void {
    const key = fault.message.replace(VALUES, "");
    const kind = this.#kinds.get(key) ?? { count: 0, first: [] };
    this.#kinds.set(key, kind);
    this.count++;
    if (kind.count++ < SHOWN_PER_KIND + LISTED_PER_KIND) kind.first.push(fault);
  }

  /** The messages, in the file's order. `rowCount` is how many rows had a result, good or bad. */
  messages(unit: string, rowCount: number): string[] {
    const faults = [...this.#kinds.values()].flatMap(({ count, first }): Fault[] => {
      const [{ place, message }] = first;
      if (count > 1 && count === rowCount) return [{ place, message: `${message} (and so on, in all ${count} rows)` }];
      if (count <= SHOWN_PER_KIND) return first;
      const others = first.slice(1).map((fault) => fault.place);
      const places = count > first.length ? `${others.slice(0, SHOWN_PER_KIND).join(", ")}, …` : others.join(", ");
      return [{ place, message: `${message} (and so on, in ${count - 1} more: ${places})` }];
    });
    return faults.sort((a, b) => a.place - b.place).map(({ place, message }) => `${unit} ${place}: ${message}`);
  }
}
