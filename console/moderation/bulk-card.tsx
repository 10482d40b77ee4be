import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { BulkPreview, Job, Sent } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { api } from "../state/session.ts";
import { uniqueId } from "../state/unique-id.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { Choice, Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { JobProgress } from "../ui/job-progress.tsx";
import { BulkMoves } from "./bulk-moves.tsx";
import { ReasonField } from "./corrections.tsx";

type Bulk = Sent<"bulk">["body"];
type Action = Bulk["action"];
type BulkStage = { kind: "previewed"; bulk: Bulk; preview: BulkPreview } | { kind: "started"; jobId: string };

const ACTIONS: Record<Action, string> = {
  void: "Void matching events",
  revert: "Revert a rule's adjustments",
  admit_late: "Admit all late events",
};

/** The form for a bulk action, which can be applied only from its own dry run. */
export function BulkCard({ season }: { readonly season: string }): JSX.Element {
  const [action, setAction] = useState<Action>("void");
  const [step, setStep] = useState<BulkStage>();

  async function dryRun(values: Values): Promise<void> {
    const bulk = bulkOf(action, values);
    const preview = await api().call("bulk", { params: { season }, body: { ...bulk, dry_run: true } });
    setStep({ kind: "previewed", bulk, preview: preview as BulkPreview });
  }

  function apply(bulk: Bulk, { season_id, leaderboard_version, records, players }: BulkPreview): void {
    confirmThen({
      title: `${ACTIONS[bulk.action]}?`,
      consequence: `The dry run found ${countText(records, "record")} of ${countText(players, "player")} in ${season_id}.`,
      fields: <ReasonField />,
      verb: "Apply",
      destructive: true,
      async run(values) {
        const body = { ...bulk, version: leaderboard_version, reason: values.required("reason") };
        const job = (await api().call("bulk", { params: { season: season_id }, body })) as Job;
        setStep({ kind: "started", jobId: job.job_id });
        return "The job has started.";
      },
    });
  }

  return (
    <Card title="Bulk actions">
      <Form onSubmit={dryRun} onInput={() => setStep(undefined)}>
        <div class="fields">
          <Choice
            label="Action"
            name="action"
            options={ACTIONS}
            initial={action}
            onChoose={(to) => setAction(to as Action)}
          />
          {action === "void" && <VoidFilters />}
          {action === "revert" && <Field label="Rule version" name="rule" required />}
        </div>
        <div class="row">
          <button type="submit">Dry run</button>
          {step?.kind === "previewed" && step.preview.records > 0 && (
            <button type="button" class="danger" onClick={() => apply(step.bulk, step.preview)}>
              Apply to {countText(step.preview.records, "record")}
            </button>
          )}
        </div>
      </Form>
      {step?.kind === "previewed" && <BulkMoves key={step.bulk.bulk_id} preview={step.preview} />}
      {step?.kind === "started" && <JobProgress key={step.jobId} id={step.jobId} />}
    </Card>
  );
}

function VoidFilters(): JSX.Element {
  return (
    <>
      <Field label="Match id" name="match" />
      <Field label="Ruleset" name="ruleset" />
      <Field label="Writer" name="writer" />
      <Field label="Completed from (local time)" name="from" type="datetime-local" />
      <Field label="Completed before" name="to" type="datetime-local" />
    </>
  );
}

function bulkOf(action: Action, values: Values): Bulk {
  const common = { bulk_id: uniqueId(), reason: "dry run" };
  if (action === "admit_late") return { ...common, action };
  if (action === "revert") return { ...common, action, rule_version: values.required("rule") };
  const [from, to] = [values.text("from"), values.text("to")].map((local) => local && new Date(local).toISOString());
  const [match_id, ruleset, writer] = ["match", "ruleset", "writer"].map((name) => values.text(name));
  return { ...common, action, match_id, ruleset, writer, from, to };
}
