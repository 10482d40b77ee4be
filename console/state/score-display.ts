import { createContext } from "preact";
import type { Client, Output } from "../../src/client/index.ts";
import type { Displays } from "../format/numbers.ts";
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

export function displaysOf(presentation: Presentation | undefined): Displays {
  return (presentation?.columns ?? [presentation]).map((column) => column?.display);
}

export function useDisplays(client: Client, board: string): Displays {
  return displaysOf(usePresentation(client, board).data);
}
