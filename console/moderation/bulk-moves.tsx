import type { JSX } from "preact";
import type { BulkPreview } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { Change } from "../ui/change.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { PlayerLink } from "./player-link.tsx";

const MOST_SHOWN = 50;

export function BulkMoves({ preview }: { readonly preview: BulkPreview }): JSX.Element {
  const { season_id, records, players, moves } = preview;
  return (
    <>
      <p class="note" role="status">
        Dry run: {countText(records, "record")} of {countText(players, "player")}. Nothing has been recorded.
        {moves.length > MOST_SHOWN && ` Here are ${MOST_SHOWN} of those who would move.`}
      </p>
      <DataTable
        rows={moves.slice(0, MOST_SHOWN)}
        keyOf={(move) => move.player_id}
        empty="Nobody would move."
        columns={[
          { title: "Player", cell: (move) => <PlayerLink season={season_id} id={move.player_id} /> },
          { title: "Rank", cell: (move) => <Change from={move.old_rank} to={move.new_rank} /> },
          {
            title: "Score",
            cell: (move) => <Change from={move.old_score} to={move.new_score} />,
          },
        ]}
      />
    </>
  );
}
