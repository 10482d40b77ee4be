import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { go } from "../state/route.ts";
import { Form, type Values } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { BoardNameField, createBoard } from "./new-board.tsx";
import { draftOf, settingsOf } from "./settings-draft.ts";
import { SettingsFields } from "./settings-fields.tsx";
import { STARTING_POINTS } from "./starting-points.ts";

export function NewBoardView(): JSX.Element {
  const [draft, setDraft] = useState(() => draftOf({}));
  async function create(values: Values): Promise<void> {
    const { board } = await createBoard(values.required("board"), settingsOf(draft));
    go({ view: "standings", target: board });
  }
  return (
    <Page title="New board">
      <div class="card">
        <Form onSubmit={create}>
          <div class="fields">
            <BoardNameField />
          </div>
          <fieldset class="starting-points">
            <legend>Start from</legend>
            {STARTING_POINTS.map(({ title, summary, settings }, i) => (
              <label key={title}>
                <input
                  type="radio"
                  name="start"
                  defaultChecked={i === 0}
                  onChange={() => setDraft(draftOf(settings))}
                />
                <strong>{title}</strong>
                <small>{summary}</small>
              </label>
            ))}
          </fieldset>
          <SettingsFields draft={draft} onChange={setDraft} />
          <div class="row form-end">
            <button type="submit" class="primary">
              Create board
            </button>
          </div>
        </Form>
      </div>
    </Page>
  );
}
