import type { JSX } from "preact";
import type { Board } from "../../src/client/index.ts";
import type { BoardContext } from "../state/board-context.ts";
import { announce } from "../state/notice.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { changes } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { Check } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { SettingsFields } from "./settings-fields.tsx";
import { settingsOf } from "./settings-values.ts";

export function SettingsView(context: BoardContext): JSX.Element {
  const { board, current_season: _, next, ...settings } = context.board as Board;

  async function save(values: Values): Promise<void> {
    const from = values.checked("next") ? "next" : undefined;
    await api().putBoard(board, settingsOf(values), { from });
    changes.set(changes.value + 1);
    announce(from ? "Saved for the next season." : "Saved.");
  }

  return (
    <div class="stack">
      <Card title={next ? "Settings that wait for the next season" : "Settings"}>
        <Form key={board} onSubmit={save}>
          <SettingsFields settings={next ?? settings} />
          <div class="row">
            <button type="submit" class="primary">
              Save
            </button>
            <Check label="From the next season" name="next" defaultChecked={next !== undefined} />
          </div>
        </Form>
      </Card>
      <Card
        title="Delete this board"
        tools={
          <button type="button" class="danger" onClick={() => remove(board)}>
            Delete board
          </button>
        }
      >
        <p class="note">Its seasons, ledger and snapshots go with it.</p>
      </Card>
    </div>
  );
}

function remove(board: string): void {
  confirmThen({
    title: `Delete ${board}?`,
    consequence: "Every season, score and snapshot of this board is deleted. This cannot be undone.",
    typed: board,
    verb: "Delete board",
    destructive: true,
    async run() {
      await api().deleteBoard(board, { confirm: board });
      go({ view: "boards" });
      return `${board} is deleted.`;
    },
  });
}
