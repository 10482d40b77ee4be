import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Check, Choice, Field, FieldFrame } from "../ui/fields.tsx";
import { pathIn, shownFields } from "./settings-draft.ts";
import { type Draft, type ListField, rowsOf, SECTIONS, type SettingField } from "./settings-form.ts";

interface DraftProps {
  readonly draft: Draft;
  readonly onChange: (draft: Draft) => void;
}

interface FieldsProps extends DraftProps {
  readonly fields: readonly SettingField[];
  /** The whole form's draft, where `draft` is a row's. */
  readonly whole: Draft;
  /** The row's path, like `brackets[0]`. */
  readonly row?: string;
}

const INPUT_TYPES: Readonly<Record<string, object>> = {
  number: { type: "number", step: "any" },
  time: { type: "datetime-local", step: "any" },
};

export function SettingsFields({ draft, onChange }: DraftProps): JSX.Element {
  return (
    <>
      {Object.entries(SECTIONS).map(([title, fields]) => (
        <fieldset key={title} class="fields settings">
          <legend>{title}</legend>
          <Fields fields={fields} draft={draft} whole={draft} onChange={onChange} />
        </fieldset>
      ))}
    </>
  );
}

function Fields({ fields, draft, whole, row = "", onChange }: FieldsProps): JSX.Element {
  function control(field: SettingField): JSX.Element {
    const set = (value: Draft[string]): void => onChange({ ...draft, [field.path]: value });
    if (field.kind === "list") {
      return <Rows key={field.path} list={field} rows={rowsOf(draft, field.path)} whole={whole} onChange={set} />;
    }
    const labelled = { label: field.label, hint: field.hint, name: pathIn(row, field) };
    const text = (draft[field.path] as string | undefined) ?? "";
    if (field.kind === "choice") {
      return (
        <Choice
          key={field.path}
          {...labelled}
          options={field.options}
          initial={text || Object.keys(field.options)[0]}
          onChoose={set}
        />
      );
    }
    if (field.kind === "check") {
      return <Check key={field.path} {...labelled} checked={text !== ""} onChange={() => set(text ? "" : "on")} />;
    }
    return (
      <Field
        key={field.path}
        {...labelled}
        {...INPUT_TYPES[field.kind]}
        placeholder={field.placeholder}
        value={text}
        onInput={(event) => set(event.currentTarget.value)}
      />
    );
  }
  return <>{shownFields(fields, whole).map(control)}</>;
}

interface RowsProps {
  readonly list: ListField;
  readonly rows: readonly Draft[];
  readonly whole: Draft;
  readonly onChange: (rows: readonly Draft[]) => void;
}

function Rows({ list: { path, label, hint, noun, fields }, rows, whole, onChange }: RowsProps): JSX.Element {
  const adder = useRef<HTMLButtonElement>(null);
  const isAdded = useRef(false);
  useLayoutEffect(() => {
    if (isAdded.current) adder.current?.previousElementSibling?.querySelector("input")?.focus();
    isAdded.current = false;
  }, [rows.length]);

  function add(): void {
    isAdded.current = true;
    onChange([...rows, {}]);
  }
  function remove(index: number): void {
    adder.current?.focus();
    onChange(rows.toSpliced(index, 1));
  }

  return (
    <FieldFrame kind="group" label={label} name={path} hint={hint}>
      {rows.map((row, i) => (
        <fieldset key={i} class="setting-row" aria-label={`${noun} ${i + 1}`}>
          <Fields
            fields={fields}
            draft={row}
            whole={whole}
            row={`${path}[${i}]`}
            onChange={(changed) => onChange(rows.with(i, changed))}
          />
          <button type="button" aria-label={`Remove ${noun} ${i + 1}`} onClick={() => remove(i)}>
            Remove
          </button>
        </fieldset>
      ))}
      <button ref={adder} type="button" onClick={add}>
        Add a {noun}
      </button>
    </FieldFrame>
  );
}
