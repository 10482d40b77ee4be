import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { RankledgerError } from "../../src/client/index.ts";
import type { Import } from "../../src/files/importing/import.ts";
import type { Reporter } from "../../src/files/importing/reporter.ts";
import { BoardNameField, createBoard } from "../admin/new-board.tsx";
import { errorText, sentence } from "../format/errors.ts";
import { countText, numberText } from "../format/numbers.ts";
import { hrefOf } from "../state/route.ts";
import { Check } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { Notes, noteText } from "./notes.tsx";
import type { ImportRequest } from "./read-file.ts";

interface ImportFormProps {
  readonly request: ImportRequest;
  /** How many results the preview of this very request found. Absent while there is no such preview. */
  readonly results: number | undefined;
  readonly onCreate: (board: NonNullable<ImportRequest["board"]>) => void;
  /** Called when the file is refused for a reason that one of the choices can answer. */
  readonly onProblem: () => void;
}

type Stage = { kind: "running"; label: string; share?: number } | { kind: "done"; job: Import; notes: string[] };

const OUTCOMES: Record<keyof Import["counts"], string> = {
  applied: "changed a standing",
  unchanged: "recorded with no change to a standing",
  stale: "older than the player's score",
  shadow: "recorded with no effect",
  duplicate: "imported before, and not counted again",
  late: "too late for the season",
  held: "held for review",
  rejected: "rejected",
  no_result: "without a result",
};

export function ImportForm({ request, results, onCreate, onProblem }: ImportFormProps): JSX.Element {
  const [stage, setStage] = useState<Stage>();

  async function run(values: Values): Promise<void> {
    if (!results) return;
    const target = request.board ? request.target : values.required("board");
    const notes: string[] = [];
    const showProgress: Reporter["showProgress"] = (label, share) => setStage({ kind: "running", label, share });
    const reporter: Reporter = { tell: (note) => notes.push(note), showProgress, clearProgress: () => {} };
    showProgress("Checking the file");
    try {
      const { prepareImport } = await import("./read-file.ts");
      const { job, settings } = await prepareImport({ ...request, target }, reporter).catch((error: Error) => {
        if (error instanceof RankledgerError) throw error;
        onProblem();
        throw new Error(noteText(error.message));
      });
      if (settings) onCreate(await createBoard(target, { ...settings, public: values.checked("public") }));
      await job.run().catch((error: Error) => {
        const why = sentence(errorText(error));
        throw new Error(
          `${why} The import stopped after ${countText(job.rows, "row")}. Importing again counts none twice.`,
        );
      });
      setStage({ kind: "done", job, notes });
    } catch (error) {
      setStage(undefined);
      throw error;
    }
  }

  return (
    <Form onSubmit={run}>
      {!request.board && (
        <div class="fields">
          <BoardNameField
            initial={request.file.name
              .replace(/\.\w+$/, "")
              .match(/[A-Za-z0-9_]+/g)
              ?.join("-")}
          />
          <Check label="Public: anyone may read the rankings" name="public" />
        </div>
      )}
      <div class="row">
        <button type="submit" class="primary" aria-disabled={!results}>
          Import{results ? ` ${countText(results, "result")}` : ""}
        </button>
      </div>
      {stage?.kind === "running" && (
        <div>
          <progress aria-label="Import" max={1} {...(stage.share !== undefined && { value: stage.share })} />
          <small>{stage.label}</small>
        </div>
      )}
      {stage?.kind === "done" && <Outcome {...stage} target={request.target} />}
    </Form>
  );
}

function Outcome({
  job,
  notes,
  target,
}: {
  readonly job: Import;
  readonly notes: string[];
  readonly target: string;
}): JSX.Element {
  const { counts } = job;
  const outcomes = Object.entries(counts).map(
    ([status, count]) => `${numberText(count)} ${OUTCOMES[status as keyof typeof counts]}`,
  );
  return (
    <>
      <p class={counts.rejected ? "failure" : "success"} role="status">
        {countText(job.rows, "row")}: {outcomes.join("; ")}.
        {job.hasLookalikes && " If those imported before are new results that only look the same, give them a “Label”."}
        {job.hasExtraDecimals && " To take scores with more decimals than the board, choose “Round scores”."}
      </p>
      <Notes notes={notes} />
      <div class="row">
        <a class="button" href={hrefOf({ view: "standings", target })}>
          See the standings
        </a>
        {(counts.late || counts.held) && (
          <a class="button" href={hrefOf({ view: "moderation", target })}>
            Review those that do not count yet
          </a>
        )}
      </div>
    </>
  );
}
