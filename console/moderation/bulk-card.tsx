import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { BulkPreview, Job, Sent } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { timeText } from "../format/times.ts";
import { api } from "../state/session.ts";
import { uniqueId } from "../state/unique-id.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { Choice, Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { JobProgress } from "../ui/job-progress.tsx";
import { BulkMoves } from "./bulk-moves.tsx";
import { ReasonField } from "./corrections.tsx";
import { useDryRun } from "./use-dry-run.ts";

type Bulk = Sent<"bulk">["body"];
type Action = Bulk["action"];

const ACTIONS: Record<Action, string> = {
  void: "Void matching events",
  revert: "Revert a rule's adjustments",
  admit_late: "Admit all late events",
};

const FILTERS = {
  match_id: "Match id",
  ruleset: "Ruleset",
  writer: "Writer",
  from: "Completed from",
  to: "Completed before",
  rule_version: "Rule version",
};

/** The form for a bulk action, which can be applied only from its own dry run. */
export function BulkCard({ season }: { readonly season: string }): JSX.Element {
  const [action, setAction] = useState<Action>("void");
  const { result, start, forget } = useDryRun<{ bulk: Bulk; preview: BulkPreview }>();
  const [jobId, setJobId] = useState<string>();

  function dryRun(values: Values): Promise<void> {
    setJobId(undefined);
    return start(async () => {
      const bulk = bulkOf(action, values);
      const preview = await api().call("bulk", { params: { season }, body: { ...bulk, dry_run: true } });
      return { bulk, preview: preview as BulkPreview };
    });
  }

  function apply(bulk: Bulk, { season_id, leaderboard_version, records, players }: BulkPreview): void {
    confirmThen({
      title: `${ACTIONS[bulk.action]}?`,
      consequence: `The dry run found ${countText(records, "record")} of ${countText(players, "player")} in ${season_id}.${filterText(bulk)}`,
      fields: <ReasonField />,
      verb: "Apply",
      destructive: true,
      async run(values) {
        const body = { ...bulk, version: leaderboard_version, reason: values.required("reason") };
        const job = (await api().call("bulk", { params: { season: season_id }, body })) as Job;
        forget();
        setJobId(job.job_id);
        return "The job has started.";
      },
    });
  }

  return (
    <Card title="Bulk actions">
      <Form onSubmit={dryRun} onInput={forget}>
        <div class="fields">
          <Choice
            label="Action"
            name="action"
            options={ACTIONS}
            initial={action}
            onChoose={(to) => setAction(to as Action)}
          />
          {action === "void" && <VoidFilters />}
          {action === "revert" && <Field label={FILTERS.rule_version} name="rule" path="rule_version" required />}
        </div>
        <div class="row">
          <button type="submit">Dry run</button>
          {result && result.preview.records > 0 && (
            <button type="button" class="danger" onClick={() => apply(result.bulk, result.preview)}>
              Apply to {countText(result.preview.records, "record")}
            </button>
          )}
        </div>
      </Form>
      {result && <BulkMoves key={result.bulk.bulk_id} preview={result.preview} />}
      {jobId && <JobProgress key={jobId} id={jobId} />}
    </Card>
  );
}

function VoidFilters(): JSX.Element {
  return (
    <>
      <Field label={FILTERS.match_id} name="match_id" />
      <Field label={FILTERS.ruleset} name="ruleset" />
      <Field label={FILTERS.writer} name="writer" />
      <Field label={FILTERS.from} name="from" type="datetime-local" hint="In this device's time zone" />
      <Field label={FILTERS.to} name="to" type="datetime-local" />
    </>
  );
}

function filterText(bulk: Bulk): string {
  return Object.entries(FILTERS)
    .map(([name, label]) => {
      const value = (bulk as Record<string, unknown>)[name] as string | undefined;
      return value ? ` ${label}: ${["from", "to"].includes(name) ? timeText(value) : `“${value}”`}.` : "";
    })
    .join("");
}

function bulkOf(action: Action, values: Values): Bulk {
  const common = { bulk_id: uniqueId(), reason: "dry run" };
  if (action === "admit_late") return { ...common, action };
  if (action === "revert") return { ...common, action, rule_version: values.required("rule") };
  const [from, to] = [values.text("from"), values.text("to")].map((local) => local && new Date(local).toISOString());
  const [match_id, ruleset, writer] = ["match_id", "ruleset", "writer"].map((name) => values.text(name));
  return { ...common, action, match_id, ruleset, writer, from, to };
}
