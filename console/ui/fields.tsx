import type { ComponentChildren, ComponentProps, JSX } from "preact";

interface Labelled {
  readonly label: string;
  readonly name: string;
  readonly hint?: ComponentChildren;
}

type FieldProps = Labelled & ComponentProps<"input">;

export function Field({ label, hint, ...input }: FieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input spellcheck={false} autocapitalize="off" {...input} />
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function Check({ label, ...input }: FieldProps): JSX.Element {
  return (
    <label class="check">
      <input {...(input as object)} type="checkbox" /> {label}
    </label>
  );
}

interface ChoiceProps extends Labelled {
  /** Labels by value. */
  readonly options: Readonly<Record<string, string>>;
  readonly initial?: string;
  readonly onChoose?: (value: string) => void;
}

export function Choice({ label, name, options, initial, onChoose }: ChoiceProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select name={name} onChange={(event) => onChoose?.(event.currentTarget.value)}>
        {Object.entries(options).map(([value, text]) => (
          <option key={value} value={value} selected={value === initial}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
