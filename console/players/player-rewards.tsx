import type { JSX } from "preact";
import type { Output } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { filledPage } from "../moderation/filled-page.ts";
import { columnsFor, type OptionalColumn } from "../seasons/first-rows.tsx";
import { api } from "../state/session.ts";
import { uniqueId } from "../state/unique-id.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Field } from "../ui/fields.tsx";
import { Paged } from "../ui/pager.tsx";
import { Time } from "../ui/time.tsx";

type Reward = Output<"listPlayerRewards">["rewards"][number];

export function PlayerRewards({ player }: { readonly player: string }): JSX.Element {
  const pages = usePages(
    (query, signal) =>
      filledPage(api().pages("listPlayerRewards", { params: { player }, query }, { signal }), (page) => page.rewards),
    [player],
  );
  const columns: OptionalColumn<Reward>[] = [
    { title: "Season", cell: (row) => <strong>{row.season_id}</strong> },
    { title: "Rank", kind: "number", cell: (row) => numberText(row.rank) },
    { title: "Bracket", cell: (row) => <bdi>{row.bracket ?? "–"}</bdi> },
    { title: "Team bracket", needs: "team_bracket", cell: (row) => <bdi>{row.team_bracket ?? "–"}</bdi> },
    { title: "Amount", kind: "number", cell: (row) => numberText(row.amount) },
    {
      title: "Claimed",
      cell: (row) =>
        row.claimed_at ? (
          <Time at={row.claimed_at} />
        ) : (
          <button type="button" onClick={() => claim(player, row)}>
            Claim for them
          </button>
        ),
    },
  ];
  return (
    <Card title="Rewards">
      <Paged pages={pages}>
        {({ rewards }) => (
          <DataTable
            rows={rewards}
            columns={columnsFor(rewards, columns)}
            keyOf={(_, i) => i}
            empty="No approved season owes this player anything."
          />
        )}
      </Paged>
    </Card>
  );
}

function claim(player: string, { season_id: season }: Reward): void {
  const ownId = uniqueId();
  confirmThen({
    title: `Claim the reward of ${player} in ${season}?`,
    consequence:
      "This is for a reward that you pay by hand. It can be claimed only once, so your game will not pay it too.",
    fields: <Field label="Your reference" name="claim_id" hint="Optional, like the number of a transfer." />,
    verb: "Claim",
    async run(values) {
      const body = { claim_id: values.text("claim_id") ?? ownId };
      const { amount, bracket, team_bracket } = await api().call("claimReward", { params: { season, player }, body });
      return `Claimed. Pay ${player}: ${[amount > 0 && numberText(amount), bracket, team_bracket].filter(Boolean).join(", ") || 0}.`;
    },
  });
}
