import type { JSX } from "preact";
import type { Board, Settings } from "../../src/client/index.ts";
import { api } from "../state/session.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { presentSettings } from "./settings-changes.ts";
import { draftOf, fieldText } from "./settings-draft.ts";
import { FIELDS } from "./settings-form.ts";

/** The changes that take effect when the next season starts. */
export function WaitingCard({ board, next }: { readonly board: Board; readonly next: Settings }): JSX.Element {
  const drafts = [presentSettings(board), next].map(draftOf);
  const rows = FIELDS.map((field) => {
    const [now, later] = drafts.map((draft) => fieldText(field, draft) || "Not set");
    return { label: field.label, now, later };
  }).filter(({ now, later }) => now !== later);
  return (
    <Card
      title="Waiting for the next season"
      tools={
        <button type="button" onClick={() => cancel(board)}>
          Cancel changes
        </button>
      }
    >
      <DataTable
        rows={rows}
        keyOf={({ label }) => label}
        empty="What waits is the same as what is in force."
        columns={[
          { title: "Setting", cell: (row) => row.label },
          { title: "In force", cell: (row) => <bdi>{row.now}</bdi> },
          { title: "Next season", cell: (row) => <strong>{row.later}</strong> },
        ]}
      />
    </Card>
  );
}

function cancel({ board, etag }: Board): void {
  confirmThen({
    title: "Cancel the waiting changes?",
    consequence: "The next season will run under the present settings.",
    verb: "Cancel changes",
    async run() {
      await api().call("cancelNextSettings", { params: { board }, ifMatch: etag });
      return "Nothing is waiting now.";
    },
  });
}
