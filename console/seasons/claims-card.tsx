import type { JSX } from "preact";
import { LIMITS, type Output } from "../../src/client/index.ts";
import { Downloads } from "../files/downloads.tsx";
import { numberText } from "../format/numbers.ts";
import { filledPage } from "../moderation/filled-page.ts";
import { PlayerLink } from "../moderation/player-link.tsx";
import { api } from "../state/session.ts";
import { type PageQuery, usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Change } from "../ui/change.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Paged } from "../ui/pager.tsx";
import { Time } from "../ui/time.tsx";
import { columnsFor, type OptionalColumn } from "./first-rows.tsx";

const REFRESH_MS = 10_000;

type Claim = Output<"listClaims">["claims"][number];

interface ClaimsProps {
  readonly season: string;
  /** Lists only the claims that this revision, the newest that is approved, would pay differently. */
  readonly against?: number;
}

export function ClaimsCard({ season, against }: ClaimsProps): JSX.Element {
  const differing = against !== undefined;
  const claimPages = (page: PageQuery, signal?: AbortSignal): AsyncIterable<Output<"listClaims">> =>
    api().pages("listClaims", { params: { season }, query: { ...page, differing } }, { signal });
  const pages = usePages(
    (page, signal) => filledPage(claimPages(page, signal), ({ claims }) => claims),
    [season, `${against}`],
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
  async function* jsonLines(): AsyncGenerator<Uint8Array> {
    for await (const { claims } of claimPages({ limit: LIMITS.pageSize })) {
      yield new TextEncoder().encode(claims.map((claim) => `${JSON.stringify(claim)}\n`).join(""));
    }
  }
  const what = differing ? "differing claims" : "claims";
  const downloads = (
    <Downloads
      what={what}
      name={`${season}-${what.replace(" ", "-")}`}
      jsonLines={jsonLines}
      layout={(writers) => writers.CLAIMS_LAYOUT}
    />
  );
  return (
    <Card title={differing ? "Claims that now differ" : "Claims"} tools={downloads}>
      {differing && (
        <p class="note">
          What was claimed, and what revision {against} would pay. A claim never changes, so take back or top up these
          yourself.
        </p>
      )}
      <Paged pages={pages}>
        {({ claims }) => (
          <DataTable
            rows={claims}
            columns={columnsFor(claims, columns)}
            keyOf={(_, i) => i}
            empty={differing ? "No claim differs." : "Nothing has been claimed."}
          />
        )}
      </Paged>
    </Card>
  );
}
