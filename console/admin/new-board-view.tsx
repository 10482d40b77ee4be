import type { JSX } from "preact";
import { BOARD_PATTERN } from "../format/season-id.ts";
import { coveredBoard } from "../state/board-context.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { SettingsFields } from "./settings-fields.tsx";
import { settingsOf } from "./settings-values.ts";

export function NewBoardView(): JSX.Element {
  return (
    <Page title="New board">
      <div class="card">
        <Form onSubmit={create}>
          <div class="fields">
            <Field label="Name" name="name" required pattern={BOARD_PATTERN} hint="Letters, digits, - and _" />
          </div>
          <SettingsFields settings={{}} />
          <div class="row">
            <button type="submit" class="primary">
              Create board
            </button>
          </div>
        </Form>
      </div>
    </Page>
  );
}

async function create(values: Values): Promise<void> {
  const name = values.required("name");
  // Check first, since the same request would replace the settings of a board that exists.
  if (await coveredBoard(api(), name)) throw new Error(`There is already a board named ${name}.`);
  await api().putBoard(name, settingsOf(values));
  go({ view: "standings", target: name });
}
