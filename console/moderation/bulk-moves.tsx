import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type BulkPreview, LIMITS } from "../../src/client/index.ts";
import { countText, numberText } from "../format/numbers.ts";
import { Change, ScoreChange } from "../ui/change.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Pager } from "../ui/pager.tsx";
import { PlayerLink } from "./player-link.tsx";

const PAGE_SIZE = 100;

export function BulkMoves({ preview }: { readonly preview: BulkPreview }): JSX.Element {
  const { season_id, records, players, moves } = preview;
  const [start, setStart] = useState(0);
  const end = Math.min(start + PAGE_SIZE, moves.length);
  const mayBeMore = moves.length === LIMITS.dryRunMoves && players > moves.length;
  return (
    <>
      <p class="note" role="status">
        Dry run in {season_id}: {countText(records, "record")} of {countText(players, "player")}.{" "}
        {mayBeMore
          ? `Only the highest ${numberText(moves.length)} who would move are listed.`
          : `${countText(moves.length, "standing")} would change.`}{" "}
        Nothing has been recorded.
      </p>
      <DataTable
        rows={moves.slice(start, end)}
        keyOf={(move) => move.player_id}
        empty="Nobody would move."
        columns={[
          { title: "Player", cell: (move) => <PlayerLink season={season_id} id={move.player_id} /> },
          { title: "Rank", cell: (move) => <Change from={move.old_rank} to={move.new_rank} /> },
          { title: "Score", cell: (move) => <ScoreChange from={move.old_score} to={move.new_score} /> },
        ]}
      />
      {moves.length > PAGE_SIZE && (
        <Pager
          previous={start > 0 ? () => setStart(start - PAGE_SIZE) : undefined}
          next={end < moves.length ? () => setStart(end) : undefined}
        >
          <span class="note">
            {start + 1}–{end} of {numberText(moves.length)}
          </span>
        </Pager>
      )}
    </>
  );
}
