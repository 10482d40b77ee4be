import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Board, Settings } from "../../src/client/index.ts";
import type { BoardContext } from "../state/board-context.ts";
import { announce } from "../state/notice.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { changes } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { confirmThen } from "../ui/confirmation.tsx";
import { Check } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";
import { differing, mergePatch, presentSettings } from "./settings-changes.ts";
import { draftOf, settingsOf } from "./settings-draft.ts";
import { SettingsFields } from "./settings-fields.tsx";
import { FIELDS } from "./settings-form.ts";
import { WaitingCard } from "./waiting-card.tsx";

export function SettingsView(context: BoardContext): JSX.Element {
  const board = context.board as Board;
  return (
    <div class="stack">
      {board.next && <WaitingCard board={board} next={board.next} />}
      <Card title="Settings">
        <SettingsForm key={board.board} board={board} />
      </Card>
      <Card
        title="Delete this board"
        tools={
          <button type="button" class="danger" onClick={() => remove(board.board)}>
            Delete board
          </button>
        }
      >
        <p class="note">Its seasons, ledger and snapshots go with it.</p>
      </Card>
    </div>
  );
}

function SettingsForm({ board }: { readonly board: Board }): JSX.Element {
  // The form keeps the board as it was opened, so that any difference from it is this admin's own edit.
  const [opened, setOpened] = useState(() => draftOf(presentSettings(board)));
  const [draft, setDraft] = useState(opened);
  const seen = useRef(board);

  async function save(values: Values): Promise<void> {
    const from = values.checked("next") ? "next" : undefined;
    const edited = (of: Board): Settings => (from && of.next) || presentSettings(of);
    const wanted = settingsOf(draft);
    const names = differing(settingsOf(opened), wanted);
    const params = { board: board.board };
    const latest = await api().call("getBoard", { params });
    const clashes = differing(edited(seen.current), edited(latest)).filter(
      (name) => names.includes(name) && differing(edited(latest), wanted).includes(name),
    );
    if (clashes.length > 0) {
      seen.current = latest;
      const labels = clashes.map((name) => `“${FIELDS.find(({ path }) => path.split(".")[0] === name)?.label}”`);
      throw new Error(`Someone else has changed ${labels.join(", ")} meanwhile. Save again to replace their change.`);
    }
    const body = mergePatch(edited(latest), wanted, names);
    const saved = await api().call("patchBoard", { params, query: { from }, body, ifMatch: latest.etag });
    seen.current = saved;
    const inForce = draftOf(presentSettings(saved));
    setOpened(inForce);
    setDraft(inForce);
    changes.set(changes.value + 1);
    announce(names.length === 0 ? "Nothing was changed." : `Saved${from ? " for the next season" : ""}.`);
  }

  return (
    <Form onSubmit={save}>
      <SettingsFields draft={draft} onChange={setDraft} />
      <div class="row form-end">
        <button type="submit" class="primary">
          Save
        </button>
        <Check label="From the next season" name="next" />
      </div>
    </Form>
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
