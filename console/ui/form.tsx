import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Failure } from "./loaded.tsx";
import { FieldError, fieldsOf, type Refusal, Refusals, refusalsOf } from "./refusals.ts";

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
    if (!text?.trim()) throw new FieldError(name, `The ${name} cannot be blank.`);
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

  /** Words that are parted by commas or spaces. Commas alone are refused, since a blank field may mean "all". */
  words(name: string): string[] | undefined {
    const text = this.text(name)?.trim();
    if (!text) return undefined;
    const words = text.match(/[^,\s]+/g);
    if (!words) throw new FieldError(name, "Type at least one name, or leave this blank.");
    return words;
  }
}

interface FormProps {
  /** Handles the form. An error that it throws is shown beside its field, and the form keeps what was typed. */
  readonly onSubmit: (values: Values) => unknown;
  readonly onInput?: () => void;
  readonly inline?: boolean;
  readonly children: ComponentChildren;
}

export function Form({ onSubmit, onInput, inline, children }: FormProps): JSX.Element {
  const [busy, setBusy] = useState(false);
  const [refusals, setRefusals] = useState<readonly Refusal[]>([]);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (refusals.length > 0) revealRefusal(form.current as HTMLFormElement);
  }, [refusals]);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (busy) return;
    const element = event.currentTarget as HTMLFormElement;
    setBusy(true);
    setRefusals([]);
    try {
      await onSubmit(new Values(element));
    } catch (thrown) {
      setRefusals(refusalsOf(thrown as Error, fieldsOf(element)));
    }
    setBusy(false);
  }

  const general = refusals.filter(({ field }) => field === undefined).map(({ text }) => text);
  return (
    <form
      ref={form}
      class={inline ? "row" : "stack"}
      aria-busy={busy}
      autocomplete="off"
      onSubmit={submit}
      onInput={onInput}
    >
      <Refusals.Provider value={refusals}>{children}</Refusals.Provider>
      {general.length > 0 && <Failure>{general.join(" ")}</Failure>}
    </form>
  );
}

/** Brings the first refusal on screen, and the keyboard to its field. */
function revealRefusal(form: HTMLFormElement): void {
  const field = form.querySelector('[data-refused="true"]');
  field?.closest("details")?.setAttribute("open", "");
  field?.querySelector<HTMLElement>("input, select, textarea")?.focus({ preventScroll: true });
  (field ?? form.querySelector(":scope > .failure"))?.scrollIntoView({ block: "center" });
}
