import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { saveFile } from "../files/save-file.ts";
import { api } from "../state/session.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { Form } from "../ui/form.tsx";
import { JobProgress } from "../ui/job-progress.tsx";

/** Exports or erases everything that is stored about a player. */
export function DataCard({ player }: { readonly player: string }): JSX.Element {
  const [jobId, setJobId] = useState<string>();
  function erase(): void {
    confirmThen({
      title: `Erase “${player}”?`,
      consequence:
        "Their id, profile and metadata leave every board and snapshot, and unclaimed rewards are forfeited. This cannot be undone.",
      typed: player,
      verb: "Erase",
      destructive: true,
      async run() {
        setJobId((await api().call("erasePlayers", { body: { player_ids: [player] } })).job_id);
        return "The erasure has started.";
      },
    });
  }
  const tools = (
    <>
      <Form inline onSubmit={() => saveFile(`${player}.jsonl`, api().bytes("exportPlayer", { params: { player } }))}>
        <button type="submit">Export</button>
      </Form>
      <button type="button" class="danger" onClick={erase}>
        Erase
      </button>
    </>
  );
  return (
    <Card title="Personal data" tools={tools}>
      <p class="note">The export has everything that is stored about this player, as JSON Lines.</p>
      {jobId && <JobProgress key={jobId} id={jobId} />}
    </Card>
  );
}
