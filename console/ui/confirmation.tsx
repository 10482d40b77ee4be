import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { announce } from "../state/notice.ts";
import { route } from "../state/route.ts";
import { session } from "../state/session.ts";
import { SharedState, useSharedState } from "../state/shared-state.ts";
import { changes } from "../state/use-answer.ts";
import { Field } from "./fields.tsx";
import { Form, type Values } from "./form.tsx";
import { FieldError } from "./refusals.ts";

export interface Confirmation {
  readonly title: string;
  readonly consequence: ComponentChildren;
  readonly fields?: ComponentChildren;
  /** For a step that cannot be undone: the name that must be typed first. */
  readonly typed?: string;
  readonly verb: string;
  readonly destructive?: boolean;
  /** Resolves with what to announce. */
  readonly run: (values: Values) => Promise<string>;
}

// The open dialog is kept outside the button that opened it, whose row may leave a live list meanwhile.
const pending = new SharedState<Confirmation | undefined>(undefined);
// A dialog belongs to the view and the key under which it was opened.
for (const context of [route, session]) context.subscribe(() => pending.set(undefined));

export function confirmThen(confirmation: Confirmation): void {
  pending.set(confirmation);
}

export function ConfirmationHost(): JSX.Element | null {
  const confirmation = useSharedState(pending);
  return confirmation ? <Dialog {...confirmation} /> : null;
}

function Dialog({ title, consequence, fields, typed, verb, destructive, run }: Confirmation): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(values: Values): Promise<void> {
    if (values.text("typed") !== typed) throw new FieldError("typed", `Type ${typed} to confirm.`);
    announce(await run(values));
    changes.set(changes.value + 1);
    dialog.current?.close();
  }

  return (
    <dialog ref={dialog} aria-labelledby="confirmation" onClose={() => pending.set(undefined)}>
      <Form onSubmit={submit}>
        <h2 id="confirmation">{title}</h2>
        <div>{consequence}</div>
        {fields}
        {typed && <Field label={`Type ${typed} to confirm`} name="typed" required />}
        <div class="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class={destructive ? "danger" : "primary"}>
            {verb}
          </button>
        </div>
      </Form>
    </dialog>
  );
}
