import type { JSX } from "preact";
import type { Board, Settings } from "../../src/client/index.ts";
import { api } from "../state/session.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { differing, presentSettings } from "./settings-changes.ts";

/** The changes that take effect when the next season starts. */
export function WaitingCard({ board, next }: { readonly board: Board; readonly next: Settings }): JSX.Element {
  const present = presentSettings(board);
  const text = (value: unknown): string => JSON.stringify(value) ?? "none";
  return (
    <Card
      title="Waiting for the next season"
      tools={
        <button type="button" onClick={() => cancel(board)}>
          Cancel changes
        </button>
      }
    >
      <pre>
        {(differing(present, next) as (keyof Settings)[])
          .map((name) => `${name}: ${text(present[name])} → ${text(next[name])}`)
          .join("\n")}
      </pre>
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
