import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Output } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { PlayerLink } from "../moderation/player-link.tsx";
import { api } from "../state/session.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Change } from "../ui/change.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Check } from "../ui/fields.tsx";
import { Paged } from "../ui/pager.tsx";
import { Time } from "../ui/time.tsx";
import { columnsFor, type OptionalColumn } from "./first-rows.tsx";

const REFRESH_MS = 10_000;

type Claim = Output<"listClaims">["claims"][number];

/** The rewards that have been claimed, or only those that the newest approved revision would pay differently. */
export function ClaimsCard({ season }: { readonly season: string }): JSX.Element {
  const [differing, setDiffering] = useState(false);
  const pages = usePages(
    (page, signal) => api().call("listClaims", { params: { season }, query: { ...page, differing } }, { signal }),
    [season, `${differing}`],
    REFRESH_MS,
  );
  const paid: OptionalColumn<Claim>[] = [
    { title: "Bracket", cell: (row) => <bdi>{row.bracket ?? "–"}</bdi> },
    { title: "Team bracket", needs: "team_bracket", cell: (row) => <bdi>{row.team_bracket ?? "–"}</bdi> },
    { title: "Amount", kind: "number", cell: (row) => numberText(row.amount) },
  ];
  const changed: OptionalColumn<Claim>[] = [
    { title: "Bracket", cell: (row) => <Change from={row.bracket} to={row.new_bracket} /> },
    {
      title: "Team bracket",
      needs: "new_team_bracket",
      cell: (row) => <Change from={row.team_bracket} to={row.new_team_bracket} />,
    },
    { title: "Amount", kind: "number", cell: (row) => <Change from={row.amount} to={row.new_amount} /> },
  ];
  const columns: OptionalColumn<Claim>[] = [
    { title: "Claimed", cell: (row) => <Time at={row.claimed_at} /> },
    { title: "Player", cell: (row) => <PlayerLink season={season} id={row.player_id} /> },
    { title: "Claim id", cell: (row) => <bdi class="detail">{row.claim_id ?? "–"}</bdi> },
    { title: "Revision", kind: "number", cell: (row) => row.revision },
    ...(differing ? changed : paid),
  ];
  const filter = (
    <Check label="Only those that now differ" name="differing" onChange={() => setDiffering(!differing)} />
  );
  return (
    <Card title="Claims" tools={filter}>
      <Paged pages={pages}>
        {({ claims }) => (
          <DataTable
            rows={claims}
            columns={columnsFor(claims, columns)}
            keyOf={(_, i) => i}
            empty={differing ? "No claim here differs." : "Nothing has been claimed."}
          />
        )}
      </Paged>
    </Card>
  );
}
