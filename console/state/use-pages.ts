import { useState } from "preact/hooks";
import { type LoadState, useAnswer } from "./use-answer.ts";

const PAGE_SIZE = 20;

export interface PageQuery {
  readonly limit: number;
  readonly cursor?: string;
}

export interface Pages<T> extends LoadState<T> {
  /** Each is absent at its end of the list. */
  readonly previous?: () => void;
  readonly next?: () => void;
}

/** One page at a time of a list whose cursors only run forwards. */
export function usePages<T extends { next_cursor: string | null }>(
  ask: (query: PageQuery, signal: AbortSignal) => Promise<T>,
  inputs: readonly (string | undefined)[],
  everyMs?: number,
): Pages<T> {
  const list = JSON.stringify(inputs);
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  const cursors = trail.list === list ? trail.cursors : [];
  const cursor = cursors.at(-1);
  const answer = useAnswer((signal) => ask({ limit: PAGE_SIZE, cursor }, signal), [list, cursor], everyMs);
  const following = answer.data?.next_cursor;
  return {
    ...answer,
    previous: cursor ? () => setTrail({ list, cursors: cursors.slice(0, -1) }) : undefined,
    next: following ? () => setTrail({ list, cursors: [...cursors, following] }) : undefined,
  };
}
