import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Entry, EntryList } from "../../../src/client/index.ts";
import { MOVE_SHOWN_MS, movesAfter, type RankMoves } from "./movement.ts";

export function useMoves({ season_id, entries }: EntryList): RankMoves {
  const last = useRef({ season_id, entries: [] as readonly Entry[], moves: new Map() as RankMoves });
  const [expiry, expire] = useState({});
  const moves = useMemo(() => {
    const before = last.current.season_id === season_id ? last.current.entries : [];
    last.current = { season_id, entries, moves: movesAfter(before, entries, last.current.moves, Date.now()) };
    return last.current.moves;
  }, [entries, expiry]);

  // A timer clears old moves, since a board that goes quiet sends no update that would.
  useEffect(() => {
    if (moves.size === 0) return;
    const timer = setTimeout(() => expire({}), MOVE_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [moves]);
  return moves;
}
