import { Refusal } from "../../rules/refusal.ts";

/** Counts each caller's requests in the current second. It forgets everyone once a second, so it stays small. */
export class RateLimit {
  readonly #perSecond: number;
  readonly #counts = new Map<string, { requests: number }>();
  #second = 0;

  constructor(perSecond: number) {
    this.#perSecond = perSecond;
  }

  count(caller: string): void {
    const second = Math.floor(Date.now() / 1000);
    if (second !== this.#second) {
      this.#second = second;
      this.#counts.clear();
    }
    const count = this.#counts.get(caller);
    if (!count) this.#counts.set(caller, { requests: 1 });
    else if (++count.requests > this.#perSecond) {
      throw new Refusal("rate_limited", `over the limit of ${this.#perSecond} requests a second`);
    }
  }
}
