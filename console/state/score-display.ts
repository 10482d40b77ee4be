import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client, Output, Score } from "../../src/client/index.ts";
import { type Display, type Displays, scoreText } from "../format/numbers.ts";
import { type LoadState, useAnswer } from "./use-answer.ts";

const REFRESH_MS = 30_000;

/** How the board on screen shows each column of its scores. */
export const ScoreDisplay = createContext<Displays>([]);

/** What any reader may know of a board's settings. */
export type Presentation = Output<"showBoard">;

export function usePresentation(client: Client, board: string): LoadState<Presentation> {
  return useAnswer(
    (signal) => client.call("showBoard", { params: { board } }, { signal }),
    [client, board],
    REFRESH_MS,
  );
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

export function useDisplays(client: Client, board: string): Displays {
  return displaysOf(usePresentation(client, board).data);
}
