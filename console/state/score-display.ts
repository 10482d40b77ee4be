import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client, Output, Score } from "../../src/client/index.ts";
import { type Display, type Displays, scoreText } from "../format/numbers.ts";
import { boardOf } from "../format/season-id.ts";
import { type LoadState, useAnswer } from "./use-answer.ts";

const REFRESH_MS = 10_000;

/** How the board on screen shows each column of its scores. */
export const ScoreDisplay = createContext<Displays>([]);

/** What any reader may know of a board's settings. */
export type Presentation = Output<"showBoard">;

/** `target` is a board's name, or the id of a season, which is shown as its own settings say. */
export function readPresentation(client: Client, target: string, signal?: AbortSignal): Promise<Presentation> {
  const board = boardOf(target);
  const query = { season: target === board ? undefined : target };
  return client.call("showBoard", { params: { board }, query }, { signal });
}

export function usePresentation(client: Client, target: string): LoadState<Presentation> {
  return useAnswer((signal) => readPresentation(client, target, signal), [client, target], REFRESH_MS);
}

/** Takes a presentation, or a board's settings. */
export function displaysOf(board: (Display & { readonly columns?: Displays }) | undefined): Displays {
  return board ? (board.columns ?? [{ display: board.display, decimals: board.decimals }]) : [];
}

/** Writes scores as the board on screen shows them. */
export function useScoreText(): (score: Score | null) => string {
  const displays = useContext(ScoreDisplay);
  return (score) => scoreText(score, displays);
}

export function useDisplays(client: Client, target: string): Displays {
  return displaysOf(usePresentation(client, target).data);
}
