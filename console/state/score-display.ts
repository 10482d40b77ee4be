import { createContext } from "preact";
import type { Client } from "../../src/client/index.ts";
import type { Displays } from "../format/numbers.ts";
import { useAnswer } from "./use-answer.ts";

const REFRESH_MS = 30_000;

/** How the board on screen shows each column of its scores. */
export const ScoreDisplay = createContext<Displays>([]);

export function useDisplays(client: Client, board: string): Displays {
  const { data } = useAnswer(
    (signal) => client.call("showBoard", { params: { board } }, { signal }),
    [client, board],
    REFRESH_MS,
  );
  return (data?.columns ?? [data]).map((column) => column?.display);
}
