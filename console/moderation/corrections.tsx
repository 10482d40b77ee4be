/** The confirmation dialog for each kind of correction. */
import type { JSX } from "preact";
import type { AdjustmentRecord, EventRecord, NewAdjustment } from "../../src/client/index.ts";
import { scoreText } from "../format/numbers.ts";
import { api, session } from "../state/session.ts";
import { uniqueId } from "../state/unique-id.ts";
import { type Confirmation, confirmThen } from "../ui/confirmation.tsx";
import { Choice, Field } from "../ui/fields.tsx";
import type { Values } from "../ui/form.tsx";

type Unexplained<A = NewAdjustment> = A extends NewAdjustment ? Omit<A, "reason"> : never;
type BanScope = AdjustmentRecord["scope"];

export function ReasonField(): JSX.Element {
  return <Field label="Reason" name="reason" required hint="The ledger keeps it, with your key's name." />;
}

function correct(season: string, question: Omit<Confirmation, "run">, build: (values: Values) => Unexplained): void {
  // One id for the dialog, so that pressing again after a lost answer records nothing twice.
  const adjustment_id = uniqueId();
  confirmThen({
    ...question,
    fields: (
      <>
        {question.fields}
        <ReasonField />
      </>
    ),
    async run(values) {
      const reason = values.required("reason");
      const { score, approved_seasons: left = [] } = await api().adjust(season, {
        ...build(values),
        adjustment_id,
        reason,
      });
      const standing = score === null ? "The player is unranked." : `The player's score is ${scoreText(score)}.`;
      return `Recorded. ${standing}${left.length > 0 ? ` Approved seasons are unchanged: ${left.join(", ")}.` : ""}`;
    },
  });
}

function ScopeField({ label }: { readonly label: string }): JSX.Element {
  const everywhere = session.value.holder?.boards ? undefined : { all: "Every board" };
  const scopes = { board: "This board", season: "This season only", ...everywhere };
  return <Choice label={label} name="scope" options={scopes} />;
}

export function ban(season: string, player_id: string): void {
  const question = {
    title: `Ban ${player_id}?`,
    consequence: "They leave every ranking and count. Their results are still recorded, in case the ban is lifted.",
    fields: <ScopeField label="From" />,
    verb: "Ban",
    destructive: true,
  };
  correct(season, question, (values) => ({ kind: "ban", player_id, scope: values.text("scope") as BanScope }));
}

export function unban(season: string, player_id: string): void {
  const question = {
    title: `Unban ${player_id}?`,
    consequence: "They return to every season in this scope that is not yet approved.",
    fields: <ScopeField label="On" />,
    verb: "Unban",
  };
  correct(season, question, (values) => ({ kind: "unban", player_id, scope: values.text("scope") as BanScope }));
}

export function setScore(season: string, player_id: string): void {
  const question = {
    title: `Set the score of ${player_id}?`,
    consequence: "It replaces their results so far. Later ones apply on top.",
    fields: <Field label="Score" name="score" required hint="Like 1250.5. Part several columns with spaces." />,
    verb: "Set score",
    destructive: true,
  };
  correct(season, question, (values) => {
    const columns = values.required("score").trim().split(/\s+/);
    return { kind: "set", player_id, score: columns.length === 1 ? columns[0] : columns };
  });
}

export function judge(season: string, kind: "void" | "admit", player_id: string, event: EventRecord): void {
  const verb = kind === "void" ? "Void" : "Admit";
  const question = {
    title: `${verb} ${scoreText(event.score)} by ${player_id}?`,
    consequence: `Their standing becomes what it is ${kind === "void" ? "without" : "with"} the event ${event.event_id}.`,
    verb,
    destructive: kind === "void",
  };
  correct(season, question, () => ({ kind, player_id, event_id: event.event_id }));
}

export function revert(season: string, { kind, player_id, adjustment_id }: AdjustmentRecord): void {
  const question = {
    title: `Revert this ${kind}?`,
    consequence: `${player_id ?? "The player"} will stand as if it had never been made.`,
    verb: "Revert",
    destructive: true,
  };
  correct(season, question, () => ({ kind: "revert", target_id: adjustment_id }));
}
