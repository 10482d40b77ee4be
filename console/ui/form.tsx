import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Failure } from "./loaded.tsx";

/** What was typed into a form. A blank field is undefined. */
export class Values {
  readonly #data: FormData;

  constructor(form: HTMLFormElement) {
    this.#data = new FormData(form);
  }

  /** Exactly as typed: spaces are part of an id. */
  text(name: string): string | undefined {
    return (this.#data.get(name) as string | null) || undefined;
  }

  required(name: string): string {
    const text = this.text(name);
    if (!text?.trim()) throw new Error(`The ${name} cannot be blank.`);
    return text;
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? text : Number(text);
  }

  checked(name: string): boolean {
    return this.#data.has(name);
  }

  /** The ticked boxes of a group. */
  all(name: string): string[] {
    return this.#data.getAll(name) as string[];
  }

  /** Words that are parted by commas or spaces. */
  words(name: string): string[] | undefined {
    return this.text(name)?.match(/[^,\s]+/g) ?? undefined;
  }
}

interface FormProps {
  /** Handles the form. An error that it throws is shown in the form, which keeps what was typed. */
  readonly onSubmit: (values: Values) => unknown;
  readonly onInput?: () => void;
  readonly inline?: boolean;
  readonly children: ComponentChildren;
}

export function Form({ onSubmit, onInput, inline, children }: FormProps): JSX.Element {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit(new Values(event.currentTarget as HTMLFormElement));
    } catch (thrown) {
      setError(thrown as Error);
    }
    setBusy(false);
  }

  return (
    <form class={inline ? "row" : "stack"} aria-busy={busy} autocomplete="off" onSubmit={submit} onInput={onInput}>
      {children}
      {error && <Failure>{error.message}</Failure>}
    </form>
  );
}
