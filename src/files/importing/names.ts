/** Takes the names in a file of results to the players' profiles. */
import { type Client, LIMITS } from "../../client/index.ts";
import { counted } from "../counted.ts";
import type { ResultRow } from "../results.ts";
import { sampleOf, unless } from "./season-calls.ts";
import type { Sender } from "./sender.ts";

const PROFILES_ASKED = 32;
const utf8 = new TextEncoder();

/** Wraps a sender so that it also saves each accepted row's name. The rest of a profile stays as it is. */
export function withNames(client: Client, sender: Sender): Sender {
  let mayWrite = true;
  let unfit = 0;
  const fits = (name: string): boolean => name.isWellFormed() && utf8.encode(name).length <= LIMITS.displayNameBytes;
  return {
    inFlight: sender.inFlight,
    async send(results) {
      const outcomes = await sender.send(results);
      const names = new Map<string, string>();
      for (const [i, { playerId, displayName }] of results.entries()) {
        if (displayName === undefined || outcomes[i].status === "rejected") continue;
        if (fits(displayName)) names.set(playerId, displayName);
        else unfit++;
      }
      if (names.size === 0 || !mayWrite) return outcomes;
      const profiles = Array.from(names, ([player_id, display_name]) => ({ player_id, display_name }));
      const written = await unless(
        ["forbidden"],
        client.putProfiles(profiles).then(() => true),
      );
      if (!written) mayWrite = false;
      return outcomes;
    },
    async finish(tell) {
      await sender.finish?.(tell);
      if (!mayWrite) tell("the scores are imported, but not the names: profiles need a write key for all boards");
      else if (unfit > 0) tell(`left out ${counted(unfit, "name")} over ${LIMITS.displayNameBytes} bytes`);
    },
  };
}

/** Whether these ids belong to other people. Profiles are shared by all boards, and every race has a bib 1. */
export async function belongToOthers(client: Client, results: readonly ResultRow[]): Promise<boolean> {
  const asked = sampleOf(results, PROFILES_ASKED).map(async ({ playerId: player, displayName }) => {
    const reading = client.call("getProfile", { params: { player } });
    const name = (await unless(["not_found", "forbidden", "invalid_request"], reading))?.display_name;
    return name === undefined || displayName === undefined ? [] : [name !== displayName];
  });
  const differ = (await Promise.all(asked)).flat();
  return differ.filter(Boolean).length > differ.length / 2;
}
