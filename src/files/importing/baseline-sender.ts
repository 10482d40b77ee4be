import { sendInParts } from "../../client/body-size.ts";
import type { Client } from "../../client/index.ts";
import { baselineOf } from "../formats/records.ts";
import type { ResultRow } from "../results.ts";
import { outcomesOf, sampleOf, unless } from "./season-calls.ts";
import { BATCHES_IN_FLIGHT, type Sender } from "./sender.ts";

const PLAYERS_ASKED = 32;

export function baselineSender(client: Client, season: string, name: string, effectiveAt: () => number): Sender {
  /**
   * The name that the adjustment ids derive from. An id counts once on the whole board, so the name includes the
   * season. It does not in a season that holds ids from version 0.1.0, nor on a board that a template has yet to make.
   */
  async function nameInSeason(results: readonly ResultRow[]): Promise<string> {
    const asked = sampleOf(results, PLAYERS_ASKED).map(async (result) => {
      const query = { player_id: result.playerId, kind: "set", limit: 1000 } as const;
      const listing = client.call("listAdjustments", { params: { season }, query });
      const page = await unless(["board_not_found", "season_not_found", "invalid_request"], listing);
      const plainId = baselineOf(result, 0, name).adjustment_id;
      return page ? [{ ...page, hasPlainId: page.adjustments.some((set) => set.adjustment_id === plainId) }] : [];
    });
    const pages = (await Promise.all(asked)).flat();
    return pages.length === 0 || pages.some((page) => page.hasPlainId) ? name : `${name}\n${pages[0].season_id}`;
  }

  let chosenName: Promise<string> | undefined;
  return {
    async send(results) {
      const time = effectiveAt();
      chosenName ??= nameInSeason(results);
      const baselineName = await chosenName;
      return sendInParts(
        results.map((result) => baselineOf(result, time, baselineName)),
        (adjustments) => client.call("adjust", { params: { season }, body: { adjustments } }).then(outcomesOf),
      );
    },
    inFlight: () => BATCHES_IN_FLIGHT,
  };
}
