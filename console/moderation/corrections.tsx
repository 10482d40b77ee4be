/** The confirmation dialog for each kind of correction. */
import type { JSX } from "preact";
import type { AdjustmentRecord, EventRecord, NewAdjustment, Receipt, Score } from "../../src/client/index.ts";
import { api } from "../state/session.ts";
import { uniqueId } from "../state/unique-id.ts";
import { changes } from "../state/use-answer.ts";
import { type Confirmation, confirmThen } from "../ui/confirmation.tsx";
import { Field } from "../ui/fields.tsx";
import type { Values } from "../ui/form.tsx";

type Unexplained<A = NewAdjustment> = A extends NewAdjustment ? Omit<A, "reason"> : never;
/** Makes the adjustment through `record`, and resolves with what to announce. */
type Correction = (
  values: Values,
  record: (adjustment: Unexplained) => Promise<Receipt>,
  id: string,
) => Promise<string>;

/** The season that is corrected, and how it shows scores. */
export interface Corrected {
  readonly season: string;
  readonly scoreText: (score: Score | null) => string;
}

export function ReasonField(): JSX.Element {
  return <Field label="Reason" name="reason" required hint="The ledger keeps it, with your key's name." />;
}

export function correct(season: string, question: Omit<Confirmation, "run">, correction: Correction): void {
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
    run(values) {
      const reason = values.required("reason");
      return correction(
        values,
        (adjustment) => api().adjust(season, { ...adjustment, adjustment_id, reason }),
        adjustment_id,
      );
    },
  });
}

function standingText({ scoreText }: Corrected, { score, banned }: Receipt): string {
  if (banned) return "The player is banned, and so has no rank.";
  return score === null ? "The player has no score that counts." : `The player's score is ${scoreText(score)}.`;
}

export function setScore(where: Corrected, player_id: string): void {
  const question = {
    title: `Set the score of ${player_id}?`,
    consequence: "It replaces their results so far. Later ones apply on top.",
    fields: <Field label="Score" name="score" required hint="Like 1250.5. Part several columns with spaces." />,
    verb: "Set score",
    destructive: true,
  };
  correct(where.season, question, async (values, record) => {
    const columns = values.required("score").trim().split(/\s+/);
    return standingText(
      where,
      await record({ kind: "set", player_id, score: columns.length === 1 ? columns[0] : columns }),
    );
  });
}

export function judge(
  where: Corrected,
  kind: "void" | "admit",
  player_id: string,
  { event_id, score }: EventRecord,
): void {
  const verb = kind === "void" ? "Void" : "Admit";
  const question = {
    title: `${verb} ${where.scoreText(score)} by ${player_id}?`,
    consequence: `Their standing in ${where.season} becomes what it is ${kind === "void" ? "without" : "with"} the event ${event_id}.`,
    verb,
    destructive: kind === "void",
  };
  correct(where.season, question, async (_, record, id) => {
    const earlier = await voidOf(where.season, player_id, event_id);
    if (earlier && earlier.adjustment_id !== id) {
      changes.set(changes.value + 1);
      const advice = kind === "admit" ? " To count the result, revert that void first." : "";
      throw new Error(
        `Nothing was recorded: ${earlier.author} has voided this result meanwhile (${earlier.reason}).${advice}`,
      );
    }
    return `${verb}${kind === "void" ? "ed" : "ted"}. ${standingText(where, await record({ kind, player_id, event_id }))}`;
  });
}

/** The void that is in effect on an event. It wins over any admit. */
async function voidOf(season: string, player_id: string, eventId: string): Promise<AdjustmentRecord | undefined> {
  const query = { player_id, kind: "void" } as const;
  for await (const { adjustments } of api().pages("listAdjustments", { params: { season }, query })) {
    const found = adjustments.find((one) => one.event_id === eventId && !one.reverted_by && one.status !== "shadow");
    if (found) return found;
  }
  return undefined;
}

export function revert(where: Corrected, { kind, player_id, adjustment_id }: AdjustmentRecord): void {
  const question = {
    title: `Revert this ${kind}?`,
    consequence: `${player_id ?? "The player"} will stand as if it had never been made.`,
    verb: "Revert",
    destructive: true,
  };
  correct(
    where.season,
    question,
    async (_, record) => `Reverted. ${standingText(where, await record({ kind: "revert", target_id: adjustment_id }))}`,
  );
}
