/** A `bulk_id` is spent on the whole board, and for longer than its job is listed. A retry covers what its first try did. */
import { hash } from "node:crypto";
import type { Board, Engine } from "../../../engine/index.ts";
import type { Ends } from "../record-pages.ts";

export const BULK_ID = "bulk id";

interface Use {
  readonly seasonId: string;
  readonly ends: Ends;
}

export async function firstUse({ context }: Engine, board: Board, bulkId: string): Promise<Use | undefined> {
  const stored = await context.store.documents.get(BULK_ID, keyOf(board, bulkId));
  return stored?.body ? (JSON.parse(stored.body) as Use) : undefined;
}

/** Records the use of a bulk id, and gives its first use: this one, unless another request came first. */
export async function spend(engine: Engine, board: Board, bulkId: string, use: Use): Promise<Use> {
  const change = { kind: BULK_ID, key: keyOf(board, bulkId), body: JSON.stringify(use), expect: 0 };
  if (await engine.context.store.documents.write([change])) return use;
  return (await firstUse(engine, board, bulkId)) ?? use;
}

function keyOf(board: Board, bulkId: string): string {
  return `${board.id}/${hash("sha256", bulkId, "base64url")}`;
}
