import { useState } from "preact/hooks";
import type { Client, League, Reading } from "../../src/client/index.ts";
import { useLive } from "../standings/use-live-top.ts";
import type { ConsoleRoute } from "../state/route.ts";
import type { LoadState } from "../state/use-answer.ts";

/** It has no division while nobody who may be named is seated. */
export type Cohort = Reading & Pick<League, "entries"> & Partial<Pick<League, "division" | "cohort">>;

/**
 * A live cohort: the player's, or else that of the segment's leader. A cohort is read through one of its players. The
 * first who is found is kept, so a new leader changes no view, until they have no seat, as in a new season.
 */
export function useCohort(client: Client, { target, segment, player }: Omit<ConsoleRoute, "view">): LoadState<Cohort> {
  const ranking = `${target} ${segment}`;
  const [leader, setLeader] = useState<{ readonly ranking: string; readonly id: string }>();
  const through = player ?? (leader?.ranking === ranking ? leader.id : undefined);

  async function findLeader(signal: AbortSignal): Promise<Cohort> {
    const top = await client.call("top", { params: { season: target }, query: { segment } }, { signal });
    const id = top.entries.find(({ player_id }) => player_id !== null)?.player_id;
    if (!id) return { ...top, entries: [] };
    const cohort = await client.call("league", { params: { season: target, player: id } }, { signal });
    if (cohort.cohort !== null) setLeader({ ranking, id });
    return cohort;
  }

  function checked(cohort: League): League {
    if (cohort.cohort === null) setLeader(undefined);
    return cohort;
  }

  return useLive<Cohort>(
    {
      async *watch(signal) {
        if (through === undefined) return;
        for await (const cohort of client.watchLeague(target, through, { signal })) yield checked(cohort);
      },
      read: (signal) =>
        through === undefined
          ? findLeader(signal)
          : client.call("league", { params: { season: target, player: through } }, { signal }).then(checked),
    },
    [client, ranking, through],
  );
}

export function emptyCohortText({ division }: Cohort): string {
  return division
    ? `The player's first result of the season will seat them in a cohort of ${division}.`
    : "Nobody is seated here yet.";
}
