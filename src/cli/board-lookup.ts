import { type Board, type Client, RankledgerError, type Settings } from "../client/index.ts";
import { type BoardShape, shapeOfBoard } from "../files/columns.ts";

export function boardOf(season: string): string {
  return season.split(".")[0];
}

/**
 * Finds a board through the list of boards, which more roles may read than the board itself. One result is enough,
 * since a name sorts before every name that it is a prefix of.
 */
export async function findBoard(client: Client, name: string): Promise<Board | undefined> {
  const { boards } = await client.call("listBoards", { query: { prefix: name, limit: 1 } }).catch((error) => {
    throw error.code === "invalid_request" ? new Error(error.detail.replace("prefix:", "a board's name")) : error;
  });
  return boards.find(({ board }) => board === name);
}

export function missingBoard(name: string): Error {
  return new Error(`there is no board ${name}; create it with: rankledger boards create ${name}`);
}

/** The shape of a board, or of the template that a first write would make it from. */
export async function lookUpBoard(
  client: Client,
  name: string,
): Promise<{ shape: BoardShape; exists: boolean } | undefined> {
  const board = await findBoard(client, name);
  const settings = board ?? (await findTemplate(client, name));
  return settings && { shape: shapeOfBoard(settings), exists: board !== undefined };
}

export async function findShape(client: Client, season: string): Promise<BoardShape> {
  const found = await lookUpBoard(client, boardOf(season));
  if (!found) throw missingBoard(boardOf(season));
  return found.shape;
}

async function findTemplate(client: Client, board: string): Promise<Settings | undefined> {
  try {
    const { templates } = await client.call("listTemplates");
    const matching = templates.filter(({ prefix }) => board.startsWith(prefix));
    return matching.sort((a, b) => b.prefix.length - a.prefix.length)[0];
  } catch (error) {
    if (error instanceof RankledgerError && error.code === "forbidden") return undefined;
    throw error;
  }
}
