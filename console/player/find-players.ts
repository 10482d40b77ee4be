import { type Entry, LIMITS, RankledgerError } from "../../src/client/index.ts";
import type { ConsoleRoute } from "../state/route.ts";
import { api } from "../state/session.ts";

const MOST_MATCHES = 20;

export interface FoundPlayers {
  readonly entries: readonly Entry[];
  /** `more`: other names start so too. `within`: no name starts so, and these of the top page have it further in. */
  readonly doubt?: "more" | "within";
}

/** The player with this id, and those whose names start so: in the route's segment if any do, or else anywhere. */
export async function findPlayers({ target, segment }: ConsoleRoute, text: string): Promise<FoundPlayers> {
  const name = text.trim();
  const search = (segment?: string) =>
    unlessInvalid(
      api().call("searchSeason", { params: { season: target }, query: { name, segment, limit: MOST_MATCHES } }),
    );
  const [ids, near] = await Promise.all([unlessInvalid(api().ranks(target, [text, name])), search(segment)]);
  const named = segment && !near?.entries.length ? await search() : near;
  const byId = ids?.entries.find((entry) => entry !== null);
  const entries = [
    ...(byId ? [byId] : []),
    ...(named?.entries ?? []).filter((entry) => entry.player_id !== byId?.player_id),
  ];
  if (named?.more) return { entries, doubt: "more" };
  if (entries.length > 0) return { entries };

  const top = await api().top(target, { limit: LIMITS.pageSize });
  const within = top.entries.filter(({ profile }) => profile?.display_name?.toLowerCase().includes(name.toLowerCase()));
  return { entries: within.slice(0, MOST_MATCHES), doubt: within.length > 0 ? "within" : undefined };
}

/** How many are listed before a player. Undefined if they are not ranked there. */
export function positionOf(season: string, player: string, segment?: string): Promise<number | undefined> {
  const answer = api().call("rank", { params: { season, player }, query: { segment, position: true } });
  return unlessInvalid(answer).then((rank) => rank?.position);
}

/** Text that cannot be an id or a name, and a segment that the board lacks, match nobody. */
export async function unlessInvalid<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof RankledgerError && ["invalid_request", "not_ranked"].includes(error.code)) return undefined;
    throw error;
  }
}
