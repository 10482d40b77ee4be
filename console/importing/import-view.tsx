import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Board } from "../../src/client/index.ts";
import type { BoardContext } from "../state/board-context.ts";
import { useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Failure, Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import type { Choices } from "./choices.ts";
import { DropZone } from "./drop-zone.tsx";
import { FirstPlaces } from "./first-places.tsx";
import { ImportForm } from "./import-form.tsx";
import { noteText } from "./notes.tsx";
import type { ImportRequest, Preview } from "./read-file.ts";
import { ColumnFields, ProposalFields, RareFields } from "./reading-fields.tsx";

/** Stands for a new board's name in a preview, where ids may have to start with it. */
const UNNAMED = "<board>";

export function ImportView({ route: { target }, board }: BoardContext): JSX.Element {
  return <Importer key={target} target={target} board={board} />;
}

/** Imports into a board that is made from the file, and goes on with that board once it exists. */
export function NewImportView(): JSX.Element {
  const [board, setBoard] = useState<Board>();
  return (
    <Page title={board ? `Import into ${board.board}` : "Board from a spreadsheet"}>
      <Importer target={board?.board ?? UNNAMED} board={board} onCreate={setBoard} />
    </Page>
  );
}

interface ImporterProps extends Pick<ImportRequest, "target" | "board"> {
  readonly onCreate?: (board: Board) => void;
}

function Importer(props: ImporterProps): JSX.Element {
  const [chosen, setChosen] = useState<{ file: File; number: number }>();
  return (
    <div class="stack">
      <DropZone file={chosen?.file} onFile={(file) => setChosen({ file, number: (chosen?.number ?? 0) + 1 })} />
      {chosen && <FileImport key={chosen.number} {...props} file={chosen.file} />}
    </div>
  );
}

function FileImport({ file, target, board, onCreate }: ImporterProps & { readonly file: File }): JSX.Element {
  const [choices, setChoices] = useState<Choices>({});
  const request = { file, choices, target, board };
  const answer = useAnswer(
    async (signal) => (await import("./read-file.ts")).previewFile(request, signal),
    [choices, board?.etag],
  );
  // The fields stay on screen while the file is read again, and when a choice makes it unreadable.
  const known = useRef<Preview>({ notes: [] });
  if (answer.data?.header) known.current = answer.data;
  const [showsRare, setShowsRare] = useState(false);
  const fields = {
    preview: known.current,
    choices,
    onChoose: (name: string, value: string) => setChoices({ ...choices, [name]: value }),
  };
  const problem = answer.data?.problem;
  return (
    <div class="split even importer">
      <Card title="How it is read">
        {problem && <Failure>{noteText(problem)}</Failure>}
        <ColumnFields {...fields} />
        <ProposalFields {...fields} />
        <details open={showsRare || !!problem} onToggle={(event) => setShowsRare(event.currentTarget.open)}>
          <summary>More choices</summary>
          <RareFields {...fields} />
        </details>
      </Card>
      <Card title="First places">
        <Loaded answer={answer}>
          {(preview) =>
            preview.problem ? (
              <p class="note">They are shown once the file can be read.</p>
            ) : (
              <FirstPlaces preview={preview} />
            )
          }
        </Loaded>
        <ImportForm
          request={request}
          results={answer.data?.read?.counts.results}
          onCreate={(made) => onCreate?.(made)}
          onProblem={() => setShowsRare(true)}
        />
      </Card>
    </div>
  );
}
