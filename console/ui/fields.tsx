import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { useContext } from "preact/hooks";
import { Refusals } from "./refusals.ts";

interface Labelled {
  readonly label: string;
  readonly name: string;
  /** What the API calls the value, if not `name`. Its refusals are then shown here. */
  readonly path?: string;
  readonly hint?: ComponentChildren;
}

interface FrameProps extends Labelled {
  /** A group has several controls, and a check has its label after its box. */
  readonly kind?: "field" | "check" | "group";
  readonly children: ComponentChildren;
}

/** The label, hint and refusal around any control of a form. */
export function FieldFrame({ label, name, path, hint, kind = "field", children }: FrameProps): JSX.Element {
  const refusals = useContext(Refusals).filter(({ field }) => field === name);
  const marks = { "data-field": name, "data-label": label, "data-path": path, "data-refused": refusals.length > 0 };
  const notes = (
    <>
      {hint && <small>{hint}</small>}
      {refusals.length > 0 && (
        <small class="refusal" role="alert">
          {refusals.map(({ text }) => text).join(" ")}
        </small>
      )}
    </>
  );
  if (kind === "group") {
    return (
      <fieldset class="stack" {...marks}>
        <legend>{label}</legend>
        {children}
        {notes}
      </fieldset>
    );
  }
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
    <label class={kind} {...marks}>
      {kind === "check" && children}
      <span>{label}</span>
      {kind === "field" && children}
      {notes}
    </label>
  );
}

type FieldProps = Labelled & ComponentProps<"input">;

export function Field({ label, hint, path, ...input }: FieldProps): JSX.Element {
  return (
    <FieldFrame label={label} name={input.name} path={path} hint={hint}>
      <input spellcheck={false} autocapitalize="off" {...input} />
    </FieldFrame>
  );
}

/** A box with a `value` is one of a group, whose own frame shows the refusal. */
export function Check({ label, hint, path, ...input }: FieldProps): JSX.Element {
  const name = input.value === undefined ? input.name : `${input.name}=${input.value}`;
  return (
    <FieldFrame kind="check" label={label} name={name} path={path} hint={hint}>
      <input {...(input as object)} type="checkbox" />
    </FieldFrame>
  );
}

interface ChoiceProps extends Labelled {
  /** Labels by value. */
  readonly options: Readonly<Record<string, string>>;
  readonly initial?: string;
  readonly onChoose?: (value: string) => void;
}

export function Choice({ options, initial, onChoose, ...labelled }: ChoiceProps): JSX.Element {
  return (
    <FieldFrame {...labelled}>
      <select name={labelled.name} onChange={(event) => onChoose?.(event.currentTarget.value)}>
        {Object.entries(options).map(([value, text]) => (
          <option key={value} value={value} selected={value === initial}>
            {text}
          </option>
        ))}
      </select>
    </FieldFrame>
  );
}
