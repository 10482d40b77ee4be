import type { JSX } from "preact";
import type { Output } from "../../src/client/index.ts";
import { countText, numberText } from "../format/numbers.ts";
import { ReasonField } from "../moderation/corrections.tsx";
import { useDryRun } from "../moderation/use-dry-run.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { uniqueId } from "../state/unique-id.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { SeasonScore } from "./season-score.tsx";

type Merge = Output<"mergePlayer">;

/** Merges this id into another, which can be done only from its own dry run. */
export function MergeCard({ player }: { readonly player: string }): JSX.Element {
  const { result, start, forget } = useDryRun<Merge>();
  const dryRun = (values: Values): Promise<void> =>
    start(() => api().mergePlayer(player, { into: values.required("into"), reason: "dry run", dry_run: true }));
  return (
    <Card title="Merge">
      <Form onSubmit={dryRun} onInput={forget}>
        <div class="fields">
          <Field label="Into the id" name="into" required hint="That id stays, and takes this one's results." />
        </div>
        <div class="row">
          <button type="submit">Dry run</button>
          {result && (
            <button type="button" class="danger" onClick={() => merge(player, result.into)}>
              Merge
            </button>
          )}
        </div>
      </Form>
      {result && <MergePreview merge={result} />}
    </Card>
  );
}

function MergePreview({ merge: { into, seasons } }: { readonly merge: Merge }): JSX.Element {
  const place = (season: string, at: Merge["seasons"][number]["after"]): JSX.Element | string =>
    at ? (
      <span>
        Rank {numberText(at.rank)} with <SeasonScore season={season} score={at.score} />
      </span>
    ) : (
      "Unranked"
    );
  return (
    <>
      <p class="note" role="status">
        Dry run: {countText(seasons.length, "season")} would move to “<bdi>{into}</bdi>”. Nothing has been recorded.
      </p>
      <DataTable
        rows={seasons}
        keyOf={(row) => row.season_id}
        empty="No standing would change."
        columns={[
          { title: "Season", cell: (row) => <strong>{row.season_id}</strong> },
          { title: "This id", cell: (row) => place(row.season_id, row.before.player) },
          { title: "That id", cell: (row) => place(row.season_id, row.before.into) },
          { title: "Merged", cell: (row) => place(row.season_id, row.after) },
        ]}
      />
    </>
  );
}

function merge(player: string, into: string): void {
  const merge_id = uniqueId();
  confirmThen({
    title: `Merge “${player}” into “${into}”?`,
    consequence: "The two become one player on every board. This cannot be undone.",
    fields: <ReasonField />,
    typed: player,
    verb: "Merge",
    destructive: true,
    async run(values) {
      const merged = await api().mergePlayer(player, { into, merge_id, reason: values.required("reason") });
      go({ view: "players", player: merged.into });
      return `${player} is merged into ${merged.into}.`;
    },
  });
}
