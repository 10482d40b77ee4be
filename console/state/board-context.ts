import type { Board, Client } from "../../src/client/index.ts";
import type { ConsoleRoute } from "./route.ts";
import type { Presentation } from "./score-display.ts";
import { holds, type Role } from "./session.ts";

/** What every view of one board is given. */
export interface BoardContext {
  readonly route: ConsoleRoute;
  /** Absent when there is no key, or the key does not cover the board. */
  readonly board: Board | undefined;
  /** Absent while it loads, or if the board may not be read. */
  readonly presentation: Presentation | undefined;
}

export function may({ board }: Pick<BoardContext, "board">, role: Role): boolean {
  return board !== undefined && holds(role);
}

/** The board, if this key covers it. It is read from the list, since only an admin may ask for a board by name. */
export async function coveredBoard(client: Client, name: string, signal?: AbortSignal): Promise<Board | undefined> {
  const { boards } = await client.call("listBoards", { query: { prefix: name, limit: 1 } }, { signal });
  return boards.find(({ board }) => board === name);
}
