import { type Entry, type EntryList, RankledgerError } from "../../../src/client/index.ts";
import { api } from "../../state/session.ts";
import { POLL_MS, useAnswer } from "../../state/use-answer.ts";

/** A paused list with its places and scores as they were, and each player named only as they may be now. */
export function useCurrentNames(paused: EntryList | undefined): EntryList | undefined {
  const renamed = useAnswer(async (signal) => paused && withCurrentNames(paused, signal), [paused], paused && POLL_MS);
  return renamed.data ?? paused;
}

async function withCurrentNames(list: EntryList, signal: AbortSignal): Promise<EntryList> {
  const visible = new Map((await lookUp(list, signal)).map((entry) => [entry?.player_id, entry]));
  const entries = list.entries.map((entry) => {
    const now = visible.get(entry.player_id);
    return { ...entry, player_id: now?.player_id ?? null, profile: now?.profile };
  });
  return { ...list, entries };
}

/** Looks up the entries' players as they are now. One who has gone private, or been erased, comes back as unranked. */
async function lookUp({ season_id, entries }: EntryList, signal: AbortSignal): Promise<(Entry | null)[]> {
  const player_ids = entries.flatMap(({ player_id }) => player_id ?? []);
  if (player_ids.length === 0) return [];
  try {
    return (await api().call("ranks", { params: { season: season_id }, body: { player_ids } }, { signal })).entries;
  } catch (error) {
    // The server answered, but confirmed nobody: it may be too far behind to know who is private.
    if (error instanceof RankledgerError && error.problem && error.status !== 429) return [];
    throw error;
  }
}
