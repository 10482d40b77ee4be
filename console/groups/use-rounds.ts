import { useContext, useRef } from "preact/hooks";
import type { Client, EntryList, Output } from "../../src/client/index.ts";
import { scoreText } from "../format/numbers.ts";
import { ScoreDisplay } from "../state/score-display.ts";
import { useAnswer } from "../state/use-answer.ts";

/** A correction can move points between rounds and leave every total as it was. */
const REFRESH_MS = 30_000;

/** What each source of a series gave the players on screen. */
export interface Rounds {
  /** Oldest first. */
  readonly sources: readonly { readonly id: string; readonly title: string }[];
  /** Empty where it is not known, as for a hidden player. */
  pointsText(playerId: string | null, source: string): string;
}

/** Reads the rounds again whenever the list's players or totals change, and keeps the last answer meanwhile. */
export function useRounds(client: Client, list: EntryList | undefined): Rounds | undefined {
  const displays = useContext(ScoreDisplay);
  const entries = list?.entries ?? [];
  const body = { player_ids: entries.flatMap(({ player_id }) => player_id ?? []) };
  const { data } = useAnswer(
    async (signal) => list && client.call("seriesPoints", { params: { season: list.season_id }, body }, { signal }),
    [list?.season_id, JSON.stringify(entries.map(({ player_id, score }) => [player_id, score]))],
    list && REFRESH_MS,
  );
  const last = useRef<Output<"seriesPoints">>(undefined);
  last.current = data ?? last.current;
  if (!list || last.current?.season_id !== list.season_id) return undefined;

  const players = last.current.players.filter((player) => player !== null);
  const rounds = players
    .flatMap((player) => player.rounds)
    .sort((a, b) => a.completed_at.localeCompare(b.completed_at));
  const ids = [...new Set(rounds.map(({ source }) => source))];
  return {
    sources: ids.map((id) => ({ id, title: titleOf(id, ids) })),
    pointsText(playerId, source) {
      const player = players.find(({ player_id }) => player_id === playerId);
      const round = player?.rounds.find((round) => round.source === source);
      return round ? scoreText(round.points, displays) : player?.more === false ? "–" : "";
    },
  };
}

/** What tells a season from the others: `monaco` among `gp-monaco.1` and `gp-spa.1`. */
function titleOf(id: string, all: readonly string[]): string {
  const [start] = /^[^-_.]+[-_.]/.exec(id) ?? [""];
  const own = all.length > 1 && all.every((other) => other.startsWith(start)) ? id.slice(start.length) : id;
  return all.every((other) => other.endsWith(".1")) ? own.replace(/\.1$/, "") : own;
}
