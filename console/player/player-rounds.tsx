import type { JSX } from "preact";
import type { Entry, SeriesRound } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { api } from "../state/session.ts";
import { useAnswer } from "../state/use-answer.ts";
import { DataTable, type TableColumn } from "../ui/data-table.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { ScoreText } from "../ui/score.tsx";

const COLUMNS: readonly TableColumn<SeriesRound>[] = [
  { title: "Round", cell: ({ source }) => <strong>{source}</strong> },
  { title: "Rank", kind: "number", cell: ({ rank }) => numberText(rank) },
  { title: "Points", kind: "number", cell: ({ points }) => <ScoreText score={points} /> },
];

/** Every round that gave a player of a series points. */
export function PlayerRounds({ target, entry }: { readonly target: string; readonly entry: Entry }): JSX.Element {
  const request = { params: { season: target }, body: { player_ids: [entry.player_id as string] } };
  const answer = useAnswer((signal) => api().call("seriesPoints", request, { signal }), [target, `${entry.score}`]);
  return (
    <Loaded answer={answer}>
      {({ players: [player] }) => (
        <>
          <DataTable
            rows={player?.rounds ?? []}
            columns={COLUMNS}
            keyOf={(_, i) => i}
            empty="No round has given them points."
          />
          {player?.more && <p class="note">Earlier rounds may be missing, since only the newest records are read.</p>}
        </>
      )}
    </Loaded>
  );
}
