import type { JSX } from "preact";
import type { Score } from "../../src/client/index.ts";
import type { FirstPlace } from "../../src/files/importing/review.ts";
import { countText, numberText, scoreText } from "../format/numbers.ts";
import { columnsFor, type OptionalColumn } from "../seasons/first-rows.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Time } from "../ui/time.tsx";
import { Notes } from "./notes.tsx";
import type { Preview } from "./read-file.ts";

/** The top of the ranking that the file alone would make. */
export function FirstPlaces({ preview: { read, shape, notes } }: { readonly preview: Preview }): JSX.Element | null {
  if (!read) return null;
  const { counts, places, surveyed } = read;
  const columns: OptionalColumn<FirstPlace>[] = [
    { title: "Rank", cell: (row) => row.rank },
    { title: "Player", cell: (row) => <bdi>{row.player_id}</bdi> },
    { title: "Name", needs: "name", cell: (row) => <bdi>{row.name}</bdi> },
    { title: "Score", kind: "number", cell: (row) => scoreText(row.score as Score, shape?.columns) },
    { title: "Reached", needs: "reached_at", cell: (row) => row.reached_at && <Time at={row.reached_at} /> },
    { title: "File's place", kind: "number", needs: "listed_place", cell: (row) => row.listed_place },
  ];
  return (
    <>
      <p role="status">
        {countText(counts.results, "result")} in {countText(counts.rows, "row")}.
        {counts.no_result > 0 && ` Without a result: ${numberText(counts.no_result)}.`}
        {counts.rejected > 0 && ` ${countText(counts.rejected, "row")} cannot be read, and will be left out.`}
        {surveyed < counts.results && ` These places are those of the first ${numberText(surveyed)}.`}
      </p>
      <DataTable
        rows={places}
        columns={columnsFor(places, columns)}
        keyOf={(_, i) => i}
        empty="The file has no result."
      />
      <Notes notes={notes} />
    </>
  );
}
