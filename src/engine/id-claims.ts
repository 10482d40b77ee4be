import type { Adjustment, Outcome } from "../rules/commands.ts";
import { idTaken } from "./work.ts";

/** A partition cannot see what another is deciding, so an id on its way to one player is refused for any other. */
export class IdClaims {
  readonly #players = new Map<string, string>();

  async guard(
    stream: number,
    adjustments: readonly Adjustment[],
    write: (adjustments: readonly Adjustment[]) => Promise<Outcome[]>,
  ): Promise<Outcome[]> {
    const claimed: string[] = [];
    const refusals = adjustments.map((adjustment) => {
      const { adjustmentId, playerId } = adjustment;
      const key = `${stream} ${adjustmentId}`;
      if (playerId === undefined) return undefined;
      if (!this.#players.has(key)) {
        this.#players.set(key, playerId);
        claimed.push(key);
      }
      return this.#players.get(key) === playerId ? undefined : idTaken(adjustment);
    });
    try {
      const outcomes = await write(adjustments.filter((_, i) => !refusals[i]));
      let next = 0;
      return refusals.map((refusal) => refusal ?? outcomes[next++]);
    } finally {
      for (const key of claimed) this.#players.delete(key);
    }
  }
}
